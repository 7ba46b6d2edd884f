"""Where a face can be seen, on a grid of its own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.segmentation import Part, Segmentation

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels, as in a slice."""


@dataclass(frozen=True, eq=False)
class Mask:
    """`values` is (height, width) float32 from 0 to 1, and everything beyond it is 0.

    `from_picture` is the (2, 3) affine map from the picture's pixels to its own.
    """

    values: Floats
    from_picture: Floats

    @classmethod
    def of_parts(cls, segmentation: Segmentation, parts: Iterable[Part]) -> Mask:
        chosen = np.zeros(len(Part), np.float32)
        chosen[list(parts)] = 1
        probabilities = segmentation.probabilities
        values = (probabilities.reshape(-1, len(Part)) @ chosen).reshape(probabilities.shape[:2])
        return cls(values, segmentation.crop_from_picture)

    @classmethod
    def everywhere(cls) -> Mask:
        return cls(np.ones((3, 3), np.float32), np.array([[0.0, 0, 1], [0, 0, 1]]))

    def at(self, points_px: Floats) -> Floats:
        """The values at (n, 2 or more) points of the picture."""
        return sample(self.values, self.from_picture, points_px)

    def over(self, box: Box) -> Floats:
        """The values at every pixel of a box of the picture."""
        left, top, right, bottom = box
        return cv2.warpAffine(
            self.values,
            self.from_picture @ [[1, 0, left], [0, 1, top], [0, 0, 1]],
            (right - left, bottom - top),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )

    def on_grid_of(self, other: Mask) -> Floats:
        """The values at each cell of `other`."""
        height, width = other.values.shape
        return self.moved(cv2.invertAffineTransform(other.from_picture)).over((0, 0, width, height))

    def within(self, box: Box) -> Mask:
        """The same mask for that part of the picture."""
        return self.moved(np.array([[1, 0, box[0]], [0, 1, box[1]]]))

    def moved(self, to_picture: Floats) -> Mask:
        """The same mask for another picture, whose pixels the (2, 3) map takes to this one's."""
        return Mask(self.values, self.from_picture @ np.vstack([to_picture, [0, 0, 1]]))


def sample(image: Floats, from_picture: Floats, points_px: Floats) -> Floats:
    """Bilinear values of `image` at points of a picture, and 0 beyond it."""
    points = np.ascontiguousarray(points_px[None, :, :2], np.float32)
    return np.asarray(resample(image, cv2.transform(points, from_picture))[0])


def resample(
    image: Floats, places: Floats, border: int = cv2.BORDER_CONSTANT, how: int = cv2.INTER_LINEAR
) -> Floats:
    """The values of `image` at (height, width, 2) places in it."""
    no_second_map: Any = None
    return cv2.remap(image, places, no_second_map, how, borderMode=border)


def ramp(values: Floats, zero: float, one: float) -> Floats:
    """0 at `zero` and 1 at `one`, and level beyond them."""
    return np.asarray(np.clip((values - zero) / (one - zero), 0, 1), np.float32)


def hull(points_px: Floats, shape: tuple[int, ...]) -> Floats:
    """(height, width) float32: 1 within the points' convex hull, and 0 beyond it."""
    corners = cv2.convexHull(np.rint(points_px[:, :2]).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros(shape[:2], np.float32), corners, (1,))


def scale_of(affine: Floats) -> float:
    """The factor by which a (2, 3) similarity multiplies lengths."""
    return float(np.hypot(*affine[0, :2]))


def box_around(points_px: Floats, margin_px: float, picture_shape: tuple[int, ...]) -> Box:
    """The points' bounds with a margin, within the picture and never empty."""
    x, y = points_px[:, 0], points_px[:, 1]
    height, width = picture_shape[:2]
    left = min(max(int(x.min() - margin_px), 0), width - 1)
    top = min(max(int(y.min() - margin_px), 0), height - 1)
    right = max(min(int(x.max() + margin_px) + 2, width), left + 1)
    return left, top, right, max(min(int(y.max() + margin_px) + 2, height), top + 1)


def within(box: Box, outer: Box = (0, 0, 0, 0)) -> tuple[slice, slice]:
    """The slices that cut `box` out of an array which covers `outer`."""
    left, top, right, bottom = box
    return slice(top - outer[1], bottom - outer[1]), slice(left - outer[0], right - outer[0])
