"""Landmarks without jitter and without lag.

The frames before and after are carried to this one by the face's measured motion, so that even a
shaking camera is followed exactly. They count in pairs, one from each side, which leaves any steady
movement where it is. A pair counts less the more it disagrees, which spares blinks and speech.
"""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.landmarks import (
    INNER_LIPS,
    LEFT_EYE,
    LEFT_IRIS,
    OUTER_LIPS,
    RIGHT_EYE,
    Landmarks,
)
from facegraft.video.looks import chained
from facegraft.video.store import Sighting

RADIUS_FRAMES = 5
SIGMA_FRAMES = 2.5
# How far a pair may disagree and still count, in face widths.
STILL_TOLERANCE, LIVELY_TOLERANCE = 0.04, 0.008
TREMOR = 0.008
"""In face widths. A measured shake below this is mostly the codec's and the flow's own noise."""
LIVELY_REACH = 0.06
"""In face widths from the lids, irises and lips."""
_LIVELY = np.concatenate(
    [*LEFT_EYE, *RIGHT_EYE, *INNER_LIPS, *OUTER_LIPS, np.arange(LEFT_IRIS, LEFT_IRIS + 10)]
)


def smoothed(sightings: Mapping[int, Sighting], frame: int) -> Landmarks:
    """The face in `frame`. `sightings` are one track's, by frame, within `RADIUS_FRAMES` of it."""
    face = sightings[frame].face
    pairs = _pairs(sightings, frame)
    if not pairs:
        return face
    offsets = np.stack(pairs) - face.points_px
    # The network often shifts the whole face. That is jitter, whatever the lids and lips do.
    shifts = offsets.mean(axis=1, keepdims=True)
    nearness = np.exp(-0.5 * np.square(np.arange(1, len(pairs) + 1) / SIGMA_FRAMES))
    nearness = 2 * nearness.astype(np.float32)[:, None]
    whole = _mean(shifts, nearness, np.float32(STILL_TOLERANCE * face.width_px))
    own = _mean(offsets - shifts, nearness, _tolerances_px(face))
    return Landmarks(face.points_px + whole + own, face.score)


def between(earlier: Landmarks, later: Landmarks, share: float) -> Landmarks:
    """A face that is not seen, `share` of the way from one sighting to the next."""
    points_px = earlier.points_px + np.float32(share) * (later.points_px - earlier.points_px)
    return Landmarks(points_px, 0.0)


def _pairs(sightings: Mapping[int, Sighting], frame: int) -> list[Floats]:
    """The means of the frames 1, 2... before and after, as they would lie in `frame`."""
    pairs = []
    from_earlier = to_later = np.eye(2, 3)
    for step in range(1, RADIUS_FRAMES + 1):
        earlier, later = sightings.get(frame - step), sightings.get(frame + step)
        motion = sightings[frame - step + 1].motion
        if earlier is None or later is None or motion is None or later.motion is None:
            break
        from_earlier, to_later = chained(motion, from_earlier), chained(to_later, later.motion)
        from_later = cv2.invertAffineTransform(to_later)
        plain = (earlier.face.points_px + later.face.points_px) / 2
        shake = (
            _carried(earlier.face, from_earlier) + _carried(later.face, from_later)
        ) / 2 - plain
        squared_widths = 3 * float(np.square(shake).mean()) / earlier.face.width_px**2
        pairs.append(plain + (1 - math.exp(-squared_widths / TREMOR**2)) * shake)
    return pairs


def _carried(face: Landmarks, motion: Floats) -> Floats:
    (cos, _, x), (sin, _, y) = motion.tolist()
    matrix = [[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, math.hypot(cos, sin), 0]]
    return np.asarray(cv2.transform(face.points_px[None], np.array(matrix))[0])


def _mean(offsets: Floats, nearness: Floats, tolerances_px: Floats | np.float32) -> Floats:
    """Of (pairs, points, 3) offsets and the frame's own, which is zero and has weight 1."""
    squares = np.square(offsets[..., 0]) + np.square(offsets[..., 1])
    weights = nearness * np.exp(-squares / np.square(tolerances_px))
    return np.asarray((weights[..., None] * offsets).sum(0) / (1 + weights.sum(0))[:, None])


def _tolerances_px(face: Landmarks) -> Floats:
    """They change gradually, so that the skin about a lid moves with it and does not fold."""
    x, y = face.points_px[:, 0], face.points_px[:, 1]
    squares = np.square(x - x[_LIVELY, None]) + np.square(y - y[_LIVELY, None])
    liveliness = np.exp(-squares.min(axis=0) / np.float32(LIVELY_REACH * face.width_px) ** 2)
    ratio = np.float32(LIVELY_TOLERANCE / STILL_TOLERANCE)
    return np.asarray(np.float32(STILL_TOLERANCE * face.width_px) * ratio**liveliness)
