"""Where small faces may be, from a network of our own that only says where to look.

It sees faces at any roll and at two thirds of the size that a detector needs, and it takes a large
tile in one pass. Each place that it then glimpses, it looks at again by itself.
"""

import math
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.perception import weights
from facegraft.perception.crops import Square, crop
from facegraft.perception.detector import Detection
from facegraft.perception.onnx_session import open_session

INPUT_SIZE = 512
SMALLEST_PX = 12
"""In its input it answers for faces from this width to twice as much."""
STRIDE = 4
MIN_GLIMPSE = 0.3
"""Lower loses fewer faces in the first pass, and leaves more clutter to the second."""
SECOND_SIZE, SECOND_FACE_PX = 48, 19
_SECOND_CELLS = range(5, 7)
_SIDE_MULTIPLE = 8


def scout(pixels: Pixels, tile: Square, min_score: float) -> list[Detection]:
    """Likely places in an upright tile that starts within the picture, the likeliest first."""
    (step, _, left), (_, _, top) = tile.to_picture(INPUT_SIZE).tolist()
    rows, columns = (
        _SIDE_MULTIPLE * math.ceil(max(length - start, 1) / step / _SIDE_MULTIPLE)
        for length, start in zip(pixels.shape, (top, left), strict=False)
    )
    answers = _answers(crop(pixels, tile, INPUT_SIZE, samples=2)[:rows, :columns])
    scores = answers[..., 0]
    peaks = np.argwhere(scores >= np.maximum(cv2.dilate(scores, np.ones((3, 3))), MIN_GLIMPSE))
    glimpses = (_tip(answers, row, column, tile, INPUT_SIZE) for row, column in peaks.tolist())
    tips = (_look_again(pixels, glimpse) for glimpse in glimpses)
    return sorted((tip for tip in tips if tip.score >= min_score), key=lambda tip: -tip.score)


def _look_again(pixels: Pixels, glimpse: Detection) -> Detection:
    """Upright and at its best size, a face stands out better from clutter."""
    square = replace(glimpse.square, side_px=glimpse.square.side_px * SECOND_SIZE / SECOND_FACE_PX)
    answers = _answers(crop(pixels, square, SECOND_SIZE))
    row, column = max(product(_SECOND_CELLS, repeat=2), key=lambda cell: answers[*cell, 0])
    return _tip(answers, row, column, square, SECOND_SIZE)


def _answers(patch: Pixels) -> Floats:
    """For each cell: a score, the octaves above `SMALLEST_PX`, and the roll's cosine and sine."""
    network = _load()
    answers: Floats = network.run(None, {network.get_inputs()[0].name: patch[None]})[0][0]
    answers[..., 0] = 0.5 + 0.5 * np.tanh(answers[..., 0] / 2)
    return answers


def _tip(answers: Floats, row: int, column: int, seen: Square, size: int) -> Detection:
    score, octaves, cos, sin = answers[row, column].tolist()
    x, y = seen.to_picture(size) @ [STRIDE * (column + 0.5) - 0.5, STRIDE * (row + 0.5) - 0.5, 1]
    side_px = seen.side_px / size * SMALLEST_PX * 2**octaves
    return Detection(Square((x, y), side_px, seen.roll_rad + math.atan2(sin, cos)), score)


@cache
def _load() -> Any:
    return open_session(weights.path_of(weights.SCOUT))
