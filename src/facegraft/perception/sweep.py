"""Every place in a picture that may be a face, for the jobs that must not miss one.

YuNet sees the picture at every half octave of size, mirrored every other time, and even its faint
answers count. A face shows in view after view, while a fist or a fold seldom does.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.colour import to_uint8
from facegraft.perception.crops import Square, crop, white
from facegraft.perception.spots import Spot
from facegraft.perception.yunet import distinct, find_boxes, overlaps

HALF_OCTAVE = math.sqrt(2)
# Up to these areas a picture is also seen enlarged, and at its own size. They bound the time.
ENLARGED_UP_TO_PX, QUICKLY_ENLARGED_UP_TO_PX, WHOLE_UP_TO_PX = 4e6, 0.2e6, 50e6
SMALLEST_VIEW_PX = 32
MIN_ANSWER, MIN_CANDIDATE = 0.03, 0.16
VOTES = 3
"""A place scores the mean of its best so many views."""
SAME_PLACE = 0.35
"""The share of their union in which two views' boxes of one face overlap."""
CONVERGED = 0.5
"""The same share, for two candidates that the votes have drawn to one face."""
PAIRED_AT_ONCE = 256
# The score that a face needs, by its side. A large cover in the wrong place spoils more, and a
# large face has more to show for itself. Less is asked in the company of clear faces of its size.
SIDES_PX = (24, 48, 96, 384)
NEEDED_IN_COMPANY, NEEDED_ALONE = (0.21, 0.32, 0.48, 0.6), (0.33, 0.43, 0.52, 0.6)
CLEAR, COMPANY, LIKE_OCTAVES = 0.6, 3, 1.3
NEEDED_ROLLED = 0.6
HEAD_OFFSET = 1.7
"""A doubtful place within this offset of a much larger face is its ear, its hair or its neck."""
# A glance takes whole octaves only. What it notices is then seen in all views, in a crop.
MIN_GLANCE = 0.45
CROP_PX, CROPPED_FACE_PX = 160, 52


def sweep(pixels: Pixels, *, quick: bool = False) -> list[Spot]:
    """The faces, and the places that were turned down, the strongest first."""
    picture = _well_exposed(pixels)
    area_px = picture.shape[0] * picture.shape[1]
    enlarge = area_px <= (QUICKLY_ENLARGED_UP_TO_PX if quick else ENLARGED_UP_TO_PX)
    spots = _voted(picture, 0, enlarge=enlarge)
    half = _resized(picture, 0.5)
    glances = [each for turns in (1, 2, 3) for each in _glance(half, picture, turns)]
    rolled: list[Spot] = []
    for glance in sorted(glances, key=lambda each: -each.strength):
        if not _is_outdone(glance, spots + rolled):
            rolled += _confirmed(picture, glance)
    # YuNet half believes in a face that is the wrong way up, so the better roll is the true one.
    spots = _distinct(spots + rolled)
    clear = [_turns(spot) for spot in spots if spot.strength >= CLEAR]
    # A picture that lies on its side has its small faces that way up too.
    if upright := max(range(4), key=clear.count):
        others = [spot for spot in spots if _turns(spot) != upright]
        spots = _distinct(others + _voted(picture, upright, enlarge=enlarge))
    return _weighed(spots, upright)


def clear_faces(pixels: Pixels, is_wanted: Callable[[Spot], bool]) -> list[Spot]:
    """A quick search for upright faces, at other sizes than those of `sweep`."""
    picture = _well_exposed(pixels)
    glances = _distinct(_glance(_resized(picture, 0.6), picture, 0))
    spots = [spot for each in filter(is_wanted, glances) for spot in _confirmed(picture, each)]
    return [spot for spot in spots if spot.strength >= CLEAR and is_wanted(spot)]


def _well_exposed(pixels: Pixels) -> Pixels:
    picture = to_uint8(pixels)
    level = white(picture)
    return picture if level == 255 else cv2.convertScaleAbs(picture, alpha=255 / level)


def _resized(picture: Pixels, scale: float) -> Pixels:
    size = math.ceil(scale * picture.shape[1]), math.ceil(scale * picture.shape[0])
    return picture if scale == 1 else cv2.resize(picture, size)


def _octaves(view: Pixels) -> Iterator[Pixels]:
    yield view
    while max(view.shape[:2]) >= 2 * SMALLEST_VIEW_PX and min(view.shape[:2]) >= SMALLEST_VIEW_PX:
        yield (view := _resized(view, 0.5))


def _boxes(view: Pixels, picture: Pixels, min_score: float, *, mirror: bool = False) -> Floats:
    """One box for each face in a view, in the pixels of the picture that it shows."""
    boxes = find_boxes(cv2.flip(view, 1) if mirror else view, min_score)
    boxes = boxes[distinct(boxes)]
    if mirror:
        boxes[:, 0] = view.shape[1] - 1 - boxes[:, 0]
    zoom = np.divide(picture.shape[1::-1], view.shape[1::-1])
    return np.column_stack([(boxes[:, :2] + 0.5) * zoom - 0.5, boxes[:, 2:4] * zoom, boxes[:, 4]])


def _turned(picture: Pixels, turns: int) -> Pixels:
    """So that a face that is rolled by so many quarter turns stands upright."""
    codes = cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE
    return cv2.rotate(picture, codes[turns - 1]) if turns else picture


