"""Colour a rasterised face from several textures in one pass.

Each texture is divided by the tone that it was lit to, and the result multiplied by the new tone.
Coats are laid front to back: a later one shows only as far as the earlier ones leave room.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.kernels import kernel
from facegraft.model.appearance import PEDESTAL
from facegraft.model.mask import Mask
from facegraft.rendering.rasteriser import Fragments, corner_weights

OPAQUE = 0.995


@dataclass(frozen=True, eq=False)
class Coat:
    """The arrays of floats are per vertex."""

    pixels: Pixels
    confidence: Mask
    coords_px: Floats
    weight: Floats
    tone: Floats
    """(vertices, 3): the level of `pixels`, on the pedestal, that becomes the new tone."""
    chroma: float = 1.0
    """How much of the texture's own variation in hue is kept."""
    contrast: float = 1.0
    """The factor on its variation in luma about `tone`."""


def paint(
    fragments: Fragments,
    coats: Sequence[Coat],
    tone: Floats,
    opacity: Floats,
    dtype: np.dtype[np.generic],
) -> tuple[Pixels, Pixels]:
    """Colours of `dtype`, and a uint8 alpha. `tone` (on the pedestal) and `opacity` are per vertex."""
    count = len(tone)
    attributes = np.empty((len(coats), count, 8), np.float32)
    drawn = np.empty((len(coats), len(fragments.triangles)), np.bool_)
    settings = np.empty((len(coats), 8), np.float32)
    for index, coat in enumerate(coats):
        _pack(
            np.ascontiguousarray(coat.coords_px, np.float32),
            np.asarray(coat.weight, np.float32),
            np.ascontiguousarray(coat.tone, np.float32),
            tone,
            fragments.triangles,
            attributes[index],
            drawn[index],
        )
        settings[index] = *coat.confidence.from_picture.flat, coat.chroma, coat.contrast
    size = fragments.triangle.shape
    colours, alpha = np.zeros((*size, 3), dtype), np.zeros(size, np.uint8)
    _paint(
        fragments.triangle,
        fragments.triangles,
        fragments.planes,
        tuple(_uniform(coat.pixels) for coat in coats),
        tuple(_uniform(coat.confidence.values) for coat in coats),
        attributes,
        drawn,
        settings,
        tone,
        np.asarray(opacity, np.float32),
        colours,
        alpha,
        np.float32(np.iinfo(colours.dtype).max / 255),
    )
    return colours, alpha


