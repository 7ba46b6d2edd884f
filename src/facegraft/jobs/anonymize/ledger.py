"""What the records say of each input of `anonymize`, and of what was made from it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from facegraft.batch.fingerprint import digest_file
from facegraft.batch.record import Entry, read_record, state_folder
from facegraft.errors import OutputError
from facegraft.jobs.anonymize.listing import absolute, is_within
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome, NearMiss
from facegraft.media.files import PathLike


@dataclass(frozen=True, slots=True)
class FileOutcome:
    original: Path
    output: Path
    faces: tuple[FaceOutcome, ...] = ()
    error: str | None = None
    corrections: tuple[Correction, ...] = ()
    """Those that it was made with."""
    near_miss: NearMiss | None = None
    original_sha256: str = ""
    output_sha256: str = ""
    recipe: str = ""
    """A digest of the original, the settings and the rows that it was made with."""
    time: float = 0.0

    def wrote(self, path: Path) -> bool:
        """Whether `path` holds this output, unedited. Without a digest, only its date can tell."""
        if self.output_sha256:
            return digest_file(path) == self.output_sha256
        return path.stat().st_mtime <= self.time


class Ledger:
    """The earlier runs that bear on a run into `output`, whatever folder they wrote to.

    A record is named after its output folder, so one that was moved is known only to another
    record. That is why all those of the state folder are read, besides the run's own.
    """

    def __init__(self, record: Path, output: Path) -> None:
        done = [*_in_other_records(record), *_done(read_record(record))]
        done.sort(key=lambda outcome: outcome.time)
        self._here = {each.original: each for each in done if is_within(each.output, output)}
        self._by_path = {each.original: each for each in done}
        # New paths on both sides and nothing written yet make a new job, which owes nothing.
        continued = done if output.exists() else self._here.values()
        self._by_content = {each.original_sha256: each for each in continued}
        self._by_content.pop("", None)
        self._written = {each.output_sha256 for each in done} - {""}

    def latest(self, original: Path) -> FileOutcome | None:
        """The last that was made of it. An original that was moved is known by its content."""
        outcome = self._by_path.get(absolute(original))
        if outcome is None and self._by_content:
            return self._by_content.get(digest_file(original))
        return outcome

    def here(self, original: Path) -> FileOutcome | None:
        """The last that was made of it in this output folder."""
        return self._here.get(absolute(original))

    def is_unedited(self, output: Path, original: Path) -> bool:
        """Whether a record shows that `output` is just as `anonymize` wrote it."""
        made = self.here(original) or self.latest(original)
        return bool(made and made.wrote(output)) or digest_file(output) in self._written


def read_outcomes(record: PathLike, folder: Path) -> dict[Path, FileOutcome]:
    """The latest for each input whose output is in `folder`: one record may serve several."""
    entries = (each for each in read_record(record) if is_within(each.output, folder))
    return {each.original: each for each in map(_outcome, filter(_may_be_ours, entries))}


def _in_other_records(own: Path) -> Iterator[FileOutcome]:
    for record in sorted(state_folder().glob("*.jsonl")):
        if record != own:
            with suppress(OSError, OutputError, KeyError, TypeError):
                # Another job's record is left at its first line, however long it is.
                yield from _done(takewhile(_may_be_ours, read_record(record)))


def _done(entries: Iterable[Entry]) -> Iterator[FileOutcome]:
    return (_outcome(each) for each in entries if each.status == "done" and _may_be_ours(each))


def _may_be_ours(entry: Entry) -> bool:
    details = entry.details
    is_ours = isinstance(details, dict) and "corrections" in details
    return is_ours or (entry.status == "failed" and len(entry.inputs) == 1)


def _outcome(entry: Entry) -> FileOutcome:
    original, output = absolute(entry.inputs[-1]), absolute(entry.output)
    if entry.status == "failed":
        return FileOutcome(original, output, error=entry.error)
    details = entry.details
    near_miss = details.get("near_miss")
    return FileOutcome(
        original,
        output,
        faces=tuple(FaceOutcome(**_with_box(each)) for each in details["faces"]),
        corrections=tuple(Correction(**_with_box(each)) for each in details["corrections"]),
        near_miss=near_miss and NearMiss(**_with_box(near_miss)),
        original_sha256=details.get("original_sha256", ""),
        output_sha256=details.get("output_sha256", ""),
        recipe=details.get("recipe", ""),
        time=entry.time,
    )


def _with_box(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"box": tuple(fields["box"])}
