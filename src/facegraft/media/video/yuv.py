"""Between 4:2:0 planes and RGB, in such a way that a pixel which is not edited does not change."""

from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import kernel

Planes = tuple[Pixels, Pixels, Pixels]
"""Luma, and the two chroma planes at half its size."""

BT709, UNSPECIFIED, BT601 = 1, 2, 6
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
        """(height, width, 3): uint8 from 8 bits, and uint16 over its whole range from 10."""
        luma, blue, red = planes
        pixels = np.empty((*luma.shape, 3), luma.dtype)
        white = np.float32(np.iinfo(luma.dtype).max)
        rows = pixels.reshape(len(luma), -1)
        _to_rgb(luma, blue, red, self._matrix(inverse=True), white, rows)
        return pixels

    def write_changes(self, before: Pixels, after: Pixels, planes: Planes) -> None:
        """Bring `planes`, which gave the RGB `before`, to show `after`."""
        rows_before, rows_after = (each.reshape(len(each), -1) for each in (before, after))
        _write_changes(rows_before, rows_after, self._matrix(), 2**self.bits - 1, *planes)

    def _matrix(self, *, inverse: bool = False) -> Floats:
        """(3, 4), affine, from RGB to the planes."""
        red, blue = _LUMA_SHARES.get(self.matrix, _LUMA_SHARES[BT709])
        luma = np.array([red, 1 - red - blue, blue])
        rows = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
        step = 2 ** (self.bits - 8)
        spans = (
            np.full(3, 2**self.bits - 1) if self.full_range else step * np.array([219, 224, 224])
        )
        matrix = np.eye(4)
        matrix[:3, :3] = np.array(rows) * spans[:, None] / (255 if self.bits == 8 else 65535)
        matrix[:3, 3] = 0 if self.full_range else 16 * step, 128 * step, 128 * step
        return (np.linalg.inv(matrix) if inverse else matrix)[:3].astype(np.float32)


@kernel
def _to_rgb(
    luma: Pixels, blue: Pixels, red: Pixels, matrix: Floats, white: np.float32, rows: Pixels
) -> None:
    height, width = luma.shape
    gain, zero, half = matrix[0, 0], np.float32(0), np.float32(0.5)
    tints = np.empty((3, width + 1), np.float32)
    levels = np.empty(width, np.float32)
    for y in range(height):
        if y % 2 == 0:
            for channel in range(3):
                _, by_blue, by_red, offset = matrix[channel]
                tint = tints[channel]
                for x in range((width + 1) // 2):
                    value = by_blue * np.float32(blue[y // 2, x]) + offset + half
                    tint[2 * x] = tint[2 * x + 1] = value + by_red * np.float32(red[y // 2, x])
        for x in range(width):
            levels[x] = gain * np.float32(luma[y, x])
        # Over contiguous rows alone, so that it is vectorised.
        row, first, second, third = rows[y], tints[0], tints[1], tints[2]
        for x in range(width):
            row[3 * x] = np.int32(min(max(levels[x] + first[x], zero), white))
            row[3 * x + 1] = np.int32(min(max(levels[x] + second[x], zero), white))
            row[3 * x + 2] = np.int32(min(max(levels[x] + third[x], zero), white))


@kernel
def _write_changes(
    before: Pixels, after: Pixels, matrix: Floats, top: int, luma: Pixels, blue: Pixels, red: Pixels
) -> None:
    height, width = luma.shape
    run = 32
    for upper in range(0, height, 2):
        lower = min(upper + 1, height - 1)
        for start in range(0, width, run):
            stop = min(start + run, width)
            if not (
                _differ(before[upper, 3 * start : 3 * stop], after[upper, 3 * start : 3 * stop])
                or _differ(before[lower, 3 * start : 3 * stop], after[lower, 3 * start : 3 * stop])
            ):
                continue
            for left in range(start, stop, 2):
                changed, sum_r, sum_g, sum_b = False, 0.0, 0.0, 0.0
                for y in (upper, lower):
                    for x in (left, min(left + 1, width - 1)):
                        at = 3 * x
                        r, g, b = after[y, at], after[y, at + 1], after[y, at + 2]
                        sum_r, sum_g, sum_b = sum_r + r, sum_g + g, sum_b + b
                        if r != before[y, at] or g != before[y, at + 1] or b != before[y, at + 2]:
                            luma[y, x], changed = _level(matrix, 0, r, g, b, top), True
                if changed:
                    mean_r, mean_g, mean_b = sum_r / 4, sum_g / 4, sum_b / 4
                    blue[upper // 2, left // 2] = _level(matrix, 1, mean_r, mean_g, mean_b, top)
                    red[upper // 2, left // 2] = _level(matrix, 2, mean_r, mean_g, mean_b, top)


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
