"""Between a frame's planes and RGB, so that a pixel which is not edited does not change."""

from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import kernel

Planes = tuple[Pixels, ...]
"""Luma and the two chroma planes, which may be smaller; or green, blue and red. Then any alpha."""

GBR, BT709, UNSPECIFIED, BT601 = 0, 1, 2, 6
# The shares of red and blue in luma, by the matrix's number in ITU-T H.273.
_LUMA_SHARES = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
    10: (0.2627, 0.0593),
}


@dataclass(frozen=True)
class Coding:
    """How the numbers in the planes stand for colours."""

    bits: int
    matrix: int
    full_range: bool

    def to_rgb(self, planes: Planes) -> Pixels:
        """(height, width, 3): uint8 from 8 bits, and uint16 over its whole range from more."""
        luma, blue, red = planes[:3]
        pixels = np.empty((*luma.shape, 3), luma.dtype)
        white = np.float32(np.iinfo(luma.dtype).max)
        rows = pixels.reshape(len(luma), -1)
        _to_rgb(luma, blue, red, *_chroma_steps(planes), self._matrix(inverse=True), white, rows)
        return pixels

    def write_changes(self, before: Pixels, after: Pixels, planes: Planes) -> None:
        """Bring `planes`, which gave the RGB `before`, to show `after`."""
        rows_before, rows_after = (each.reshape(len(each), -1) for each in (before, after))
        matrix, top = self._matrix(), 2**self.bits - 1
        (luma, blue, red), steps = planes[:3], _chroma_steps(planes)
        _write_changes(rows_before, rows_after, matrix, top, luma, blue, red, *steps)

    def _matrix(self, *, inverse: bool = False) -> Floats:
        """(3, 4), affine, from RGB to the planes."""
        red, blue = _LUMA_SHARES.get(self.matrix, _LUMA_SHARES[BT709])
        luma = np.array([red, 1 - red - blue, blue])
        rows = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
        step, white = 2 ** (self.bits - 8), 255 if self.bits == 8 else 65535
        spans = (
            np.full(3, 2**self.bits - 1) if self.full_range else step * np.array([219, 224, 224])
        )
        matrix = np.eye(4)
        matrix[:3, :3] = np.array(rows) * spans[:, None] / white
        matrix[:3, 3] = 0 if self.full_range else 16 * step, 128 * step, 128 * step
        if self.matrix == GBR:
            matrix[:3] = np.eye(4)[[1, 2, 0]] * (2**self.bits - 1) / white
        return (np.linalg.inv(matrix) if inverse else matrix)[:3].astype(np.float32)


def _chroma_steps(planes: Planes) -> tuple[int, int]:
    """How many pixels share a sample of chroma, across and down."""
    down, across = (
        next(step for step in (1, 2, 4) if -(-whole // step) == part)
        for whole, part in zip(planes[0].shape, planes[1].shape, strict=True)
    )
    return across, down


@kernel
def _to_rgb(
    luma: Pixels,
    blue: Pixels,
    red: Pixels,
    across: int,
    down: int,
    matrix: Floats,
    white: np.float32,
    rows: Pixels,
) -> None:
    height, width = luma.shape
    zero, half = np.float32(0), np.float32(0.5)
    to_red, to_green, to_blue = matrix[0, 0], matrix[1, 0], matrix[2, 0]
    tints = np.empty((3, width + across), np.float32)
    levels = np.empty(width, np.float32)
    for y in range(height):
        if y % down == 0:
            blues, reds = blue[y // down], red[y // down]
            for channel in range(3):
                _, by_blue, by_red, offset = matrix[channel]
                tint = tints[channel]
                for x in range(len(blues)):
                    value = by_blue * np.float32(blues[x]) + offset + half
                    levels[x] = value + by_red * np.float32(reds[x])
                if across == 2:  # The usual case, which a fixed stride lets the compiler vectorise.
                    for x in range(len(blues)):
                        tint[2 * x] = tint[2 * x + 1] = levels[x]
                else:
                    for x in range(len(blues)):
                        for copy in range(across):
                            tint[across * x + copy] = levels[x]
        for x in range(width):
            levels[x] = np.float32(luma[y, x])
        # Over contiguous rows alone, so that it is vectorised.
        row, first, second, third = rows[y], tints[0], tints[1], tints[2]
        for x in range(width):
            row[3 * x] = np.int32(min(max(to_red * levels[x] + first[x], zero), white))
            row[3 * x + 1] = np.int32(min(max(to_green * levels[x] + second[x], zero), white))
            row[3 * x + 2] = np.int32(min(max(to_blue * levels[x] + third[x], zero), white))


@kernel
def _write_changes(
    before: Pixels,
    after: Pixels,
    matrix: Floats,
    top: int,
    luma: Pixels,
    blue: Pixels,
    red: Pixels,
    across: int,
    down: int,
) -> None:
    height, width = luma.shape
    run = 32
    for upper in range(0, height, down):
        lower = min(upper + down, height)
        if not _differ(before[upper:lower].ravel(), after[upper:lower].ravel()):
            continue
        for start in range(0, width, run):
            stop, differs = min(start + run, width), False
            for y in range(upper, lower):
                differs |= _differ(before[y, 3 * start : 3 * stop], after[y, 3 * start : 3 * stop])
            for left in range(start, stop if differs else start, across):
                changed, count, sum_r, sum_g, sum_b = False, 0, 0.0, 0.0, 0.0
                for y in range(upper, lower):
                    for x in range(left, min(left + across, width)):
                        at = 3 * x
                        r, g, b = after[y, at], after[y, at + 1], after[y, at + 2]
                        count, sum_r, sum_g, sum_b = count + 1, sum_r + r, sum_g + g, sum_b + b
                        if r != before[y, at] or g != before[y, at + 1] or b != before[y, at + 2]:
                            luma[y, x], changed = _level(matrix, 0, r, g, b, top), True
                if changed:
                    mean_r, mean_g, mean_b = sum_r / count, sum_g / count, sum_b / count
                    place = upper // down, left // across
                    blue[place] = _level(matrix, 1, mean_r, mean_g, mean_b, top)
                    red[place] = _level(matrix, 2, mean_r, mean_g, mean_b, top)


@kernel
def _differ(first: Pixels, second: Pixels) -> bool:
    different = False
    for index in range(len(first)):
        different |= first[index] != second[index]
    return different


@kernel
def _level(matrix: Floats, plane: int, r: float, g: float, b: float, top: int) -> int:
    value = matrix[plane, 0] * r + matrix[plane, 1] * g + matrix[plane, 2] * b + matrix[plane, 3]
    return min(max(int(value + 0.5), 0), top)
