"""Anonymize a photo, a video or a folder of them, with a record of every face."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from facegraft.batch.files import BatchOptions, Summary, run_batch
from facegraft.batch.fingerprint import combine, digest_file
from facegraft.batch.plan import Task, checked, mirror
from facegraft.batch.record import default_record
from facegraft.errors import InputError, OutputError
from facegraft.jobs.anonymize.corrections import read_corrections
from facegraft.jobs.anonymize.files import AnonymizeJob, AnonymizeSettings
from facegraft.jobs.anonymize.key.table import pseudonyms_from
from facegraft.jobs.anonymize.ledger import FileOutcome, read_outcomes
from facegraft.jobs.anonymize.listing import Listing, absolute
from facegraft.jobs.anonymize.outcome import Correction
from facegraft.jobs.anonymize.strays import other_files, refuse_inside, withdraw
from facegraft.media.files import PathLike, is_video

if TYPE_CHECKING:
    from facegraft.video.editing import Progress

NAME_LENGTH = 16
NAMES_TOLD = 5

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AnonymizeSummary(Summary):
    files: list[FileOutcome]
    """Every input, whether this run or an earlier one did it."""


def anonymize_files(
    given: PathLike,
    output: PathLike,
    *,
    settings: AnonymizeSettings | None = None,
    rename: bool = False,
    key: PathLike | None = None,
    corrections: PathLike | None = None,
    video_progress: "Progress | None" = None,
    **options: Unpack[BatchOptions],
) -> AnonymizeSummary:
    """Anonymize the file or folder `given` into the file or folder `output`.

    `key` is a table of who is who, which clustering writes if it does not exist. `corrections` is
    a table of missed faces. `video_progress` is told of each frame when `given` is one video.
    """
    given, output, settings = Path(given), Path(output), settings or AnonymizeSettings()
    record = options["record"] = Path(options.get("record") or default_record(output))
    private = {"a record": record, "a key": key, "a table of corrections": corrections}
    for what, path in private.items():
        if path:
            refuse_inside(Path(path), output, what)
    tasks = plan_tasks(given, output, seed=settings.seed if rename else None)
    listing, earlier = (
        Listing(given, (task.inputs[0] for task in tasks)),
        read_outcomes(record, output),
    )
    marked = (
        read_corrections(Path(corrections), listing) if corrections else _lasting(tasks, earlier)
    )
    if settings.keep:
        settings.people_to_keep()  # A bad photo is told once, and not for every file.
    named = pseudonyms_from(Path(key), listing, settings.recognizer, options) if key else {}
    for index, task in enumerate(tasks):
        own = {"corrections": marked.get(task.inputs[0]), "pseudonyms": named.get(task.inputs[0])}
        tasks[index] = replace(task, keywords={k: v for k, v in own.items() if v} or None)

    if not settings.audio and any(map(is_video, listing.files)):
        _log.info("Videos lose their audio, since voices identify people; --keep-audio keeps it.")
    is_alone = len(tasks) == 1 and not options.get("scheduler")
    job = AnonymizeJob(settings, video_progress if is_alone else None)
    summary = run_batch(job, tasks, output, **options)
    outcomes = read_outcomes(record, output)
    files = [outcomes[absolute(file)] for file in listing.files]
    _withdraw_stale(files, earlier, output, settings.keep)
    _tell_of_others(given, output, files)
    return AnonymizeSummary(**vars(summary), files=files)


def plan_tasks(given: Path, output: Path, *, seed: int | None = None) -> list[Task]:
    """With a `seed`, the outputs get names that say nothing, all in one folder."""
    if not given.exists():
        raise InputError(f"{given}: no such file or folder; check the path")
    names_a_file = output.suffix[1:2].isalpha()
    if not given.is_dir() and names_a_file and not output.is_dir():
        if seed is not None:
            raise OutputError(f"{output}: --rename picks the names; give a folder as OUT")
        return checked([Task.of(given, output=output)])
    if given.is_dir() and output.resolve() in given.resolve().parents:
        raise OutputError(f"{output}: holds the originals in {given}; write to another folder")
    tasks = mirror(given, output)
    if seed is not None:
        tasks = [_renamed(task, output, seed) for task in tasks]
    return checked(tasks)


def _renamed(task: Task, folder: Path, seed: int) -> Task:
    # With the content in it, a guess at the old name cannot be tested.
    old = Path(task.output).relative_to(folder)
    name = combine(str(seed), ascii(old.as_posix()), digest_file(task.inputs[0]))[:NAME_LENGTH]
    return Task.of(*task.inputs, output=folder / f"{name}{old.suffix.lower()}")


def _lasting(tasks: list[Task], earlier: Mapping[Path, FileOutcome]) -> dict[str, list[Correction]]:
    """A face that a correction hid stays hidden in a later run that leaves the table out."""
    before = {task.inputs[0]: earlier.get(absolute(task.inputs[0])) for task in tasks}
    return {
        file: [each for each in outcome.corrections if each.action != "spare"]
        for file, outcome in before.items()
        if outcome
    }


def _withdraw_stale(
    files: list[FileOutcome], earlier: Mapping[Path, FileOutcome], root: Path, keep: Sequence[Path]
) -> None:
    """Remove what a failed file left before, and what a file left under another name."""
    current = {file.output for file in files if not file.error}
    for file in files:
        for path in {file.output, earlier.get(file.original, file).output} - current:
            withdraw(path, file.original, root, keep)


def _tell_of_others(given: Path, output: Path, files: list[FileOutcome]) -> None:
    if not given.is_dir():
        return
    left_out = other_files(given, (file.original for file in files), apart_from=output)
    strays = other_files(output, (file.output for file in files if not file.error))
    for paths, words in (
        (left_out, "Left out, since they are not photos or videos of a kind that facegraft reads"),
        (strays, "Not written by this run, so check them before you share the folder"),
    ):
        if paths:
            more = f" and {len(paths) - NAMES_TOLD} more" if len(paths) > NAMES_TOLD else ""
            _log.warning("%s: %s%s", words, ", ".join(map(str, paths[:NAMES_TOLD])), more)
