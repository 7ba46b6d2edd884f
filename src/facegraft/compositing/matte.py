"""Soft masks at full resolution, whose edges follow the picture.

The network's coarse probabilities go through a fast guided filter (He and Sun 2015): within each
small window the matte is fitted as a linear function of colour, on a coarse grid, and that function
is applied to every pixel.
"""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import kernel
from facegraft.model.mask import Box, Mask
from facegraft.model.segmentation import Part, Segmentation

CELLS_ACROSS_CROP = 96
"""The grid on which the filter is fitted. Its windows are three cells wide."""
COLOUR_VARIANCE_FLOOR = 0.03**2
"""Colour changes much weaker than this, in a range of 1, do not move an edge."""
STEEPNESS = 2.5
"""Sends doubt that is merely faint to exactly 0 or 1, and narrows the edge."""


def soft_matte(
    pixels: Pixels,
    segmentation: Segmentation,
    parts: Iterable[Part],
    box: Box,
    *,
    level: float = 0.5,
) -> Floats:
    """How much of each pixel of `box` shows one of `parts`: (height, width) float32 from 0 to 1.

    `box` is left, top, right and bottom within the picture, as in a slice. The matte is one half
    where the probability is `level`, between 0.2 and 0.8: a higher one keeps clear of occluders.
    Beyond the segmentation's crop everything is `Part.OTHER`.
    """
    left, top, right, bottom = box
    guide = np.ascontiguousarray(pixels[top:bottom, left:right])
    if guide.size == 0:
        return np.zeros(guide.shape[:2], np.float32)
    to_crop = segmentation.crop_from_picture
    side_px = len(segmentation.probabilities) / math.hypot(to_crop[0, 0], to_crop[0, 1])
    cell_px = max(round(side_px / CELLS_ACROSS_CROP), 1)
    unit = np.float32(1 / np.iinfo(guide.dtype).max)
    colours = _average_cells(guide, cell_px, unit)

    parts = list(parts)
    middle = (cell_px - 1) / 2
    from_cells = np.array([[cell_px, 0, left + middle], [0, cell_px, top + middle], [0, 0, 1]])
    probability = cv2.warpAffine(
        Mask.of_parts(segmentation, parts).values,
        to_crop @ from_cells,
        colours.shape[1::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderValue=float(Part.OTHER in parts),
    )
    lines = cv2.blur(_fit_lines(colours, probability), (3, 3))
    return _apply_lines(guide, lines, cell_px, unit, np.float32(level))


def crop_box(segmentation: Segmentation, picture_shape: tuple[int, ...]) -> Box:
    """The part of the picture that the segmentation covers."""
    height, width = segmentation.probabilities.shape[:2]
    corners = np.array([[-1, -1, 1], [width, -1, 1], [-1, height, 1], [width, height, 1]])
    corners_px = corners @ cv2.invertAffineTransform(segmentation.crop_from_picture).T
    ends = np.array([np.floor(corners_px.min(axis=0)), np.ceil(corners_px.max(axis=0))])
    left, top, right, bottom = ends.clip(0, picture_shape[1::-1]).astype(int).ravel().tolist()
    return left, top, right, bottom


@kernel
def _average_cells(guide: Pixels, cell_px: int, unit: np.float32) -> Floats:
    height, width = guide.shape[:2]
    colours = np.empty((-(-height // cell_px), -(-width // cell_px), 3), np.float32)
    stride = max(cell_px // 3, 1)
    for row in range(colours.shape[0]):
        for column in range(colours.shape[1]):
            red = green = blue = count = 0
            for y in range(row * cell_px, min((row + 1) * cell_px, height), stride):
                for x in range(column * cell_px, min((column + 1) * cell_px, width), stride):
                    red += int(guide[y, x, 0])
                    green += int(guide[y, x, 1])
                    blue += int(guide[y, x, 2])
                    count += 1
            scale = unit / count
            colours[row, column, 0] = red * scale
            colours[row, column, 1] = green * scale
            colours[row, column, 2] = blue * scale
    return colours


@kernel
def _fit_lines(colours: Floats, probability: Floats) -> Floats:
    """(rows, columns, 4): the ridge regression of probability on red, green, blue and 1."""
    rows, columns = probability.shape
    lines = np.zeros((rows, columns, 4), np.float32)
    for row in range(rows):
        above, below = max(row - 1, 0), min(row + 1, rows - 1)
        for column in range(columns):
            before, after = max(column - 1, 0), min(column + 1, columns - 1)
            here = probability[row, column]
            change = abs(probability[above, column] - here) + abs(probability[row, before] - here)
            change += abs(probability[below, column] - here) + abs(probability[row, after] - here)
            if change < 0.04:
                lines[row, column, 3] = here
                continue
            r = g = b = p = rr = rg = rb = gg = gb = bb = rp = gp = bp = 0.0
            for y in (above, row, below):
                for x in (before, column, after):
                    red, green, blue = colours[y, x, 0], colours[y, x, 1], colours[y, x, 2]
                    value = probability[y, x]
                    r, g, b, p = r + red, g + green, b + blue, p + value
                    rr, rg, rb = rr + red * red, rg + red * green, rb + red * blue
                    gg, gb, bb = gg + green * green, gb + green * blue, bb + blue * blue
                    rp, gp, bp = rp + red * value, gp + green * value, bp + blue * value
            r, g, b, p = r / 9, g / 9, b / 9, p / 9
            rr = rr / 9 - r * r + COLOUR_VARIANCE_FLOOR
            gg = gg / 9 - g * g + COLOUR_VARIANCE_FLOOR
            bb = bb / 9 - b * b + COLOUR_VARIANCE_FLOOR
            rg, rb, gb = rg / 9 - r * g, rb / 9 - r * b, gb / 9 - g * b
            rp, gp, bp = rp / 9 - r * p, gp / 9 - g * p, bp / 9 - b * p
            # The covariance's inverse, by cofactors.
            irr, irg, irb = gg * bb - gb * gb, gb * rb - rg * bb, rg * gb - gg * rb
            igg, igb, ibb = rr * bb - rb * rb, rg * rb - rr * gb, rr * gg - rg * rg
            scale = 1 / (rr * irr + rg * irg + rb * irb)
            per_red = (irr * rp + irg * gp + irb * bp) * scale
            per_green = (irg * rp + igg * gp + igb * bp) * scale
            per_blue = (irb * rp + igb * gp + ibb * bp) * scale
            lines[row, column, 0], lines[row, column, 1] = per_red, per_green
            lines[row, column, 2] = per_blue
            lines[row, column, 3] = p - per_red * r - per_green * g - per_blue * b
    return lines


@kernel
def _apply_lines(
    guide: Pixels, lines: Floats, cell_px: int, unit: np.float32, level: np.float32
) -> Floats:
    height, width = guide.shape[:2]
    rows, columns = lines.shape[:2]
    matte = np.empty((height, width), np.float32)
    one, half, steepness = np.float32(1), np.float32(0.5), np.float32(STEEPNESS)
    # Two rows of cells, spread to full width, so that the loop over pixels is one of vectors.
    upper, lower = np.empty((4, width), np.float32), np.empty((4, width), np.float32)
    _spread(lines[0], cell_px, columns, lower)
    spread_row = -1
    for y in range(height):
        position = min(max((y + 0.5) / cell_px - 0.5, 0.0), rows - 1.0)
        if int(position) > spread_row:
            spread_row += 1
            upper, lower = lower, upper
            _spread(lines[min(spread_row + 1, rows - 1)], cell_px, columns, lower)
        down = np.float32(position - spread_row)
        up, colour, out = one - down, guide[y].ravel(), matte[y]
        for x in range(width):
            value = (up * upper[0, x] + down * lower[0, x]) * np.float32(colour[3 * x])
            value += (up * upper[1, x] + down * lower[1, x]) * np.float32(colour[3 * x + 1])
            value += (up * upper[2, x] + down * lower[2, x]) * np.float32(colour[3 * x + 2])
            value = value * unit + up * upper[3, x] + down * lower[3, x]
            out[x] = min(max((value - level) * steepness + half, np.float32(0)), one)
    return matte


@kernel
def _spread(cells: Floats, cell_px: int, columns: int, out: Floats) -> None:
    step = 1 / cell_px
    for x in range(out.shape[1]):
        position = max((x + 0.5) * step - 0.5, 0.0)
        before = int(position)
        after, share = min(before + 1, columns - 1), np.float32(position - before)
        for term in range(4):
            out[term, x] = cells[before, term] + share * (cells[after, term] - cells[before, term])