def _uniform(array: Pixels) -> Pixels:
    """Numba indexes a tuple only if its arrays agree in layout and in being writable."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@kernel
def _pack(
    coords: Floats,
    weight: Floats,
    old: Floats,
    new: Floats,
    triangles: Indices,
    out: Floats,
    drawn: Indices,
) -> None:
    white = np.float32(255 + PEDESTAL + 12)
    for vertex in range(len(coords)):
        out[vertex, 0], out[vertex, 1] = coords[vertex, 0], coords[vertex, 1]
        out[vertex, 2] = weight[vertex]
        for channel in range(3):
            out[vertex, 3 + channel] = np.float32(1) / old[vertex, channel]
        # Above the tone, a brighter scene compresses as a screen blend does, so nothing clips.
        was, now = min(old[vertex, 1], white - 12), min(new[vertex, 1], white - 12)
        slope = min(np.sqrt(now / was), ((white - now) / (white - was)) ** np.float32(0.75))
        out[vertex, 6] = slope * was / now
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        drawn[index] = weight[a] + weight[b] + weight[c] > 0


@kernel
def _paint(
    nearest: Indices,
    triangles: Indices,
    planes: Floats,
    images: tuple[Pixels, ...],
    confidences: tuple[Floats, ...],
    attributes: Floats,
    drawn: Indices,
    settings: Floats,
    tone: Floats,
    opacity: Floats,
    colours: Pixels,
    alpha: Pixels,
    scale: np.float32,
) -> None:
    height, width = nearest.shape
    row = np.empty((width, 4), np.float32)
    zero, half, top = np.float32(0), np.float32(0.5), np.float32(255)
    for y in range(height):
        row[:] = 0
        for coat in range(len(images)):
            _lay_coat(
                y, nearest[y], triangles, planes, images[coat], confidences[coat],
                attributes[coat], drawn[coat], settings[coat], row,
            )  # fmt: skip
        for x in range(width):
            if not row[x, 3]:
                continue
            index = np.uint32(nearest[y, x])
            a, b, c = _corners(triangles, index)
            of_a, of_b, of_c = corner_weights(planes, index, x, y)
            cover = of_a * opacity[a] + of_b * opacity[b] + of_c * opacity[c]
            alpha[y, x] = np.int32(cover * row[x, 3] * top + half)
            share = np.float32(1) / row[x, 3]
            for k in range(3):
                level = (of_a * tone[a, k] + of_b * tone[b, k] + of_c * tone[c, k]) * row[x, k]
                level = min(max(level * share - np.float32(PEDESTAL), zero), top)
                colours[y, x, k] = np.int32(level * scale + half)


@kernel
def _corners(triangles: Indices, index: int) -> tuple[int, int, int]:
    # Unsigned, so that Numba drops its checks for negative indices.
    a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
    return np.uint32(a), np.uint32(b), np.uint32(c)  # type: ignore[return-value]


@kernel
def _lay_coat(
    y: int,
    nearest: Indices,
    triangles: Indices,
    planes: Floats,
    image: Pixels,
    confidence: Floats,
    at: Floats,
    drawn: Indices,
    settings: Floats,
    row: Floats,
) -> None:
    one, zero, pedestal = np.float32(1), np.float32(0), np.float32(PEDESTAL)
    last_x, last_y = np.float32(image.shape[1] - 1), np.float32(image.shape[0] - 1)
    mask_x, mask_y = np.float32(confidence.shape[1] - 1), np.float32(confidence.shape[0] - 1)
    for x in range(len(nearest)):
        if nearest[x] < 0 or row[x, 3] > OPAQUE or not drawn[np.uint32(nearest[x])]:
            continue
        index = np.uint32(nearest[x])
        a, b, c = _corners(triangles, index)
        of_a, of_b, of_c = corner_weights(planes, index, x, y)
        u = of_a * at[a, 0] + of_b * at[b, 0] + of_c * at[c, 0]
        v = of_a * at[a, 1] + of_b * at[b, 1] + of_c * at[c, 1]
        mask_u = settings[0] * u + settings[1] * v + settings[2]
        mask_v = settings[3] * u + settings[4] * v + settings[5]
        if not (0 <= mask_u < mask_x and 0 <= mask_v < mask_y):
            continue
        left, top = np.uint32(mask_u), np.uint32(mask_v)
        across, down = mask_u - np.float32(left), mask_v - np.float32(top)
        right, bottom = left + np.uint32(1), top + np.uint32(1)
        weight = _mix(
            confidence[top, left], confidence[top, right],
            confidence[bottom, left], confidence[bottom, right], across, down,
        )  # fmt: skip
        weight *= (of_a * at[a, 2] + of_b * at[b, 2] + of_c * at[c, 2]) * (one - row[x, 3])
        if weight < 1e-3:
            continue

        u, v = min(max(u, zero), last_x), min(max(v, zero), last_y)
        left, top = np.uint32(u), np.uint32(v)
        right, bottom = np.uint32(min(u + one, last_x)), np.uint32(min(v + one, last_y))
        across, down = u - np.float32(left), v - np.float32(top)
        red = pedestal + _mix(
            image[top, left, 0], image[top, right, 0],
            image[bottom, left, 0], image[bottom, right, 0], across, down,
        )  # fmt: skip
        green = pedestal + _mix(
            image[top, left, 1], image[top, right, 1],
            image[bottom, left, 1], image[bottom, right, 1], across, down,
        )  # fmt: skip
        blue = pedestal + _mix(
            image[top, left, 2], image[top, right, 2],
            image[bottom, left, 2], image[bottom, right, 2], across, down,
        )  # fmt: skip
        red *= of_a * at[a, 3] + of_b * at[b, 3] + of_c * at[c, 3]
        green *= of_a * at[a, 4] + of_b * at[b, 4] + of_c * at[c, 4]
        blue *= of_a * at[a, 5] + of_b * at[b, 5] + of_c * at[c, 5]
        luma = np.float32(0.3) * red + np.float32(0.59) * green + np.float32(0.11) * blue
        excess = max(luma - one, zero)
        slope = of_a * at[a, 6] + of_b * at[b, 6] + of_c * at[c, 6]
        # Below the tone the curve bends, so that more contrast never passes black.
        shade = one / (settings[7] - (settings[7] - one) * min(luma, one))
        level = shade * (luma - excess) + min(settings[7], one) * slope * excess
        highlight = min(np.float32(4) * excess, one)
        chroma = settings[6] * shade * (one + (min(slope, one) - one) * highlight)
        row[x, 0] += weight * (level + chroma * (red - luma))
        row[x, 1] += weight * (level + chroma * (green - luma))
        row[x, 2] += weight * (level + chroma * (blue - luma))
        row[x, 3] += weight


@kernel
def _mix(a: float, b: float, c: float, d: float, across: float, down: float) -> float:
    upper = np.float32(a) + across * (np.float32(b) - np.float32(a))
    lower = np.float32(c) + across * (np.float32(d) - np.float32(c))
    return upper + down * (lower - upper)
