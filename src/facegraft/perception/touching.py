"""Two faces that touch are taken for one, or for a blend with an eye from each.

So each side of a face is looked at with the other side painted out. One face gives the same
landmarks both times, and two faces do not.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.model.landmarks import LEFT_EYE, RIGHT_EYE, Landmarks
from facegraft.perception.crops import Square, crop
from facegraft.perception.detector import NEAR, detect
from facegraft.perception.landmarker import landmarks_in_square

VIEW_WIDTHS, FACE_PX = 3, 96
PAST_MIDDLE = 0.13
"""How much of the other side stays, in face widths."""
MIN_HUNCH, MIN_LANDMARKS = 0.7, 0.9
# Between the two sides, in face widths. The detector's gap only saves time. With one face, sure
# landmarks put the eyes at most 0.09 apart, in 125 photos of LFW and 41 of the London Set.
MIN_DETECTOR_GAP, MIN_EYE_GAP = 0.33, 0.12
SAME_FACE = 0.25
SMALLEST_PX = 40
_EYES = np.concatenate([LEFT_EYE, RIGHT_EYE], axis=None)


def with_touching(pixels: Pixels, known: Sequence[Landmarks]) -> list[Landmarks]:
    """The `known` faces in their order, each blend made one face, and then the other faces."""
    faces = list(known)
    for at, face in enumerate(known):
        sides = _sides(pixels, face) if face.width_px >= SMALLEST_PX else []
        if not sides:
            continue
        own, other = sorted(sides, key=lambda side: _gap(face, side))
        if all(_gap(each, other) > SAME_FACE for each in faces if each is not face):
            faces[at] = own if _gap(face, own) > MIN_EYE_GAP / 3 else face
            faces.append(other)
    return faces


def _sides(pixels: Pixels, face: Landmarks) -> list[Landmarks]:
    """The two faces, or none if it is one."""
    size, reach = VIEW_WIDTHS * FACE_PX, round(PAST_MIDDLE * FACE_PX)
    view = Square(face.centre_px, VIEW_WIDTHS * face.width_px, face.roll_rad)
    patch, hunches = crop(pixels, view, size), []
    halves = patch.copy(), patch
    halves[0][:, size // 2 + reach :] = halves[1][:, : size // 2 - reach] = cv2.mean(patch)[:3]
    for half in halves:
        hunches += detect(half, Square((size / 2, size / 2), size), NEAR, MIN_HUNCH)[:1]
    places_px = [hunch.square.centre_px[0] for hunch in hunches]
    if len(hunches) < 2 or places_px[1] - places_px[0] < MIN_DETECTOR_GAP * FACE_PX:
        return []
    to_picture = np.zeros((3, 4))
    to_picture[:2, [0, 1, 3]], to_picture[2, 2] = view.to_picture(size), view.side_px / size
    sides = []
    for half, hunch in zip(halves, hunches, strict=True):
        side = landmarks_in_square(half, hunch.framing)
        if side.score < MIN_LANDMARKS:
            return []
        sides.append(Landmarks(cv2.transform(side.points_px[None], to_picture)[0], side.score))
    return sides if _gap(*sides) > MIN_EYE_GAP else []


def _gap(first: Landmarks, second: Landmarks) -> float:
    eyes_px = (each.points_px[_EYES, :2].mean(axis=0) for each in (first, second))
    return math.dist(*eyes_px) / first.width_px
