"""Pages of before and after for a run of `anonymize`, with the most doubtful files first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from facegraft.batch.fingerprint import digest_file
from facegraft.batch.record import default_record
from facegraft.errors import InputError
from facegraft.jobs.anonymize.audit_page import Case, Findings, audit_page, page_name
from facegraft.jobs.anonymize.corrections import corrections_table
from facegraft.jobs.anonymize.folder import plan_tasks
from facegraft.jobs.anonymize.ledger import FileOutcome, Ledger, read_outcomes
from facegraft.jobs.anonymize.listing import absolute
from facegraft.jobs.anonymize.outcome import FaceOutcome, NearMiss
from facegraft.jobs.anonymize.strays import is_labelled, left_out, other_files, refuse_inside
from facegraft.media.files import PathLike, write_whole
from facegraft.reports.folder import check_report, write_report

FILES_A_PAGE = 100
CORRECTIONS = "corrections.csv"
# Ranked among the faces' own doubts, which end at 1.
NOT_OURS_DOUBT, UNRECORDED_DOUBT, NO_FACE_DOUBT = 2.0, 1.5, 0.9


@dataclass(frozen=True)
class Audit:
    page: Path
    """The first of the pages."""
    corrections: Path
    cases: list[Case]
    """The most doubtful first."""


def audit(
    given: PathLike,
    output: PathLike,
    report: PathLike | None = None,
    *,
    record: PathLike | None = None,
    force: bool = False,
) -> Audit:
    """Compare the originals in `given` with `output`, and write the pages into `report`.

    The pages show the originals, so by default they go beside the record, and never into `output`.
    """
    folder = Path(report or default_record(output).with_suffix(".audit"))
    refuse_inside(folder, Path(output), "an audit")
    findings = examine(given, output, record=record)
    count = max(math.ceil(len(findings.cases) / FILES_A_PAGE), 1)
    check_report(folder, map(page_name, range(count)), [given], force=force)
    table = folder / CORRECTIONS
    for number in range(count):
        shown = findings.cases[number * FILES_A_PAGE : (number + 1) * FILES_A_PAGE]
        write_report(folder, {page_name(number): audit_page(findings, shown, number, count, table)})
    if not table.exists():
        write_whole(table, corrections_table({}))
    return Audit(folder / page_name(0), table, findings.cases)


def examine(given: PathLike, output: PathLike, *, record: PathLike | None = None) -> Findings:
    """What the audit shows, without its pages."""
    given, output = Path(given), Path(output)
    if not output.exists():
        raise InputError(f"{output}: no such file or folder; run `facegraft anonymize` first")
    if record and not Path(record).is_file():
        raise InputError(f"{record}: no such file; name the --record of `facegraft anonymize`")
    record = Path(record or default_record(output))
    recorded, ledger = read_outcomes(record, output), Ledger(record, output)
    tasks, cases, missing = plan_tasks(given, output), [], []
    for task in tasks:
        original, result = Path(task.inputs[0]), absolute(task.output)
        name = (original.relative_to(given) if given.is_dir() else Path(original.name)).as_posix()
        if outcome := recorded.get(absolute(original)):
            result = outcome.output
        elif (outcome := ledger.latest(original)) and not result.exists():
            # The folder was moved, and its files may have been renamed by the run.
            result = absolute(output / outcome.output.name)
        if result.is_file():
            cases.append(_case(Case(name, original, result), outcome))
        else:
            missing.append(f"{name}: {(outcome and outcome.error) or 'has no output'}")
    cases.sort(key=lambda case: (-case.doubt, -case.near_miss.doubt if case.near_miss else 0))
    unread = left_out(given, (absolute(task.inputs[0]) for task in tasks), output)
    missing += (f"{path}: is not a photo or a video that facegraft reads" for path in unread)
    return Findings(cases, missing, other_files(output, (case.output for case in cases)))


def file_doubt(faces: Sequence[FaceOutcome], near_miss: NearMiss | None) -> float:
    """A face that was missed is in no list of faces, so what was turned down counts as well."""
    of_faces = max((face.doubt for face in faces), default=NO_FACE_DOUBT)
    return max(of_faces, near_miss.doubt if near_miss else 0)


def _case(case: Case, outcome: FileOutcome | None) -> Case:
    if not is_labelled(case.output):
        warning = "facegraft did not write this output, so it may be an original"
        return replace(case, doubt=NOT_OURS_DOUBT, warning=warning)
    if outcome is None or outcome.error:
        warning = (outcome and outcome.error) or "the record does not account for this output"
        return replace(case, doubt=UNRECORDED_DOUBT, warning=warning)
    faces, near_miss = outcome.faces, outcome.near_miss
    case = replace(case, faces=faces, near_miss=near_miss, corrections=outcome.corrections)
    if not outcome.wrote(case.output):
        return replace(case, doubt=UNRECORDED_DOUBT, warning="the output was edited after the run")
    if outcome.original_sha256 not in ("", digest_file(case.original)):
        return replace(case, doubt=UNRECORDED_DOUBT, warning="the original changed after the run")
    warning = "" if faces else "no face was found"
    return replace(case, doubt=file_doubt(faces, near_miss), warning=warning)
