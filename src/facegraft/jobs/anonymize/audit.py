"""Pages of before and after for a run of `anonymize`, with the most doubtful files first."""

import math
from dataclasses import dataclass
from pathlib import Path

from facegraft.batch.record import default_record
from facegraft.errors import InputError
from facegraft.jobs.anonymize.audit_page import Case, audit_page, page_name
from facegraft.jobs.anonymize.corrections import corrections_table
from facegraft.jobs.anonymize.folder import plan_tasks
from facegraft.jobs.anonymize.ledger import FileOutcome, read_outcomes
from facegraft.jobs.anonymize.listing import absolute
from facegraft.jobs.anonymize.strays import is_labelled, other_files, refuse_inside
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
    given, output = Path(given), Path(output)
    if not output.exists():
        raise InputError(f"{output}: no such file or folder; run `facegraft anonymize` first")
    if record and not Path(record).is_file():
        raise InputError(f"{record}: no such file; name the --record of `facegraft anonymize`")
    folder = Path(report or default_record(output).with_suffix(".audit"))
    refuse_inside(folder, output, "an audit")
    recorded = read_outcomes(record or default_record(output), output)
    tasks, cases, missing = plan_tasks(given, output), [], []
    for task in tasks:
        original = Path(task.inputs[0])
        name = (original.relative_to(given) if given.is_dir() else Path(original.name)).as_posix()
        outcome = recorded.get(absolute(original))
        result = outcome.output if outcome else absolute(task.output)
        if result.is_file():
            cases.append(_case(name, original, result, outcome))
        else:
            missing.append(f"{name}: {(outcome and outcome.error) or 'has no output'}")
    cases.sort(key=lambda case: -case.doubt)
    left_out = other_files(given, (absolute(task.inputs[0]) for task in tasks), apart_from=output)
    missing += (f"{path}: is not a photo or a video that facegraft reads" for path in left_out)
    strays = other_files(output, (case.output for case in cases))

    count = max(math.ceil(len(cases) / FILES_A_PAGE), 1)
    check_report(folder, map(page_name, range(count)), [given], force=force)
    table = folder / CORRECTIONS
    for number in range(count):
        shown = cases[number * FILES_A_PAGE : (number + 1) * FILES_A_PAGE]
        content = audit_page(shown, number, count, missing=missing, strays=strays, table=table)
        write_report(folder, {page_name(number): content})
    if not table.exists():
        write_whole(table, corrections_table({}))
    return Audit(folder / page_name(0), table, cases)


def _case(name: str, original: Path, result: Path, outcome: FileOutcome | None) -> Case:
    if not is_labelled(result):
        warning = "facegraft did not write this output, so it may be an original"
        return Case(name, original, result, (), NOT_OURS_DOUBT, warning)
    if outcome is None or outcome.error:
        warning = "the record does not account for this output"
        return Case(name, original, result, (), UNRECORDED_DOUBT, warning)
    if not outcome.faces:
        return Case(name, original, result, (), NO_FACE_DOUBT, "no face was found")
    return Case(name, original, result, outcome.faces, max(face.doubt for face in outcome.faces))
