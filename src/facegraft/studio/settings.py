"""What the user tells the studio when starting it."""

from dataclasses import dataclass
from pathlib import Path

from facegraft.studio.editing.review import Review
from facegraft.training.label_set import LabelSet

MEGABYTE = 1_000_000


@dataclass(frozen=True, kw_only=True)
class Settings:
    library: Path
    """Of hairstyles."""
    label_set: LabelSet | None
    """Without one, each tab labels into a set of its own, which goes with the tab."""
    max_upload_mb: int
    run: tuple[Review, ...] = ()
    """The files of a run of `anonymize` that is to be reviewed."""
