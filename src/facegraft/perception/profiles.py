"""The landmark network cannot follow a full profile, and may then settle on its cheek or its ear.

It gives a good score even there. The detector still finds the real nose, which tells.
"""

import math

from facegraft.arrays import Pixels
from facegraft.model.landmarks import NOSE_TIP, Landmarks
from facegraft.perception.confirmation import MIN_LANDMARKS
from facegraft.perception.crops import square_around
from facegraft.perception.detector import NEAR, Detection, detect

# In face widths. On the London Set, landmarks that sit well have their nose within 0.15 of the
# detector's, and those on the cheek or the ear have it 0.5 or more away.
MAX_NOSE_GAP, FAR_NOSE_GAP = 0.3, 0.5
SAME_HEAD = 0.6
PROFILE_EYE_GAP = 0.18
"""Between the detector's eyes. It is 0.45 from the front, and 0.3 at 45 degrees."""
VIEW_SCALE, MIN_SCORE = 2.6, 0.3
BEYOND_DOUBT = 0.985
"""No landmarks that had strayed scored as much, and most clear faces do."""


def has_strayed(pixels: Pixels, face: Landmarks) -> bool:
    """Whether the landmarks lie beside the features of a profile, or are a mere guess at them."""
    seen = face.score < BEYOND_DOUBT and _detection(pixels, face)
    if not seen:
        return False
    gap = _nose_gap(seen, face)
    signs = gap > MAX_NOSE_GAP, face.score < MIN_LANDMARKS, _is_profile(seen, face)
    return gap > FAR_NOSE_GAP or sum(signs) >= 2


def face_beside(pixels: Pixels, face: Landmarks) -> Detection | None:
    """The detector's face, if it is a profile or is not where the landmarks are."""
    seen = _detection(pixels, face)
    is_off = seen and (_nose_gap(seen, face) > MAX_NOSE_GAP or _is_profile(seen, face))
    return seen if is_off else None


def _detection(pixels: Pixels, face: Landmarks) -> Detection | None:
    near = (
        each
        for each in detect(pixels, square_around(face, VIEW_SCALE), NEAR, MIN_SCORE)
        if math.dist(each.square.centre_px, face.centre_px) < SAME_HEAD * face.width_px
    )
    return next(near, None)


def _nose_gap(seen: Detection, face: Landmarks) -> float:
    return math.dist(seen.nose_px, face.points_px[NOSE_TIP, :2].tolist()) / face.width_px


def _is_profile(seen: Detection, face: Landmarks) -> bool:
    return seen.eye_gap_px < PROFILE_EYE_GAP * face.width_px
