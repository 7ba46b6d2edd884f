"""Find what each pixel around a face shows (Nirkin et al. 2017, section 3.2)."""

import math
import os
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.errors import ModelError
from facegraft.media.files import PathLike
from facegraft.model.landmarks import LEFT_EYE, OUTER_LIPS, RIGHT_EYE, Landmarks, loop
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception import weights
from facegraft.perception.crops import Square, crop, square_around
from facegraft.perception.onnx_session import open_session

MODEL_VARIABLE = "FACEGRAFT_SEGMENTER"
INPUT_NAME, OUTPUT_NAME = "rgb_and_outline", "probabilities"

QUICK_SIZE, FINE_SIZE = 160, 192
FINE_FROM_SIDE_PX = 256
"""A smaller head gains little from the finer look, which takes half as long again."""
HEAD_SCALE, HEAD_RISE = 1.56, 0.14
"""In lengths of the landmarks' box: room for a bald crown above and some neck below."""

_SUBPIXEL_BITS = 4
_FEATURES = [loop(opening) for opening in (LEFT_EYE, RIGHT_EYE, OUTER_LIPS)]


def segment(
    pixels: Pixels, landmarks: Landmarks, *, model: PathLike | None = None, thorough: bool = False
) -> Segmentation:
    """The probability of each `Part` over the head of one face.

    `model` is a network from `facegraft train segmenter`. The default is the file that the
    environment variable FACEGRAFT_SEGMENTER names, or else the shipped network. A `thorough`
    look is the finer one at any size, averaged with that of the mirror image.
    """
    network = _open_network(os.fspath(model or os.environ.get(MODEL_VARIABLE, "")))
    square = head_square(landmarks)
    size = FINE_SIZE if thorough or square.side_px >= FINE_FROM_SIDE_PX else QUICK_SIZE
    points_px = move_points(landmarks.points_px, square.to_crop(size))
    stacked = network_input(crop(pixels, square, size), points_px)
    probabilities = network.run(None, {INPUT_NAME: stacked[None]})[0][0]
    if thorough:
        mirrored = network.run(None, {INPUT_NAME: cv2.flip(stacked, 1)[None]})[0][0]
        probabilities = (probabilities + mirrored[:, ::-1]) / 2
    return Segmentation(probabilities, square.to_crop(len(probabilities)))


def head_square(landmarks: Landmarks) -> Square:
    """The upright square that the network sees."""
    face = square_around(landmarks, 1.0)
    (x, y), rise_px = face.centre_px, HEAD_RISE * face.side_px
    centre_px = x + rise_px * math.sin(face.roll_rad), y - rise_px * math.cos(face.roll_rad)
    return Square(centre_px, HEAD_SCALE * face.side_px, face.roll_rad)


def move_points(points_px: Floats, affine: Floats) -> Floats:
    """(n, 2) float32: the first two columns of `points_px` under a (2, 3) map."""
    return np.asarray(points_px[:, :2] @ affine[:, :2].T + affine[:, 2], np.float32)


def network_input(rgb: Pixels, points_px: Floats) -> Pixels:
    """(size, size, 4) uint8: a crop, and a drawing of the (478, 2) landmarks within it.

    The drawing tells whose face is meant, and where the jaw runs when the light hides it.
    """
    points = (points_px * (1 << _SUBPIXEL_BITS)).astype(np.int32)
    outline = np.zeros(rgb.shape[:2], np.uint8)
    cv2.fillConvexPoly(outline, cv2.convexHull(points), 160, shift=_SUBPIXEL_BITS)
    cv2.fillPoly(outline, [points[ring] for ring in _FEATURES], 255, shift=_SUBPIXEL_BITS)
    stacked = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    stacked[..., 3] = outline
    return stacked


@cache
def _open_network(model: str) -> Any:
    path = Path(model) if model else weights.path_of(weights.SEGMENTER)
    network = open_session(path)
    names = [node.name for node in (*network.get_inputs(), *network.get_outputs())]
    if names != [INPUT_NAME, OUTPUT_NAME] or network.get_outputs()[0].shape[-1] != len(Part):
        raise ModelError(f"{path}: is not a segmenter; make one with `facegraft train segmenter`")
    return network
