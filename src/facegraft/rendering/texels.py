"""Sample and relight a batch of one texture's pixels, for use inside kernels.

A batch is one flat array with a lane of `LANE` values for each quantity. Since the lanes lie a
constant distance apart, and fetching has a loop of its own, the arithmetic compiles to vectors.
"""

import numpy as np

from facegraft.arrays import Floats, Indices, Scalar
from facegraft.kernels import inlined, kernel
from facegraft.model.appearance import PEDESTAL

LANE = 336
# Where the lanes of floats start. The caller fills U to SLOPE, and reads WEIGHT to BLUE.
U, V, WEIGHT, RED, GREEN, BLUE, SLOPE, CELL_U, CELL_V, FLOAT_COUNT = range(0, 10 * LANE, LANE)
# Those of unsigned integers: a texel and the three after it, and a cell of the confidence.
TEXEL, RIGHT, BELOW, ACROSS, CELL, INTEGER_COUNT = range(0, 6 * LANE, LANE)


@kernel
def shade(
    count: int, lanes: Floats, whole: Indices, image: Indices, confidence: Floats, settings: Floats
) -> None:
    """Turn places and factors on the tone into colours, and weigh them by their confidence.

    `image` holds red, green and blue in each uint32, and beyond it its edge is repeated. `settings`
    is the affine map onto `confidence`, and then the share of hue that is kept.
    """
    _locate(count, lanes, whole, image.shape, confidence.shape, settings)
    texels, cells = image.ravel(), confidence.ravel()
    (right, below), (one, next_row) = _strides(image), _strides(confidence)
    for i in range(count):
        at, cell = whole[TEXEL + i], whole[CELL + i]
        whole[TEXEL + i], whole[RIGHT + i] = texels[at], texels[at + right]
        whole[BELOW + i], whole[ACROSS + i] = texels[at + below], texels[at + below + right]
        upper = _between(cells[cell], cells[cell + one], lanes[CELL_U + i])
        lower = _between(cells[cell + next_row], cells[cell + next_row + one], lanes[CELL_U + i])
        lanes[WEIGHT + i] *= _between(upper, lower, lanes[CELL_V + i])
    chroma = settings[6]
    for i in range(count):
        corners = whole[TEXEL + i], whole[RIGHT + i], whole[BELOW + i], whole[ACROSS + i]
        u, v = lanes[U + i], lanes[V + i]
        lanes[RED + i], lanes[GREEN + i], lanes[BLUE + i] = _relit(
            _level(corners, 0, u, v) * lanes[RED + i],
            _level(corners, 8, u, v) * lanes[GREEN + i],
            _level(corners, 16, u, v) * lanes[BLUE + i],
            lanes[SLOPE + i],
            chroma,
        )


@kernel
def _locate(
    count: int,
    lanes: Floats,
    whole: Indices,
    size: tuple[int, ...],
    grid: tuple[int, ...],
    to_cells: Floats,
) -> None:
    """Split each place into an index and what is left over. Beyond the grid, the weight is 0."""
    a, b, c, d, e, f = to_cells[0], to_cells[1], to_cells[2], to_cells[3], to_cells[4], to_cells[5]
    height, width = np.float32(size[0]), np.float32(size[1])
    rows, columns = np.float32(grid[0]), np.float32(grid[1])
    zero, one = np.float32(0), np.float32(1)
    for i in range(count):
        u, v = lanes[U + i], lanes[V + i]
        x, y = a * u + b * v + c, d * u + e * v + f
        inside = (x >= zero) & (x < columns - one) & (y >= zero) & (y < rows - one)
        lanes[WEIGHT + i] *= np.float32(inside)
        (left, lanes[U + i]), (top, lanes[V + i]) = _split(u, width), _split(v, height)
        whole[TEXEL + i] = top * np.int32(size[1]) + left
        (left, lanes[CELL_U + i]), (top, lanes[CELL_V + i]) = _split(x, columns), _split(y, rows)
        whole[CELL + i] = top * np.int32(grid[1]) + left


@inlined
def _strides(plane: Floats) -> tuple[np.uint32, np.uint32]:
    """To the next column and the next row, or 0 where there is none."""
    return np.uint32(plane.shape[1] > 1), np.uint32(plane.shape[1] * (len(plane) > 1))


@inlined
def _split(place: Scalar, length: Scalar) -> tuple[np.int32, Scalar]:
    zero, one = np.float32(0), np.float32(1)
    start = np.int32(max(min(place, length - np.float32(2)), zero))
    return start, min(max(place - np.float32(start), zero), one)


@inlined
def _between(start: Scalar, end: Scalar, share: Scalar) -> Scalar:
    return start + share * (end - start)


@inlined
def _level(corners: tuple[np.uint32, ...], shift: int, across: Scalar, down: Scalar) -> Scalar:
    upper = _between(_byte(corners[0], shift), _byte(corners[1], shift), across)
    lower = _between(_byte(corners[2], shift), _byte(corners[3], shift), across)
    return _between(upper, lower, down) + np.float32(PEDESTAL)


@inlined
def _byte(texel: np.uint32, shift: int) -> Scalar:
    return np.float32(np.uint8(texel >> np.uint32(shift)))


@inlined
def _relit(
    red: Scalar, green: Scalar, blue: Scalar, slope: Scalar, chroma: Scalar
) -> tuple[Scalar, Scalar, Scalar]:
    """From shares of the old tone to shares of the new one.

    What is brighter than the tone is mostly a highlight, which a paler skin must not multiply.
    """
    one: Scalar = np.float32(1)
    luma = np.float32(0.3) * red + np.float32(0.59) * green + np.float32(0.11) * blue
    excess = max(luma - one, np.float32(0))
    chroma *= one + (min(slope, one) - one) * min(np.float32(4) * excess, one)
    level = luma - excess + slope * excess - chroma * luma
    return level + chroma * red, level + chroma * green, level + chroma * blue
