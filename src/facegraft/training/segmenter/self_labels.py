"""Labels that a first, briefly trained network gives to a second. They are model-labelled."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.landmarks import LEFT_EYE, OUTLINE, RIGHT_EYE
from facegraft.model.mask import Mask
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.segmenter import segment
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example
from facegraft.training.face_zone import fill_hull, grow
from facegraft.training.segmenter.refinement import (
    allow_eyewear,
    eyewear_zone,
    follow_edges,
    may_be_frame,
    split_skin,
)

_SHAPE = EXAMPLE_SIZE, EXAMPLE_SIZE
_BROWS_TO_CHIN = [70, 105, 334, 300, 345, 397, 152, 172, 116]
WEARS_FROM, BARE_UP_TO = 0.65, 0.12
"""The probability of eyewear over the eyes. Between the two, the labels allow either."""
MAX_COVERED_SHARE = 0.04
DARK_LENS_RADIUS_PX = 8


def predict(example: Example, teacher: Path) -> Floats:
    """(EXAMPLE_SIZE, EXAMPLE_SIZE, len(Part)), and 0 beyond what the teacher sees."""
    seen = segment(example.pixels, example.landmarks, model=teacher, thorough=True)
    return Mask(seen.probabilities, seen.crop_from_picture).over((0, 0, *_SHAPE))


def label_portrait(example: Example, teacher: Path) -> Example:
    """Label a studio portrait, in which nothing but hair and spectacles is before the face."""
    probabilities = predict(example, teacher)
    unseen = probabilities.sum(axis=2) < 0.99
    parts = follow_edges(example, Segmentation(probabilities, np.eye(2, 3))).argmax(axis=2)
    points = example.landmarks.points_px
    inner = grow(fill_hull(_SHAPE, np.delete(points, OUTLINE, axis=0)), -3)
    parts[inner & (parts == Part.OTHER) | (parts >= Part.SPECTACLES)] = Part.FACE
    allowed = split_skin(example, parts)
    # Hair within the face may be a beard or a lock, so both face and hair are allowed there.
    allowed[grow(fill_hull(_SHAPE, points[_BROWS_TO_CHIN]), -3)] |= labels.FACE
    allowed[unseen] = labels.ANYTHING
    return mark_eyewear(replace(example, allowed=allowed), probabilities)


def drop_disputed(example: Example, teacher: Path) -> Example:
    """Unlabel where the teacher disagrees, since motion takes a resting hand for face."""
    seen_as_face = predict(example, teacher)[..., Part.FACE] > 0.5
    labelled = example.allowed == labels.FACE
    disputed = grow(seen_as_face != labelled, 2)
    features = fill_hull(_SHAPE, example.landmarks.points_px[_BROWS_TO_CHIN])
    if (~(seen_as_face & labelled))[features].mean() > MAX_COVERED_SHARE:
        # If either finds part of a hand, both may have missed the rest, so no face label is kept.
        disputed |= labelled
    return replace(example, allowed=np.where(disputed, np.uint8(labels.ANYTHING), example.allowed))


def mark_eyewear(example: Example, probabilities: Floats) -> Example:
    """Cut the spectacles that the teacher sees out of labels that count them as face."""
    frame, lens = probabilities[..., Part.SPECTACLES], probabilities[..., Part.LENS]
    eyewear, points = frame + lens, example.landmarks.points_px
    eyes = (grow(fill_hull(_SHAPE, points[eye.ravel()]), 2) for eye in (LEFT_EYE, RIGHT_EYE))
    belief = np.mean([eyewear[eye].mean() for eye in eyes])
    if belief <= BARE_UP_TO:
        return example
    if belief < WEARS_FROM:
        return allow_eyewear(example, certain=False)
    allowed, zone, stands_out = example.allowed.copy(), eyewear_zone(example), may_be_frame(example)
    stands_out |= grow(grow(frame > 0.5, -DARK_LENS_RADIUS_PX), DARK_LENS_RADIUS_PX)
    # The teacher often misses a faint lower rim.
    near = grow(eyewear > 0.25, 2)
    near = zone & (near | np.roll(near, 6, axis=0))
    allowed[near] |= labels.LENS
    allowed[zone & (lens > 0.55)] = labels.LENS
    allowed[near & grow(stands_out, 1) & (lens < 0.7)] |= labels.SPECTACLES
    allowed[zone & stands_out & (frame > 0.6)] = labels.SPECTACLES
    return replace(example, allowed=allowed)
