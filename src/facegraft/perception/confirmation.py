"""From a detector's hunch to a face, or to nothing.

Each network half believes in a face that is upside down, and now and then in a fist or a headlamp,
but they are seldom fooled together. So unless the first two are sure, both detectors look again,
closely, and the evidence of all three is added up.
"""

import math
from dataclasses import dataclass, replace

from facegraft.arrays import Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import Square
from facegraft.perception.detector import FAR, NEAR, Detection, Detector, detect
from facegraft.perception.landmarker import landmarks_in_square
from facegraft.perception.views import QUARTER_TURNS

SURE_LANDMARKS = 0.95
SURE_HUNCH = 0.85
"""A face that is the wrong way up can reach either score, but hardly ever both."""
FAIR_HUNCH = 0.7
MIN_LANDMARKS = 0.7
"""Below this score the mesh sits loosely, as on a full profile, and a box says more."""
CLOSE_LOOK_PX = 36
"""The size of a face in its input at which either detector is at its best."""
MIN_CLOSE_SCORE = 0.5
UPRIGHT_BONUS = 0.2
"""Most faces are upright, and things that resemble one lie any way."""
SURE_TIP = 0.95
"""The scout's score from which a place is not given up for one look that fails."""
GOOD_TIP = 0.85
"""The scout's score from which it counts as evidence."""
SMALLNESS_PENALTY = 0.08
"""For each halving from a quarter of the picture: the smaller, the more places to err in."""


@dataclass(frozen=True)
class Verdict:
    place: Square
    evidence: float
    """About the sum of the two detectors' scores; infinite for a face beyond doubt."""
    face: Landmarks | None


def hunch_from(pixels: Pixels, tip: Detection, min_score: float) -> Detection | None:
    """What the detector sees where the scout points. Of a sure tip, only the roll may be wrong."""
    hunch = best_at(pixels, tip.square, NEAR, turns=(0.0,), min_score=min_score)
    if hunch is None and tip.score >= SURE_TIP:
        hunch = best_at(pixels, tip.square, NEAR, turns=QUARTER_TURNS[1:], min_score=min_score)
    return hunch and replace(hunch, scout_score=tip.score)


def confirm(pixels: Pixels, hunch: Detection, tip_bonus: float) -> Verdict | None:
    """Examine a hunch. None if there is plainly nothing. The scout adds at most `tip_bonus`."""
    first = seated_landmarks(pixels, hunch) if hunch.score >= FAIR_HUNCH else None
    if first and first.score >= SURE_LANDMARKS and _is_sure(pixels, hunch):
        return Verdict(hunch.square, math.inf, first)
    near = look_closely(pixels, hunch.square)
    if near is None:
        return None
    place = near.square
    far = best_at(pixels, place, FAR, turns=(0.0,), min_score=0.2)
    if far is None and hunch.scout_score < SURE_TIP:
        return None
    evidence = near.score + (far.score if far else 0) + (hunch.score - FAIR_HUNCH) / 2
    evidence += UPRIGHT_BONUS * _is_near_roll(place.roll_rad, 0)
    evidence += tip_bonus * max(hunch.scout_score - GOOD_TIP, 0) / (1 - GOOD_TIP)
    halvings = math.log2(max(pixels.shape) / (4 * place.side_px))
    evidence -= SMALLNESS_PENALTY * min(max(halvings, 0), 3)
    faces = [
        face
        for face in (first, seated_landmarks(pixels, near))
        if face and _is_near_roll(face.roll_rad, place.roll_rad)
    ]
    return Verdict(place, evidence, max(faces, key=lambda face: face.score, default=None))


def look_closely(pixels: Pixels, place: Square) -> Detection | None:
    """The surest detection of a face at about this place and size, at any roll."""
    return best_at(pixels, place, NEAR, turns=QUARTER_TURNS, min_score=MIN_CLOSE_SCORE)


def _is_sure(pixels: Pixels, hunch: Detection) -> bool:
    """One close look settles most hunches that were weak only for the face's size or place."""
    if hunch.score >= SURE_HUNCH:
        return True
    return best_at(pixels, hunch.square, NEAR, turns=(0.0,), min_score=SURE_HUNCH) is not None


def best_at(
    pixels: Pixels, place: Square, detector: Detector, *, turns: tuple[float, ...], min_score: float
) -> Detection | None:
    side_px = place.side_px * detector.input_size / CLOSE_LOOK_PX
    detections = [
        each
        for turn in turns
        for each in detect(
            pixels, Square(place.centre_px, side_px, place.roll_rad + turn), detector, min_score
        )
        if place.holds(each.square.centre_px, each.square.side_px)
    ]
    return max(detections, key=lambda each: each.score, default=None)


def seated_landmarks(pixels: Pixels, detection: Detection) -> Landmarks | None:
    """None if they are unsure, or have left the detection's square."""
    face = landmarks_in_square(pixels, detection.framing)
    if face.score >= MIN_LANDMARKS and detection.square.holds(face.centre_px, face.width_px):
        return face
    return None


def _is_near_roll(first_rad: float, second_rad: float) -> bool:
    return math.cos(first_rad - second_rad) > math.cos(math.pi / 4)