def _spots(boxes: Floats, shape: tuple[int, ...], seen: Square) -> list[Spot]:
    """From boxes in an array of that shape, whose width is the side of `seen`."""
    zoom = seen.side_px / shape[1]
    frame = Spot(seen.centre_px, (zoom, zoom), seen.roll_rad)
    return [
        Spot(
            frame.point(x - (shape[1] - 1) / 2, y - (shape[0] - 1) / 2),
            (zoom * width, zoom * height),
            seen.roll_rad,
            score,
        )
        for x, y, width, height, score in boxes.tolist()
    ]


def _whole(picture: Pixels, turns: int) -> Square:
    height, width = picture.shape[:2]
    side_px = height if turns % 2 else width
    return Square(((width - 1) / 2, (height - 1) / 2), side_px, turns * math.pi / 2)


def _glance(small: Pixels, picture: Pixels, turns: int) -> list[Spot]:
    small = _turned(small, turns)
    boxes = np.concatenate([_boxes(view, small, MIN_GLANCE) for view in _octaves(small)])
    return _spots(boxes[distinct(boxes)], small.shape, _whole(picture, turns))


def _voted(picture: Pixels, turns: int, *, enlarge: bool) -> list[Spot]:
    turned = _turned(picture, turns)
    return _spots(_votes(turned, enlarge=enlarge), turned.shape, _whole(picture, turns))


def _confirmed(picture: Pixels, glance: Spot) -> list[Spot]:
    seen = replace(glance.square, side_px=glance.side_px * CROP_PX / CROPPED_FACE_PX)
    patch = crop(picture, seen, CROP_PX, black_border=True)
    return list(filter(glance.is_at, _spots(_votes(patch, enlarge=False), patch.shape, seen)))[:1]


def _votes(picture: Pixels, *, enlarge: bool) -> Floats:
    """(n, 5) boxes, each with the mean of its best scores, at the mean of its places."""
    between = HALF_OCTAVE if enlarge else 1 / HALF_OCTAVE
    whole = 1.0 if picture.shape[0] * picture.shape[1] <= WHOLE_UP_TO_PX else 0.5
    views = [
        _boxes(view, picture, MIN_ANSWER, mirror=scale == between)
        for scale in (whole, between)
        for view in _octaves(_resized(picture, scale))
    ]
    answers = np.concatenate(views)
    candidates = answers[answers[:, 4] > MIN_CANDIDATE]
    candidates = candidates[distinct(candidates)]
    # For each view and candidate: the view's best box there, or zeros.
    votes = np.zeros((max(len(views), VOTES), len(candidates), 5))
    for view, chosen in zip(views, votes, strict=False):
        for start in range(0, len(candidates) if len(view) else 0, PAIRED_AT_ONCE):
            rows = slice(start, start + PAIRED_AT_ONCE)
            same = overlaps(candidates[rows], view) > SAME_PLACE
            chosen[rows] = view[same.argmax(axis=1)] * same.any(axis=1, keepdims=True)
    weights = np.square(votes[..., 4:])
    places = (weights * votes[..., :4]).sum(axis=0) / weights.sum(axis=0)
    boxes = np.column_stack([places, np.sort(votes[..., 4], axis=0)[-VOTES:].mean(axis=0)])
    return boxes[distinct(boxes, CONVERGED)]


def _turns(spot: Spot) -> int:
    return round(spot.roll_rad / (math.pi / 2)) % 4


def _distinct(spots: list[Spot]) -> list[Spot]:
    """Without those that a stronger one at another roll accounts for."""
    sure = [spot for spot in spots if spot.strength > NEEDED_ROLLED]
    rivals = {turns: [each for each in sure if _turns(each) != turns] for turns in range(4)}
    return [spot for spot in spots if not _is_outdone(spot, rivals[_turns(spot)])]


def _is_outdone(spot: Spot, rivals: list[Spot]) -> bool:
    return any(each.strength > spot.strength and each.is_at(spot) for each in rivals)


def _weighed(spots: list[Spot], upright: int) -> list[Spot]:
    """From scores to strengths."""
    clear = [spot for spot in spots if spot.strength >= CLEAR]
    clear_octaves, octaves = np.log2([spot.side_px for spot in clear]), np.log2(SIDES_PX)
    weighed = []
    for spot in spots:
        octave = math.log2(spot.side_px)
        company = min(int((np.abs(clear_octaves - octave) < LIKE_OCTAVES).sum()) / COMPANY, 1)
        ends = (np.interp(octave, octaves, each) for each in (NEEDED_ALONE, NEEDED_IN_COMPANY))
        needed = float(np.interp(company, (0, 1), list(ends)))
        if _turns(spot) != upright:
            needed = max(NEEDED_ROLLED, needed + 0.1)
        if spot.strength >= needed and any(_is_part_of(spot, face) for face in clear):
            needed = max(needed, CLEAR + 0.1)
        weighed.append(replace(spot, strength=float(spot.strength / needed)))
    return sorted(weighed, key=lambda spot: -spot.strength)


def _is_part_of(spot: Spot, face: Spot) -> bool:
    """Whether the place is likely that face again, a piece of its head, or the body about it."""
    if face.side_px > 1.6 * spot.side_px:
        return face.offset(spot.centre_px) < HEAD_OFFSET
    return spot.strength < face.strength and spot.reaches(face.centre_px)
