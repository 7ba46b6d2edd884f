"""Pose, expression, light and skin tone, read from pixels and landmarks alone.

Nothing here uses the morphable model, so it favours no way of swapping.
"""

import math

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.landmarks import (
    BROWS,
    INNER_LIPS,
    LEFT_EYE,
    NOSE_TIP,
    OUTER_LIPS,
    RIGHT_EYE,
    Landmarks,
)
from facegraft.model.mask import box_around, hull, within

LIGHT_BLUR_PX = 8
WIDEST_FACE_PX = 160
"""A wider face is reduced to this, so that the blur spans about what it does on LFW."""
LEAST_SKIN_CHROMA = 4
"""Below this the photo is grey, and has no skin tone."""

_FEATURES = np.concatenate([BROWS, LEFT_EYE, RIGHT_EYE, OUTER_LIPS, [NOSE_TIP]], axis=None)
# Points that expressions leave in place: eye corners, temples and the sides of the face.
_RIGID_LEFT, _RIGID_RIGHT = [33, 133, 127, 234, 93], [263, 362, 356, 454, 323]
_FOREHEAD, _UNDER_NOSE = [10, 151], [2, 164]
_CHEEKS = ([117, 101, 205, 187], [346, 330, 425, 411])


def light_error(target: Pixels, result: Pixels, landmarks: Landmarks) -> float:
    """The mean absolute difference in blurred L*, over the hull of brows, eyes, nose and mouth.

    The pictures are of one size, and `landmarks` are the target's.
    """
    reduction = max(1.0, landmarks.width_px / WIDEST_FACE_PX)
    points = landmarks.points_px[_FEATURES, :2]
    box = box_around(points, 3 * LIGHT_BLUR_PX * reduction, target.shape)
    before, after = target[within(box)], result[within(box)]
    if reduction > 1:
        before, after = (
            cv2.resize(crop, None, fx=1 / reduction, fy=1 / reduction, interpolation=cv2.INTER_AREA)
            for crop in (before, after)
        )
    change = cv2.GaussianBlur(_lab(after)[..., 0] - _lab(before)[..., 0], (0, 0), LIGHT_BLUR_PX)
    inside = hull((points - box[:2]) / reduction, change.shape) > 0
    return float(np.abs(change[inside]).mean()) if inside.any() else math.nan


def skin_tone_deg(pixels: Pixels, landmarks: Landmarks) -> float:
    """The individual typology angle of the cheeks, atan((L* - 50) / b*); NaN in a grey photo."""
    cheeks = [landmarks.points_px[cheek, :2] for cheek in _CHEEKS]
    box = box_around(np.concatenate(cheeks), 1, pixels.shape)
    crop = pixels[within(box)]
    skin = crop[sum(hull(cheek - box[:2], crop.shape) for cheek in cheeks) > 0]
    if not skin.size:
        return math.nan
    lightness, a, b = np.median(_lab(skin[None])[0], axis=0)
    if math.hypot(a, b) < LEAST_SKIN_CHROMA:
        return math.nan
    return math.degrees(math.atan2(lightness - 50, abs(b)))


def head_axes(landmarks: Landmarks) -> Floats:
    """(3, 3) rows: the head's right, down and back, in the picture's frame."""
    points = landmarks.points_px.astype(np.float64)
    right = (points[_RIGID_RIGHT] - points[_RIGID_LEFT]).sum(axis=0)
    right /= np.linalg.norm(right)
    down = (points[_UNDER_NOSE] - points[_FOREHEAD]).sum(axis=0)
    down -= (down @ right) * right
    down /= np.linalg.norm(down)
    return np.array([right, down, np.cross(right, down)])


def yaw_deg(landmarks: Landmarks) -> float:
    """Positive when the face turns to the picture's right."""
    return math.degrees(math.asin(head_axes(landmarks)[0, 2]))


def pose_error_deg(target: Landmarks, result: Landmarks) -> float:
    """The angle of the rotation from one head to the other."""
    cosine = ((head_axes(target) * head_axes(result)).sum() - 1) / 2
    return math.degrees(math.acos(min(1.0, max(-1.0, cosine))))


def expression_error(target: Landmarks, result: Landmarks) -> float:
    """The mean change in the opening of each eye and of the lips, and in the lift of a smile.

    It is in percent of the distance between the outer corners of the eyes.
    """
    return float(100 * np.abs(_expression(target) - _expression(result)).mean())


def _expression(landmarks: Landmarks) -> Floats:
    points = landmarks.points_px
    lowness = points @ head_axes(landmarks)[1]
    openings = [
        lowness[lower[len(lower) // 2]] - lowness[upper[len(upper) // 2]]
        for upper, lower in (LEFT_EYE, RIGHT_EYE, INNER_LIPS)
    ]
    upper_lip = lowness[INNER_LIPS[0]]
    smile = upper_lip[len(upper_lip) // 2] - (upper_lip[0] + upper_lip[-1]) / 2
    eye_span = math.dist(points[LEFT_EYE[0, 0]], points[RIGHT_EYE[0, -1]])
    return np.array([length / eye_span for length in (*openings, smile)])


def _lab(pixels: Pixels) -> Floats:
    unit = pixels.astype(np.float32) / np.iinfo(pixels.dtype).max
    return cv2.cvtColor(unit, cv2.COLOR_RGB2Lab)
