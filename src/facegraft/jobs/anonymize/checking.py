"""Search a result again. With its neighbours hidden, a face that was missed often stands out."""

from collections.abc import Sequence

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.outcome import SearchKind
from facegraft.media.colour import to_uint8
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import within
from facegraft.perception.spots import Spot
from facegraft.perception.spotting import find_bare

FOUND_LATE, LATE_DOUBT = "found only when the result was searched again", 0.7
UNCHANGED = "its stranger changed it too little"
LEAST_CHANGE = 4
"""The mean over the middle of a face, in levels of 8 bits."""
HIDDEN_SHARE = 0.7
"""Of the points of its features. A cover itself can look like a face."""


def bare_faces(
    result: Pixels, kind: SearchKind, covers: Sequence[Cover], settled: Sequence[Spot]
) -> list[Spot]:
    """Those outside the covers, and other than the `settled` faces, which are new or spared."""
    return find_bare(result, lambda spot: not is_hidden(spot, covers, settled), full=kind == "full")


def is_unchanged(before: Pixels, after: Pixels, face: Landmarks) -> bool:
    """Whether the middle of a face that was replaced is much as it was."""
    middle = within(Spot.of_face(face, 0.5).box(before.shape))
    old, new = to_uint8(before[middle]), to_uint8(after[middle])
    # A face in the dark has little contrast to change.
    return bool(cv2.absdiff(old, new).mean() < min(LEAST_CHANGE, old.mean(axis=2).std() / 2))


def is_hidden(
    spot: Spot, covers: Sequence[Cover], settled: Sequence[Spot], share: float = HIDDEN_SHARE
) -> bool:
    """Whether that share of its features is covered, or it is one of the `settled` faces."""
    x, y = spot.features_px().T
    near = (cover for cover in covers if cover.may_reach(spot))
    opacity = np.max([0 * x, *(cover.opacity_at(x, y) for cover in near)], axis=0)
    return (opacity == 1).mean() >= share or any(each.accounts_for(spot) for each in settled)
