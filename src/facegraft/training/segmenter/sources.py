"""Examples from label sets, videos and the public collections."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media.files import PICTURE_SUFFIXES, list_media
from facegraft.media.reading import load_indices, load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.faces import find_main_face
from facegraft.training import labels
from facegraft.training.examples import Example, cut_example
from facegraft.training.label_set import FACE_FROM, LabelSet
from facegraft.training.segmenter.refinement import eyewear_zone, refine_coarse

MAX_PORTRAIT_ROLL_RAD = 0.6
"""Sitters are upright, so landmarks that lean further were found on an ear or a neck."""
_LFW_PARTS_BITS = np.array([labels.OTHER, labels.SKIN, labels.HAIR], np.uint8)

_log = logging.getLogger(__name__)


def pictures_in(folder: Path) -> list[Path]:
    paths = list_media(folder, suffixes=PICTURE_SUFFIXES)
    if not paths:
        raise InputError(f"{folder}: holds no pictures; check the path")
    return paths


def masked_example(pixels: Pixels, landmarks: Landmarks, mask: Pixels) -> Example:
    """A mask tells face from the rest, and leaves open what the rest is."""
    allowed = np.where(mask >= FACE_FROM, labels.FACE, labels.NOT_FACE).astype(np.uint8)
    example = cut_example(pixels, landmarks, allowed)
    # Otherwise the network could call the background a lens, and swaps paint behind lenses.
    example.allowed[~eyewear_zone(example)] &= labels.ANYTHING ^ labels.EYEWEAR
    return example


def set_examples(label_set: LabelSet) -> list[Example]:
    examples = []
    for name, path in label_set.picture_paths().items():
        pixels = load_picture(path).pixels
        mask = label_set.mask(name, shape=pixels.shape)
        if landmarks := label_set.landmarks(name) or find_main_face(pixels):
            examples.append(masked_example(pixels, landmarks, mask))
        else:
            _log.warning("%s: no face was found, so it is left out", path)
    if not examples:
        raise InputError(
            f"{label_set.folder}: holds no labelled face; add some with `facegraft label`"
        )
    return examples


def lfw_parts_examples(photos: Iterable[Path]) -> Iterator[Example]:
    """Refined examples from photos in `images`, whose labels are in `labels` beside it."""
    for path in photos:
        pixels = load_picture(path).pixels
        if landmarks := find_main_face(pixels):
            coarse = load_indices(path.parents[1] / "labels" / f"{path.stem}.png")
            yield refine_coarse(cut_example(pixels, landmarks, _LFW_PARTS_BITS[coarse]))


def portraits(photos: Iterable[Path]) -> Iterator[Example]:
    """Examples that have no labels yet."""
    for path in photos:
        pixels = load_picture(path).pixels
        landmarks = find_main_face(pixels)
        if landmarks and abs(landmarks.roll_rad) < MAX_PORTRAIT_ROLL_RAD:
            yield cut_example(pixels, landmarks)
