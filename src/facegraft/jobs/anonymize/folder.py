"""Anonymize a photo, a video or a folder of them, with a record of every face."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from facegraft.batch.files import BatchOptions, Summary, run_batch
from facegraft.batch.fingerprint import combine, digest_file
from facegraft.batch.plan import Task, checked, mirror
from facegraft.batch.record import default_record
from facegraft.errors import InputError, OutputError
from facegraft.jobs.anonymize.corrections import read_corrections, standing
from facegraft.jobs.anonymize.files import AnonymizeJob, AnonymizeSettings, is_copy
from facegraft.jobs.anonymize.guard import GuardedJob
from facegraft.jobs.anonymize.key.table import pseudonyms_from
from facegraft.jobs.anonymize.ledger import FileOutcome, Ledger, read_outcomes
from facegraft.jobs.anonymize.listing import Listing, absolute
from facegraft.jobs.anonymize.outcome import Correction, Pseudonym
from facegraft.jobs.anonymize.strays import (
    is_labelled,
    left_out,
    other_files,
    refuse_inside,
    withdraw,
)
from facegraft.media.files import PathLike, is_sequence, is_video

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
    if key and settings.style != "replace":
        raise InputError(
            f"{key}: a key gives people new faces, and the style {settings.style} draws none; "
            "leave out the key or the style"
        )
    record = options["record"] = Path(options.get("record") or default_record(output))
    private = {"a record": record, "a key": key, "a table of corrections": corrections}
    for what, path in private.items():
        if path:
            refuse_inside(Path(path), output, what)
    tasks = plan_tasks(given, output, seed=settings.seed if rename else None)
    listing, ledger = Listing(given, (task.inputs[0] for task in tasks)), Ledger(record, output)
    marked = _corrections(listing, ledger, Path(corrections) if corrections else None)
    settings.check_search()
    if settings.keep:
        settings.people_to_keep()  # A bad photo is told once, and not for every file.
    named = {}
    if key:
        named = pseudonyms_from(Path(key), listing, settings.recognizer, options, settings.search)
    for index, task in enumerate(tasks):
        own = {"corrections": marked[task.inputs[0]], "pseudonyms": named.get(task.inputs[0])}
        tasks[index] = replace(task, keywords={k: v for k, v in own.items() if v} or None)

    if not settings.audio and any(map(is_video, listing.files)):
        _log.info("Videos lose their audio, since voices identify people; --keep-audio keeps it.")
    is_alone = len(tasks) == 1 and not options.get("scheduler")
    job = GuardedJob(AnonymizeJob(settings, video_progress if is_alone else None))
    tasks, edited = job.guard(tasks, ledger)
    summary = run_batch(job, tasks, output, **options)
    outcomes = read_outcomes(record, output) | {each.original: each for each in edited}
    files = [outcomes[absolute(file)] for file in listing.files]
    _withdraw_stale(files, ledger, output, settings)

    _tell("Edited by hand, and left as they are without --force", [e.output for e in edited])
    _tell("A row of the corrections or the key found no face in", _unfollowed(files, named))
    if given.is_dir():
        _tell_of_others(given, output, files)
    keeps_names = given.is_dir() or (files[0].output.stem == given.stem and not summary.failures)
    if keeps_names and not rename and summary.done:
        _log.info("The outputs keep their names, which can identify people; --rename drops them.")
    summary = replace(summary, skipped=summary.skipped + len(edited))
    return AnonymizeSummary(**vars(summary), files=files)


def plan_tasks(given: Path, output: Path, *, seed: int | None = None) -> list[Task]:
    """With a `seed`, the outputs get names that say nothing, all in one folder."""
    if is_sequence(given):
        raise InputError(f"{given}: is an image sequence; give its folder, or a video of it")
    if not given.exists():
        raise InputError(f"{given}: no such file or folder; check the path")
    names_a_file = output.suffix[1:2].isalpha()
    if not given.is_dir() and names_a_file and not output.is_dir():
        if seed is not None:
            raise OutputError(f"{output}: --rename picks the names; give a folder as OUT")
        return checked([Task.of(given, output=output)])
    if given.is_dir() and Path(os.path.realpath(output)) in given.resolve().parents:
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


def _corrections(
    listing: Listing, ledger: Ledger, table: Path | None
) -> dict[str, list[Correction]]:
    """By input, with the covers of earlier runs."""
    rows = read_corrections(table, listing) if table else {}
    marked = {}
    for file in listing.files:
        earlier = ledger.latest(Path(file))
        marked[file] = standing(file, earlier.corrections if earlier else (), rows.get(file, ()))
    if lasting := sum(each not in rows.get(file, ()) for file in marked for each in marked[file]):
        _log.info("Covers that stay from earlier corrections, until a row lifts them: %d.", lasting)
    return marked


def _withdraw_stale(
    files: list[FileOutcome], ledger: Ledger, root: Path, settings: AnonymizeSettings
) -> None:
    """Remove what a failed file left before, and what a file left under another name.

    A copy of the original goes too. Any other file holds the user's own work, and stays.
    """
    current = {file.output for file in files if not file.error}
    for file in files:
        for path in {file.output, (ledger.here(file.original) or file).output} - current:
            is_replaced = settings.force and not file.error
            if path.is_file() and (
                is_copy(path, file.original)
                or (is_labelled(path) and (is_replaced or ledger.is_unedited(path, file.original)))
            ):
                withdraw(path, file.original, root, settings.keep)


def _unfollowed(files: list[FileOutcome], named: Mapping[str, list[Pseudonym]]) -> list[Path]:
    """The photos in which a row was to spare a face, or to name one, and that face is not there."""
    people = {absolute(file): {each.person for each in own} for file, own in named.items()}

    def is_followed(file: FileOutcome) -> bool:
        spared = [face.box for face in file.faces if face.status == "spared"]
        middles = [((box[0] + box[2]) / 2, (box[1] + box[3]) / 2) for box in spared]
        spares = (each for each in file.corrections if each.action == "spare")
        unseen = people.get(file.original, set()) - {face.person for face in file.faces}
        return len(unseen) <= len(spared) and all(any(map(row.holds, middles)) for row in spares)

    photos = (file for file in files if not (file.error or is_video(file.original)))
    return [file.original for file in photos if not is_followed(file)]


def _tell_of_others(given: Path, output: Path, files: list[FileOutcome]) -> None:
    _tell(
        "Left out, since they are not photos or videos of a kind that facegraft reads",
        left_out(given, (file.original for file in files), output),
    )
    _tell(
        "Not written by this run, so check them before you share the folder",
        other_files(output, (file.output for file in files if not file.error)),
    )


def _tell(words: str, paths: list[Path]) -> None:
    if paths:
        more = f" and {len(paths) - NAMES_TOLD} more" if len(paths) > NAMES_TOLD else ""
        _log.warning("%s: %s%s", words, ", ".join(map(str, paths[:NAMES_TOLD])), more)
