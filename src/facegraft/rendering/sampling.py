"""Bilinear samples, for use inside kernels. Indices are unsigned, which Numba need not check."""

import numpy as np

from facegraft.arrays import Floats, Pixels, Scalar
from facegraft.kernels import inlined


@inlined
def colour_at(image: Pixels, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    """Beyond the image, its edge is repeated."""
    one, zero = np.float32(1), np.float32(0)
    last_x, last_y = np.float32(image.shape[1] - 1), np.float32(image.shape[0] - 1)
    x, y = min(max(x, zero), last_x), min(max(y, zero), last_y)
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = left + np.uint32(x < last_x), top + np.uint32(y < last_y)
    across, down = x - np.float32(left), y - np.float32(top)
    d = across * down
    b, c = across - d, down - d
    a = one - across - c
    return (
        a * image[top, left, 0] + b * image[top, right, 0]
        + c * image[bottom, left, 0] + d * image[bottom, right, 0],
        a * image[top, left, 1] + b * image[top, right, 1]
        + c * image[bottom, left, 1] + d * image[bottom, right, 1],
        a * image[top, left, 2] + b * image[top, right, 2]
        + c * image[bottom, left, 2] + d * image[bottom, right, 2],
    )  # fmt: skip


@inlined
def value_at(image: Floats, x: Scalar, y: Scalar) -> Scalar:
    """Beyond the image, 0."""
    if not (0 <= x < np.float32(image.shape[1] - 1) and 0 <= y < np.float32(image.shape[0] - 1)):
        return np.float32(0)
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = left + np.uint32(1), top + np.uint32(1)
    across, down = x - np.float32(left), y - np.float32(top)
    upper = image[top, left] + across * (image[top, right] - image[top, left])
    lower = image[bottom, left] + across * (image[bottom, right] - image[bottom, left])
    return upper + down * (lower - upper)
