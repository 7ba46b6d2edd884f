"""Colour a rasterised face from several textures in one pass.

Each texture is divided by the tone that it was lit to, and the result multiplied by the new tone.
Coats are laid front to back: a later one shows only as far as the earlier ones leave room.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels, Scalar
from facegraft.kernels import inlined, kernel
from facegraft.model.appearance import PEDESTAL
from facegraft.model.mask import Mask
from facegraft.rendering.rasteriser import Fragments, corner_weights
from facegraft.rendering.sampling import colour_at, value_at

OPAQUE = 0.995
# The columns of a run, after its triangle's three corners.
TRIANGLE, START, END, OPEN = 3, 4, 5, 6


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
    warmth: float = 0.0
    """How much its darker parts redden, as skin does in shade, in place of the hue not kept."""


def paint(
    fragments: Fragments,
    coats: Sequence[Coat],
    tone: Floats,
    opacity: Floats,
    dtype: np.dtype[np.generic],
) -> tuple[Pixels, Pixels]:
    """Colours of `dtype` and a uint8 alpha.

    `tone`, which is on the pedestal, and `opacity` are per vertex.
    """
    count = len(tone)
    attributes = np.empty((len(coats), count, 8), np.float32)
    drawn = np.empty((len(coats), len(fragments.triangles)), np.bool_)
    settings = np.empty((len(coats), 9), np.float32)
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
        settings[index] = (
            *coat.confidence.from_picture.flat,
            coat.chroma,
            coat.contrast,
            coat.warmth,
        )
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
        np.asarray(opacity, np.float32).reshape(-1, 1),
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
    runs, mixes = np.empty((width, 7), np.uint32), np.empty((width, 6), np.float32)
    zero, half, top, pedestal = (
        np.float32(0),
        np.float32(0.5),
        np.float32(255),
        np.float32(PEDESTAL),
    )
    for y in range(height):
        count = _find_runs(nearest[y], y, triangles, planes, runs, mixes)
        row[:] = 0
        for coat in range(len(images)):
            _lay_coat(
                count, runs, mixes, images[coat], confidences[coat],
                attributes[coat], drawn[coat], settings[coat], row,
            )  # fmt: skip
        for run in range(count):
            red, red_step = _along(tone, 0, runs, mixes, run)
            green, green_step = _along(tone, 1, runs, mixes, run)
            blue, blue_step = _along(tone, 2, runs, mixes, run)
            cover, cover_step = _along(opacity, 0, runs, mixes, run)
            for x in range(runs[run, START], runs[run, END]):
                alpha[y, x] = np.int32(cover * row[x, 3] * top + half)
                share = np.float32(1) / max(row[x, 3], np.float32(1e-6))
                for k, level in enumerate((red, green, blue)):
                    level = min(max(level * row[x, k] * share - pedestal, zero), top)
                    colours[y, x, k] = np.int32(level * scale + half)
                red, green, blue = red + red_step, green + green_step, blue + blue_step
                cover += cover_step


@kernel
def _find_runs(
    nearest: Indices, y: int, triangles: Indices, planes: Floats, runs: Indices, mixes: Floats
) -> int:
    """Split a row into runs of one triangle, along which every attribute steps evenly.

    `runs` is unsigned, so that Numba drops its checks for negative indices. `mixes` gets the
    corners' weights at each run's start, then their steps.
    """
    count, start = 0, 0
    for end in range(1, len(nearest) + 1):
        index = nearest[start]
        if end < len(nearest) and nearest[end] == index:
            continue
        if index >= 0:
            first = corner_weights(planes, index, start, y)
            last = corner_weights(planes, index, end - 1, y)
            for corner in range(3):
                runs[count, corner], mixes[count, corner] = triangles[index, corner], first[corner]
                steps = np.float32(max(end - 1 - start, 1))
                mixes[count, 3 + corner] = (last[corner] - first[corner]) / steps
            runs[count, TRIANGLE], runs[count, START], runs[count, END] = index, start, end
            runs[count, OPEN] = True
            count += 1
        start = end
    return count


@inlined
def _along(values: Floats, k: int, runs: Indices, mixes: Floats, run: int) -> tuple[Scalar, Scalar]:
    """Column `k` of per-vertex values at the start of a run, and its step."""
    a, b, c = values[runs[run, 0], k], values[runs[run, 1], k], values[runs[run, 2], k]
    start = a * mixes[run, 0] + b * mixes[run, 1] + c * mixes[run, 2]
    return start, a * mixes[run, 3] + b * mixes[run, 4] + c * mixes[run, 5]


@kernel
def _lay_coat(
    count: int,
    runs: Indices,
    mixes: Floats,
    image: Pixels,
    confidence: Floats,
    at: Floats,
    drawn: Indices,
    settings: Floats,
    row: Floats,
) -> None:
    one, pedestal = np.float32(1), np.float32(PEDESTAL)
    a, b, c, d, e, f = settings[0], settings[1], settings[2], settings[3], settings[4], settings[5]
    look = settings[6], settings[7], settings[8]
    for run in range(count):
        if not (runs[run, OPEN] and drawn[runs[run, TRIANGLE]]):
            continue
        u, u_step = _along(at, 0, runs, mixes, run)
        v, v_step = _along(at, 1, runs, mixes, run)
        weight, weight_step = _along(at, 2, runs, mixes, run)
        per_red, red_step = _along(at, 3, runs, mixes, run)
        per_green, green_step = _along(at, 4, runs, mixes, run)
        per_blue, blue_step = _along(at, 5, runs, mixes, run)
        slope, slope_step = _along(at, 6, runs, mixes, run)
        thinnest = one
        for x in range(runs[run, START], runs[run, END]):
            sure = value_at(confidence, a * u + b * v + c, d * u + e * v + f)
            share = weight * sure * (one - row[x, 3])
            if share > 1e-3:
                red, green, blue = colour_at(image, u, v)
                red, green, blue = _relit(
                    (red + pedestal) * per_red,
                    (green + pedestal) * per_green,
                    (blue + pedestal) * per_blue,
                    slope,
                    look,
                )
                row[x, 0] += share * red
                row[x, 1] += share * green
                row[x, 2] += share * blue
                row[x, 3] += share
            thinnest = min(thinnest, row[x, 3])
            u, v, weight, slope = u + u_step, v + v_step, weight + weight_step, slope + slope_step
            per_red, per_green = per_red + red_step, per_green + green_step
            per_blue += blue_step
        runs[run, OPEN] = thinnest < OPAQUE


@inlined
def _relit(
    red: Scalar, green: Scalar, blue: Scalar, slope: Scalar, look: tuple[Scalar, Scalar, Scalar]
) -> tuple[Scalar, Scalar, Scalar]:
    """From shares of the old tone to shares of the new one.

    What is brighter than the tone is mostly a highlight, which a paler skin must not multiply.
    Below the tone the curve bends, so that more contrast never passes black.
    """
    one: Scalar = np.float32(1)
    chroma, contrast, warmth = look
    luma = np.float32(0.3) * red + np.float32(0.59) * green + np.float32(0.11) * blue
    diffuse = min(luma, one)
    excess = luma - diffuse
    shade = one / (contrast - (contrast - one) * diffuse)
    level = shade * diffuse + min(contrast, one) * slope * excess
    chroma *= shade * (one + (min(slope, one) - one) * min(np.float32(4) * excess, one))
    warmth *= (shade * diffuse) ** 2 * (one - shade * diffuse)  # Brows and lashes stay neutral.
    level -= chroma * luma
    red = level + chroma * red + np.float32(0.5) * warmth
    green = level + chroma * green - np.float32(0.17) * warmth
    return red, green, level + chroma * blue - np.float32(0.45) * warmth
