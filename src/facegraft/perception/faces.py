"""Finding the faces of a picture. `pixels` is always (height, width, 3) RGB, uint8 or uint16."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media.reading import load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.confirmation import SURE_LANDMARKS, Verdict, confirm, hunch_from
from facegraft.perception.crops import Square
from facegraft.perception.detector import Detection, detect
from facegraft.perception.scout import scout
from facegraft.perception.touching import with_touching
from facegraft.perception.views import View, views

MAX_FACES = 1000
HALF_PROMINENCE_OFFSET = 0.3
"""A face this far from the centre, in picture sides, counts as one of half its width."""
BOX_SLACK = 1.2
"""A face is seldom wider than this many sides of its detection."""
SAME_PLACE = 0.45
"""In widths of the larger face. Faces cheek to cheek are about one apart."""
MIN_TIP = 0.45
"""Of the scout. Lower finds hardly any more faces, and each false tip costs a look."""


@dataclass(frozen=True)
class _Effort:
    """Lower scores find more faces, and more things that are not faces."""

    min_hunch: float
    min_face: float
    """Of the detectors' evidence and the landmarks' score together."""
    min_box: float
    """Of the detectors' evidence alone."""
    tip_bonus: float
    size_ratio: float


_NORMAL = _Effort(min_hunch=0.45, min_face=2.4, min_box=1.5, tip_bonus=0.15, size_ratio=1.0)
_THOROUGH = _Effort(min_hunch=0.4, min_face=2.2, min_box=1.35, tip_bonus=0.5, size_ratio=0.5)


@dataclass(frozen=True)
class Search:
    """All that a search found, from left to right."""

    faces: list[Landmarks]
    boxes: list[Square]
    """Probable faces that have no landmarks, such as full profiles: from brows to chin."""


def find_main_face(pixels: Pixels) -> Landmarks | None:
    """The most prominent face. The search ends once no face that it has yet to find could be."""
    height, width = pixels.shape[:2]
    findings = _Findings(pixels, _NORMAL)
    main, best_px = None, 0.0
    for view in views(height, width, smallest_face_px(height, width), any_roll=True):
        # A doubtful face has to be twice as prominent to cut the search short.
        to_beat_px = best_px if main and main.score >= SURE_LANDMARKS else best_px / 2
        if view.overlooked_px < to_beat_px:
            break
        if view.overlooked_px * _best_centrality(view.square, height, width) < to_beat_px:
            continue
        for hunch in findings.hunches(view):
            box = hunch.square
            if BOX_SLACK * box.side_px * _centrality(box.centre_px, height, width) < best_px:
                continue
            face = findings.follow(hunch)
            if face and prominence_px(face, height, width) > best_px:
                main, best_px = face, prominence_px(face, height, width)
    return main


def find_faces(pixels: Pixels, *, thorough: bool = False) -> list[Landmarks]:
    """Every face, from left to right, and then any that the search took for part of one of those.

    `pixels` is any array that `load_picture` takes. Stored face numbers depend on this order.
    """
    pixels = load_picture(pixels).pixels
    return with_touching(pixels, search_faces(pixels, thorough=thorough).faces)


def search_faces(
    pixels: Pixels,
    *,
    thorough: bool = False,
    smallest_px: float | None = None,
    any_roll: bool = True,
) -> Search:
    """The full search. `thorough` goes to half the size and accepts weaker evidence.

    Time goes as the picture's area over `smallest_px` squared, and is halved without
    `any_roll`, when faces past about 60 degrees of roll are found only by chance.
    """
    height, width = pixels.shape[:2]
    effort = _THOROUGH if thorough else _NORMAL
    smallest_px = smallest_px or effort.size_ratio * smallest_face_px(height, width)
    findings = _Findings(pixels, effort)
    for view in views(height, width, smallest_px, any_roll=any_roll):
        for hunch in findings.hunches(view):
            findings.follow(hunch)
    return findings.result()


def smallest_face_px(height: int, width: int) -> float:
    """How far down the default search goes: 20 px, rising to 40 px for large photos."""
    # Past 50 megapixels it rises again, which bounds the time.
    return max(min(max(height, width) / 60, 40), 20, math.sqrt(height * width) / 177)


def prominence_px(face: Landmarks, height: int, width: int) -> float:
    """The face's width, less the farther it is from the centre. The main face has the most."""
    return face.width_px * _centrality(face.centre_px, height, width)


def _centrality(centre_px: tuple[float, float], height: int, width: int) -> float:
    offset = math.hypot(centre_px[0] / width - 0.5, centre_px[1] / height - 0.5)
    return 1 / (1 + (offset / HALF_PROMINENCE_OFFSET) ** 2)


def _best_centrality(tile: Square, height: int, width: int) -> float:
    (x, y), reach_px = tile.centre_px, tile.side_px / 2
    nearest_px = (
        min(max(width / 2, x - reach_px), x + reach_px),
        min(max(height / 2, y - reach_px), y + reach_px),
    )
    return _centrality(nearest_px, height, width)


class _Findings:
    """The faces so far. Each is seen from many views, and examined once."""

    def __init__(self, pixels: Pixels, effort: _Effort) -> None:
        self._pixels, self._effort = pixels, effort
        self._faces: list[Landmarks] = []
        self._places = np.empty((3, 0))
        self._doubts: list[Verdict] = []

    def hunches(self, view: View) -> Iterator[Detection]:
        pixels, min_score = self._pixels, self._effort.min_hunch
        if view.detector:
            yield from detect(pixels, view.square, view.detector, min_score)
            return
        for tip in scout(pixels, view.square, MIN_TIP):
            if not self._is_known(tip.square.centre_px, tip.square.side_px) and (
                hunch := hunch_from(pixels, tip, min_score)
            ):
                yield hunch

    def follow(self, hunch: Detection) -> Landmarks | None:
        """The face that the hunch leads to, if it is a new one."""
        if self._is_known(hunch.square.centre_px, hunch.square.side_px):
            return None
        verdict = confirm(self._pixels, hunch, self._effort.tip_bonus)
        if verdict is None:
            return None
        face = verdict.face
        if face is None or verdict.evidence + face.score < self._effort.min_face:
            if verdict.evidence >= self._effort.min_box:
                self._doubts.append(verdict)
            return None
        if self._is_known(face.centre_px, face.width_px):
            return None
        self._remember(face.centre_px, face.width_px)
        self._faces.append(face)
        return face

    def result(self) -> Search:
        boxes = []
        for doubt in sorted(self._doubts, key=lambda each: -each.evidence):
            if not self._is_known(doubt.place.centre_px, doubt.place.side_px):
                self._remember(doubt.place.centre_px, doubt.place.side_px)
                boxes.append(doubt.place)
        return Search(
            sorted(self._faces, key=lambda face: face.centre_px),
            sorted(boxes, key=lambda box: box.centre_px),
        )

    def _is_known(self, centre_px: tuple[float, float], width_px: float) -> bool:
        if not self._places.size:
            return False
        x, y, widths_px = self._places
        distances_px = np.hypot(x - centre_px[0], y - centre_px[1])
        return bool((distances_px < SAME_PLACE * np.maximum(widths_px, width_px)).any())

    def _remember(self, centre_px: tuple[float, float], width_px: float) -> None:
        if self._places.shape[1] == MAX_FACES:
            raise InputError(f"the picture has more than {MAX_FACES} faces; cut it into parts")
        self._places = np.hstack([self._places, [[centre_px[0]], [centre_px[1]], [width_px]]])
