"""Where a face is drawn over: more readily than in a swap."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, reduce

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.model.mask import hull, scale_of
from facegraft.model.morphable import MorphableModel
from facegraft.model.segmentation import FACE_PARTS, Part, Segmentation
from facegraft.pipeline.analyze import Analysis

# Among the features, the odds on a pixel being face are multiplied by this: painting over a
# finger's edge is a blemish, and leaving part of an eye is a leak.
SUSPICION = 3.0
FEATURES_FADE_MM = 4.0


def replaceable(host: Analysis) -> Segmentation:
    """The host's segmentation, leaning toward face. Spectacles count as face: they identify."""
    assert host.segmentation
    odds = host.segmentation.probabilities.copy()
    face = sum(odds[..., part] for part in (*FACE_PARTS, Part.SPECTACLES))
    odds[..., Part.LENS] = odds[..., Part.SPECTACLES] = 0
    odds[..., Part.FACE] = face * (1 + (SUSPICION - 1) * _among_features(host))
    odds /= (odds @ np.ones(len(Part), np.float32))[..., None]
    return replace(host.segmentation, probabilities=odds)


def apart(hosts: Sequence[Analysis]) -> list[Analysis]:
    """Where faces overlap, the segmenter gives the skin to both. It is the better seen one's."""
    seen = {host: host.mask.at(host.landmarks.points_px).mean() for host in hosts}
    return [
        reduce(_behind, (each for each in hosts if seen[each] > seen[host]), host) for host in hosts
    ]


def _behind(host: Analysis, front: Analysis) -> Analysis:
    own, other = host.landmarks, front.landmarks
    if (
        not host.segmentation
        or math.dist(own.centre_px, other.centre_px) > own.width_px + other.width_px
    ):
        return host
    cells = cv2.transform(other.points_px[None, :, :2], host.segmentation.crop_from_picture)[0]
    odds = host.segmentation.probabilities.copy()
    taken = hull(cells, odds.shape) * front.mask.on_grid_of(host.mask) > 0.5
    odds[taken] = np.eye(len(Part))[Part.OTHER]
    return replace(host, segmentation=replace(host.segmentation, probabilities=odds))


@lru_cache(maxsize=4)
def features(model: MorphableModel) -> Indices:
    """The landmarks of the brows, eyes, nose and mouth, and those between them."""
    x, y, _ = model.mean_landmarks_mm.T
    return np.flatnonzero((y > -22) & (y < 78) & (np.abs(x) < np.interp(y, (10, 60), (54, 32))))


def _among_features(host: Analysis) -> Floats:
    assert host.segmentation
    points_px = host.landmarks.points_px[None, features(host.geometry.model), :2]
    cells = cv2.transform(points_px, host.segmentation.crop_from_picture)
    inside = hull(cells[0], host.segmentation.probabilities.shape)
    return np.minimum(
        2 * cv2.GaussianBlur(inside, (0, 0), FEATURES_FADE_MM * _cells_per_mm(host)), 1
    )


def _cells_per_mm(host: Analysis) -> float:
    assert host.segmentation
    cells_per_px = scale_of(host.segmentation.crop_from_picture)
    return cells_per_px * host.geometry.pose.px_per_mm
