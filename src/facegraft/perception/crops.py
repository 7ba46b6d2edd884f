"""The square crop that every network looks through."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.landmarks import Landmarks

MAX_BILINEAR_STEP = 1.5
"""Bilinear sampling starts to skip detail past this many picture pixels a crop pixel."""
BRIGHTEST_TO_WHITE = 1.3
DIMMEST_WHITE = 16


@dataclass(frozen=True)
class Square:
    """A square of a picture, turned clockwise by `roll_rad` about its centre."""

    centre_px: tuple[float, float]
    side_px: float
    roll_rad: float = 0.0

    def to_picture(self, size: int) -> Floats:
        """The (2, 3) affine map from the pixels of a `size` crop to those of the picture."""
        step = self.side_px / size
        cos, sin = step * math.cos(self.roll_rad), step * math.sin(self.roll_rad)
        x, y = self.centre_px
        middle = (size - 1) / 2
        return np.array(
            [[cos, -sin, x - middle * (cos - sin)], [sin, cos, y - middle * (sin + cos)]]
        )

    def to_crop(self, size: int) -> Floats:
        """The inverse of `to_picture`."""
        return cv2.invertAffineTransform(self.to_picture(size))

    def holds(self, centre_px: tuple[float, float], width_px: float) -> bool:
        """Whether a face of this centre and width is the one in the square, not a neighbour."""
        near = math.dist(self.centre_px, centre_px) < 0.5 * max(self.side_px, width_px)
        return near and 0.4 < width_px / self.side_px < 2


def upright_box(points_px: Floats, roll_rad: float) -> tuple[tuple[float, float], float, float]:
    """Centre, width and height of the tightest box about (n, 2+) points that has this roll."""
    cos, sin = math.cos(roll_rad), math.sin(roll_rad)
    turned = np.array([[cos, sin], [-sin, cos]], np.float32) @ points_px[:, :2].T
    (left, top), (right, bottom) = turned.min(axis=1).tolist(), turned.max(axis=1).tolist()
    x, y = (left + right) / 2, (top + bottom) / 2
    return (cos * x - sin * y, sin * x + cos * y), right - left, bottom - top


def square_around(landmarks: Landmarks, scale: float = 1.5) -> Square:
    """The square in which the eyes are level, `scale` times the face's longer side."""
    roll_rad = landmarks.roll_rad
    centre_px, width_px, height_px = upright_box(landmarks.points_px, roll_rad)
    return Square(centre_px, scale * max(width_px, height_px), roll_rad)


def crop(
    pixels: Pixels, square: Square, size: int, *, samples: int = 4, black_border: bool = False
) -> Pixels:
    """(size, size, channels) uint8, averaged down without aliasing.

    The cost has a ceiling however large the square is: a crop pixel is the mean of at most
    `samples` by `samples` blocks of four picture pixels. Beyond the picture its edge is repeated,
    or it is black.
    """
    part, matrix = _reduce(pixels, square, size, samples)
    patch = cv2.warpAffine(
        part,
        matrix,
        (size, size),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_CONSTANT if black_border else cv2.BORDER_REPLICATE,
    )
    return patch if patch.dtype == np.uint8 else cv2.convertScaleAbs(patch, alpha=1 / 257)


def white(patch: Pixels) -> float:
    """The level that a network should take for white, so that a dim crop looks well exposed."""
    return min(max(BRIGHTEST_TO_WHITE * int(patch.max()), DIMMEST_WHITE), 255)


def _reduce(pixels: Pixels, square: Square, size: int, samples: int) -> tuple[Pixels, Floats]:
    """The part of the picture under the square at about the crop's scale, and the map into it."""
    halvings = math.ceil(math.log2(max(square.side_px / size / MAX_BILINEAR_STEP, 1)))
    factor = 2**halvings
    turn = abs(math.cos(square.roll_rad)) + abs(math.sin(square.roll_rad))
    reach_px = square.side_px / 2 * turn + factor
    left, right = _span(square.centre_px[0], reach_px, pixels.shape[1], factor)
    top, bottom = _span(square.centre_px[1], reach_px, pixels.shape[0], factor)
    part = pixels[top:bottom, left:right]
    width, height = max((right - left) // factor, 1), max((bottom - top) // factor, 1)
    if factor > samples:
        halvings = samples.bit_length() - 1
        part = cv2.resize(part, (width << halvings, height << halvings))
    # OpenCV's area filter is many times faster at exactly one half than at any other ratio.
    for remaining in reversed(range(halvings)):
        part = cv2.resize(
            part, (width << remaining, height << remaining), interpolation=cv2.INTER_AREA
        )
    matrix = square.to_picture(size)
    matrix[:, 2] -= (left + (factor - 1) / 2, top + (factor - 1) / 2)
    return part, matrix / factor


def _span(centre: float, reach: float, length: int, multiple: int) -> tuple[int, int]:
    """A range of pixels within the picture, a whole number of `multiple`s long where it can be."""
    start = max(min(math.floor(centre - reach), length - multiple), 0)
    count = max(math.ceil((centre + reach - start) / multiple), 1)
    return start, min(start + max(min(count, (length - start) // multiple), 1) * multiple, length)
