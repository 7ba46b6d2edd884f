"""What the record says of each input of `anonymize`."""

from dataclasses import dataclass
from pathlib import Path

from facegraft.batch.record import read_record
from facegraft.jobs.anonymize.listing import absolute, is_within
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome
from facegraft.media.files import PathLike


@dataclass(frozen=True, slots=True)
class FileOutcome:
    original: Path
    output: Path
    faces: tuple[FaceOutcome, ...] = ()
    error: str | None = None
    corrections: tuple[Correction, ...] = ()
    """Those that it was last made with."""


def read_outcomes(record: PathLike, folder: Path) -> dict[Path, FileOutcome]:
    """The latest for each input whose output is in `folder`: one record may serve several."""
    outcomes: dict[Path, FileOutcome] = {}
    for entry in read_record(record):
        if not is_within(entry.output, folder):
            continue
        original, output = absolute(entry.inputs[-1]), absolute(entry.output)
        if entry.status == "failed":
            earlier = outcomes[original].corrections if original in outcomes else ()
            outcomes[original] = FileOutcome(original, output, (), entry.error, earlier)
        elif isinstance(details := entry.details, dict) and "corrections" in details:
            faces, corrections = (
                [each | {"box": tuple(each["box"])} for each in details[name]]
                for name in ("faces", "corrections")
            )
            outcomes[original] = FileOutcome(
                original,
                output,
                tuple(FaceOutcome(**each) for each in faces),
                corrections=tuple(Correction(**each) for each in corrections),
            )
    return outcomes
