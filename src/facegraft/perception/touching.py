"""A face that touches another, or looks out from behind it, is taken for part of that one.

With the face in front painted out, it is found like any other.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import box_around, hull, within
from facegraft.perception.confirmation import seated_landmarks
from facegraft.perception.crops import Square
from facegraft.perception.detector import NEAR, detect

VIEW_WIDTHS = 3.5
MIN_HUNCH, MIN_LANDMARKS = 0.6, 0.85
NEAREST, FARTHEST = 0.3, 1.0
"""In widths of the known face. Any farther, the usual search has had its say."""


def touching_faces(pixels: Pixels, known: Sequence[Landmarks]) -> list[Landmarks]:
    """Those next to the `known` faces that are not among them."""
    found: list[Landmarks] = []
    for face in known:
        other = _behind(pixels, face)
        if other and all(_apart(each, other) > NEAREST for each in (*known, *found)):
            found.append(other)
    return found


def _behind(pixels: Pixels, face: Landmarks) -> Landmarks | None:
    box = box_around(face.points_px, 1.5 * face.width_px, pixels.shape)
    corner_px = np.float32([*box[:2], 0])
    part, own = pixels[within(box)].copy(), Landmarks(face.points_px - corner_px)
    inside = hull(own.points_px, part.shape) > 0
    part[inside] = cv2.mean(part)[:3]
    view = Square(own.centre_px, VIEW_WIDTHS * own.width_px, own.roll_rad)
    for hunch in detect(part, view, NEAR, MIN_HUNCH):
        other = seated_landmarks(part, hunch)
        if other and other.score >= MIN_LANDMARKS and NEAREST < _apart(own, other) < FARTHEST:
            return Landmarks(other.points_px + corner_px, other.score)
    return None


def _apart(first: Landmarks, second: Landmarks) -> float:
    return math.dist(first.centre_px, second.centre_px) / first.width_px
