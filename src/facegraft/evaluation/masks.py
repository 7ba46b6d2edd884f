"""The three figures of Nirkin et al. 2017, table 1, for masks of the visible face."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facegraft.arrays import Flags
from facegraft.errors import InputError
from facegraft.evaluation.work import Work
from facegraft.media.files import PICTURE_SUFFIXES, PathLike, list_media
from facegraft.media.masks import load_mask

FACE_FROM = 128


@dataclass(frozen=True)
class Overlap:
    """Counts of pixels for one picture."""

    both: int
    predicted: int
    true: int
    total: int

    @property
    def either(self) -> int:
        return self.predicted + self.true - self.both


@dataclass(frozen=True)
class MaskFigures:
    """In percent."""

    iou: float
    """The face's intersection over union, averaged over pictures. Two empty masks agree fully."""
    global_accuracy: float
    """The share of all pixels that are labelled rightly."""
    face_recall: float
    """The share of face pixels that are found, averaged over the pictures that have any."""
    masks: int


def overlap(predicted: Flags, truth: Flags) -> Overlap:
    """Both are (height, width) bool."""
    both, found, true = (int(np.count_nonzero(m)) for m in (predicted & truth, predicted, truth))
    return Overlap(both, found, true, truth.size)


def mask_figures(overlaps: Sequence[Overlap]) -> MaskFigures:
    """At least one true mask must have a face."""
    wrong = sum(each.either - each.both for each in overlaps)
    return MaskFigures(
        100 * float(np.mean([each.both / each.either if each.either else 1 for each in overlaps])),
        100 * (1 - wrong / sum(each.total for each in overlaps)),
        100 * float(np.mean([each.both / each.true for each in overlaps if each.true])),
        len(overlaps),
    )


def evaluate_masks(
    predicted: PathLike, truth: PathLike, *, allow_missing: bool = False, work: Work | None = None
) -> MaskFigures:
    """Compare two masks, or two folders in which masks of one name belong together.

    With `allow_missing`, a true mask without a prediction counts as nothing found.
    """
    pairs = _pair_up(Path(predicted), Path(truth))
    missing = [true for found, true in pairs if found is None]
    if missing and (not allow_missing or len(missing) == len(pairs)):
        raise InputError(
            f"{missing[0]}: has no mask of its name in {predicted} ({len(missing)} of "
            f"{len(pairs)} have none); add them, or pass --allow-missing to count some as empty"
        )
    overlaps = (work or Work()).map(_compare_files, pairs, "Comparing masks")
    if not any(each.true for each in overlaps):
        raise InputError(f"{truth}: marks no face; save masks with 255 on the face and 0 elsewhere")
    return mask_figures(overlaps)


def _pair_up(predicted: Path, truth: Path) -> list[tuple[Path | None, Path]]:
    for path in (predicted, truth):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder; check the path")
    if predicted.is_dir() != truth.is_dir():
        raise InputError(f"{predicted} and {truth}: give two masks, or two folders of masks")
    if not truth.is_dir():
        return [(predicted, truth)]
    predictions = _by_name(predicted)
    return [(predictions.get(name), path) for name, path in _by_name(truth).items()]


def _by_name(folder: Path) -> dict[Path, Path]:
    masks: dict[Path, Path] = {}
    for path in list_media(folder, suffixes=PICTURE_SUFFIXES):
        twin = masks.setdefault(path.relative_to(folder).with_suffix(""), path)
        if twin is not path:
            raise InputError(f"{path}: has the name of {twin}; keep only masks in the folder")
    if not masks:
        raise InputError(f"{folder}: holds no pictures; give a folder of masks")
    return masks


def _compare_files(paths: tuple[Path | None, Path]) -> Overlap:
    predicted, truth = paths
    true = load_mask(truth) >= FACE_FROM
    if predicted is None:
        return overlap(np.zeros_like(true), true)
    return overlap(load_mask(predicted, shape=true.shape) >= FACE_FROM, true)
