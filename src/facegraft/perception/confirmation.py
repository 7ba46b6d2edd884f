"""From a detector's hunch to a face, or to nothing.

Both kinds of network half believe in a face that is upside down, and now and then in a knot of
wood. So unless the landmark network is sure, the place is looked at again, closely and each way up.
"""

import math

from facegraft.arrays import Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import Square
from facegraft.perception.detector import NEAR, Detection, detect
from facegraft.perception.landmarker import MIN_SCORE, landmarks_in_square
from facegraft.perception.views import QUARTER_TURNS

SURE = 0.95
"""Of the landmark network's score. Faces the wrong way up stay below it."""
CLOSE_LOOK_SCALE = 3.5
MIN_CLOSE_SCORE = 0.4


def confirm(pixels: Pixels, hunch: Detection) -> tuple[Landmarks | None, Detection | None]:
    """The face's landmarks if they hold, and the surest detection from close by if there is one."""
    face = _landmarks(pixels, hunch)
    if face and face.score >= SURE:
        return face, Detection(hunch.square, max(hunch.score, face.score))
    close = look_closely(pixels, hunch.square)
    if close is None:
        return None, None
    candidates = [
        each
        for each in (face, _landmarks(pixels, close))
        if each and math.cos(each.roll_rad - close.square.roll_rad) > 0.5
    ]
    return max(candidates, key=lambda each: each.score, default=None), close


def look_closely(pixels: Pixels, place: Square) -> Detection | None:
    """The surest detection of a face at about this place and size, at any roll."""
    detections = [
        each
        for turn in QUARTER_TURNS
        for each in detect(
            pixels,
            Square(place.centre_px, CLOSE_LOOK_SCALE * place.side_px, place.roll_rad + turn),
            NEAR,
            MIN_CLOSE_SCORE,
        )
        if _is_at(place, each.square.centre_px, each.square.side_px)
    ]
    return max(detections, key=lambda each: each.score, default=None)


def _landmarks(pixels: Pixels, detection: Detection) -> Landmarks | None:
    face = landmarks_in_square(pixels, detection.framing)
    if face.score >= MIN_SCORE and _is_at(detection.square, face.centre_px, face.width_px):
        return face
    return None


def _is_at(place: Square, centre_px: tuple[float, float], width_px: float) -> bool:
    near = math.dist(place.centre_px, centre_px) < 0.5 * max(place.side_px, width_px)
    return near and 0.4 < width_px / place.side_px < 2
