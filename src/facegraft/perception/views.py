"""Where the detectors look: squares that cover a picture at every scale and roll."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from facegraft.perception import scout
from facegraft.perception.crops import Square
from facegraft.perception.detector import FAR, NEAR, Detector

QUARTER_TURNS = (0.0, math.pi / 2, -math.pi / 2, math.pi)
HALF_TURNS = (0.0, math.pi)
"""Enough for a hunch: the detector notices a small face that lies on its side."""
SMALLEST_SHARE = 19 / 128
"""The narrowest face that the near detector finds reliably, as a share of its view."""
MAX_TILE_ZOOM = 2.35
"""Three tiles a side. Faces too small for those are left to the scout."""
OVERLAP = 0.3
"""Of a tile's side: enough for the largest face that is left to the tiles."""
SCOUT_OVERLAP = 3
"""In widths of the smallest face of an octave."""
CLOSE_UP_ZOOM = 2.2
MARGIN = 1.4
"""A detector is trusted to miss no face that is this many times wider than its smallest."""


@dataclass(frozen=True)
class View:
    square: Square
    detector: Detector | None
    """None is the scout."""
    overlooked_px: float
    """The width of the largest face that the views before this one are likely to have missed."""


def views(height: int, width: int, smallest_px: float, *, any_roll: bool) -> Iterator[View]:
    """From coarse to fine, and at each scale upright first."""
    centre_px, longer_px = ((width - 1) / 2, (height - 1) / 2), max(height, width)
    yield View(Square(centre_px, longer_px), NEAR, math.inf)
    overlooked_px = MARGIN * SMALLEST_SHARE * longer_px
    yield View(Square(centre_px, longer_px), FAR, overlooked_px)
    for roll_rad in QUARTER_TURNS if any_roll else (0.0,):
        if roll_rad:
            yield View(Square(centre_px, longer_px, roll_rad), NEAR, overlooked_px)
        yield View(Square(centre_px, CLOSE_UP_ZOOM * longer_px, roll_rad), NEAR, overlooked_px)

    # Tile for tile the far detector covers more, but for the time spent it misses more faces.
    span = longer_px * SMALLEST_SHARE / smallest_px
    if span <= 1:
        return
    side_px = longer_px / min(span, MAX_TILE_ZOOM)
    tiles = [(x, y) for y in _centres(height, side_px) for x in _centres(width, side_px)]
    for roll_rad in HALF_TURNS if any_roll else (0.0,):
        for tile_px in tiles:
            yield View(Square(tile_px, side_px, roll_rad), NEAR, overlooked_px)
    if span > MAX_TILE_ZOOM:
        yield from _scouted(height, width, smallest_px, MARGIN * SMALLEST_SHARE * side_px)


def _scouted(height: int, width: int, smallest_px: float, largest_px: float) -> Iterator[View]:
    for octave in reversed(range(math.ceil(math.log2(largest_px / smallest_px)))):
        face_px = smallest_px * 2**octave
        side_px = scout.INPUT_SIZE * face_px / scout.SMALLEST_PX
        overlap_px = SCOUT_OVERLAP * face_px
        rows, columns = (
            np.arange(0, max(length - overlap_px, 1), side_px - overlap_px) + (side_px - 1) / 2
            for length in (height, width)
        )
        for y, x in product(rows.tolist(), columns.tolist()):
            yield View(Square((x, y), side_px), None, min(2 * MARGIN * face_px, largest_px))


def _centres(length_px: int, side_px: float) -> list[float]:
    """Of evenly spread tiles along one axis."""
    gaps = math.ceil((length_px - side_px) / (side_px * (1 - OVERLAP)))
    if gaps < 1:
        return [(length_px - 1) / 2]
    return [(side_px - 1) / 2 + (length_px - side_px) * i / gaps for i in range(gaps + 1)]
