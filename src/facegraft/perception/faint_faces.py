"""Large faces that show only in part: cut by the picture's edge, behind a head, or in profile.

They fall short of what even a thorough search asks, yet half a face at this size identifies. About
one in three of these finds is no face, which costs a needless cover.
"""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.perception.confirmation import MIN_LANDMARKS, best_at
from facegraft.perception.crops import Square, square_around
from facegraft.perception.detector import FAR, NEAR, Detection, detect
from facegraft.perception.faces import Search
from facegraft.perception.hidden_face import visible_share
from facegraft.perception.landmarker import landmarks_in_square
from facegraft.perception.views import views

SMALLEST_SHARE = 1 / 8
"""Of the picture's longer side. Among smaller things, too many look faintly like a face."""
MIN_HUNCH = 0.3
# Of the hunch's score, those of two close looks, and half the share that the segmenter takes for
# face. More is asked for each halving from a quarter of the picture.
MIN_EVIDENCE, SMALLNESS_PENALTY = 1.45, 0.8
SAME_PLACE = 0.55
MIRROR_HEIGHT_PX = 576
# Anything looks a little like a face once it is symmetric.
MIN_MIRRORED_HUNCH, MIN_MIRRORED_LOOK = 0.55, 0.75


def with_faint_faces(pixels: Pixels, search: Search) -> Search:
    """The search, with a box for each upright face that shows only in part."""
    known = [square_around(face, 1.0) for face in search.faces] + search.boxes
    faint = _faint(pixels, known)
    halves = [each for each in _halved(pixels) if not any(_is_at(each, o) for o in known + faint)]
    return Search(search.faces, search.boxes + faint + halves)


def _halved(pixels: Pixels) -> Iterator[Square]:
    """A face that the left or the right edge cuts in half is whole beside its mirror image."""
    height, width = pixels.shape[:2]
    scale = min(MIRROR_HEIGHT_PX / height, 1)
    reach = min(max(height // 2, 1), width)
    for edge_px, strip in ((0, pixels[:, :reach][:, ::-1]), (width - 1, pixels[:, -reach:])):
        size = max(round(reach * scale), 1), max(round(height * scale), 1)
        half = cv2.resize(strip, size, interpolation=cv2.INTER_AREA)
        whole = np.hstack([half, half[:, ::-1]])
        view = Square((size[0] - 0.5, size[1] / 2), size[1])
        for hunch in detect(whole, view, FAR, MIN_MIRRORED_HUNCH):
            (x, y), side_px = hunch.square.centre_px, hunch.square.side_px
            if abs(x - size[0]) > side_px / 4:
                continue
            near = best_at(whole, hunch.square, NEAR, turns=(0.0,), min_score=MIN_MIRRORED_LOOK)
            if near and landmarks_in_square(whole, near.framing).score >= MIN_LANDMARKS:
                yield Square((edge_px, y / scale), side_px / scale)


def _faint(pixels: Pixels, known: Sequence[Square]) -> list[Square]:
    seen, found = list(known), []
    for hunch in sorted(_hunches(pixels), key=lambda each: -each.score):
        place = hunch.square
        is_upright = math.cos(place.roll_rad) > 0.5
        if not is_upright or place.side_px < SMALLEST_SHARE * max(pixels.shape[:2]):
            continue
        if any(_is_at(place, other) for other in seen):
            continue
        seen.append(place)
        near, far = (best_at(pixels, place, d, turns=(0.0,), min_score=0.1) for d in (NEAR, FAR))
        if near and far:
            halvings = max(math.log2(max(pixels.shape[:2]) / (4 * place.side_px)), 0)
            evidence = hunch.score + near.score + far.score - SMALLNESS_PENALTY * halvings
            evidence += visible_share(pixels, landmarks_in_square(pixels, near.framing)) / 2
            if evidence >= MIN_EVIDENCE:
                found.append(near.square)
    return found


def _hunches(pixels: Pixels) -> Iterator[Detection]:
    height, width = pixels.shape[:2]
    side_px = max(height, width)
    for view in views(height, width, 0.65 * SMALLEST_SHARE * side_px, any_roll=False):
        assert view.detector
        yield from detect(pixels, view.square, view.detector, MIN_HUNCH)
    # The detectors miss at the edge of their input what they see in its middle.
    yield from detect(pixels, Square((width / 2, height / 2), 1.5 * side_px), FAR, MIN_HUNCH)
    for x in (0.12 * width, 0.88 * width):
        yield from detect(pixels, Square((x, height / 2), side_px), NEAR, MIN_HUNCH)


def _is_at(place: Square, other: Square) -> bool:
    reach_px = SAME_PLACE * max(place.side_px, other.side_px)
    return math.dist(place.centre_px, other.centre_px) < reach_px
