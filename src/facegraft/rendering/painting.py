"""Colour a rasterised face from several textures in one pass.

Each texture is divided by the tone that it was lit to, and the result multiplied by the new tone.
Coats are laid front to back: a later one shows only as far as the earlier ones leave room.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices, Pixels, Scalar
from facegraft.kernels import kernel
from facegraft.model.appearance import PEDESTAL
from facegraft.model.mask import Mask
from facegraft.rendering.rasteriser import Fragments
from facegraft.rendering.runs import END, OPEN, RUN_PX, START, TRIANGLE, along_run, find_runs
from facegraft.rendering.texels import (
    BLUE,
    FLOAT_COUNT,
    GREEN,
    INTEGER_COUNT,
    LANE,
    RED,
    SLOPE,
    WEIGHT,
    U,
    V,
    shade,
)

OPAQUE = 0.995
VECTOR_PX = 8
"""A run is filled in whole vectors, and the next one overwrites what is too much."""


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
    settings = np.empty((len(coats), 7), np.float32)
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
        settings[index] = *coat.confidence.from_picture.flat, coat.chroma
    size = fragments.triangle.shape
    colours, alpha = np.zeros((*size, 3), dtype), np.zeros(size, np.uint8)
    images = {id(coat.pixels): coat.pixels for coat in coats}
    packed = {key: _packed(pixels) for key, pixels in images.items()}
    _paint(
        fragments.triangle,
        fragments.triangles,
        fragments.planes,
        tuple(packed[id(coat.pixels)] for coat in coats),
        tuple(_uniform(coat.confidence.values) for coat in coats),
        attributes,
        drawn,
        settings,
        np.column_stack([tone, opacity]).astype(np.float32, copy=False),
        colours,
        alpha,
        np.float32(np.iinfo(colours.dtype).max / 255),
    )
    return colours, alpha


def _packed(pixels: Pixels) -> Indices:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).view(np.uint32).reshape(pixels.shape[:2])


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
    images: tuple[Indices, ...],
    confidences: tuple[Floats, ...],
    attributes: Floats,
    drawn: Indices,
    settings: Floats,
    tone: Floats,
    colours: Pixels,
    alpha: Pixels,
    scale: np.float32,
) -> None:
    height, width = nearest.shape
    runs, mixes = np.empty((width, 7), np.uint32), np.empty((width, 6), np.float32)
    whole, places = np.empty(INTEGER_COUNT, np.uint32), np.empty(2 * LANE, np.uint32)
    batch = np.empty(FLOAT_COUNT, np.float32), whole, places
    # Both hold red, green, blue and alpha for each pixel of a row.
    row, wanted = np.empty((width, 4), np.float32), np.zeros((width, 4), np.float32)
    for y in range(height):
        count = find_runs(nearest[y], y, triangles, planes, runs, mixes)
        if not count:
            continue
        row[:] = 0
        for coat in range(len(images)):
            _lay_coat(
                count, runs, mixes, images[coat], confidences[coat],
                attributes[coat], drawn[coat], settings[coat], row, batch,
            )  # fmt: skip
        _spread_tone(count, runs, mixes, tone, wanted)
        _develop(row.ravel(), wanted.ravel(), scale, colours[y].ravel(), alpha[y])


@kernel
def _spread_tone(count: int, runs: Indices, mixes: Floats, tone: Floats, wanted: Floats) -> None:
    for run in range(count):
        red, red_step = along_run(tone, 0, runs, mixes, run)
        green, green_step = along_run(tone, 1, runs, mixes, run)
        blue, blue_step = along_run(tone, 2, runs, mixes, run)
        cover, cover_step = along_run(tone, 3, runs, mixes, run)
        for x in range(runs[run, START], runs[run, END]):
            wanted[x, 0], wanted[x, 1], wanted[x, 2], wanted[x, 3] = red, green, blue, cover
            red, green, blue = red + red_step, green + green_step, blue + blue_step
            cover += cover_step


@kernel
def _develop(row: Floats, wanted: Floats, scale: Scalar, colours: Pixels, alpha: Pixels) -> None:
    zero, half, top = np.float32(0), np.float32(0.5), np.float32(255)
    for x in range(len(alpha)):
        total = row[4 * x + 3]
        alpha[x] = np.int32(wanted[4 * x + 3] * total * top + half)
        share = np.float32(1) / max(total, np.float32(1e-6))
        for k in range(3):
            level = wanted[4 * x + k] * row[4 * x + k] * share - np.float32(PEDESTAL)
            colours[3 * x + k] = np.int32(min(max(level, zero), top) * scale + half)


@kernel
def _lay_coat(
    count: int,
    runs: Indices,
    mixes: Floats,
    image: Indices,
    confidence: Floats,
    at: Floats,
    drawn: Indices,
    settings: Floats,
    row: Floats,
    batch: tuple[Floats, Indices, Indices],
) -> None:
    lanes, whole, places = batch
    filled = 0
    for run in range(count):
        if runs[run, OPEN] and drawn[runs[run, TRIANGLE]]:
            u, u_step = along_run(at, 0, runs, mixes, run)
            v, v_step = along_run(at, 1, runs, mixes, run)
            weight, weight_step = along_run(at, 2, runs, mixes, run)
            per_red, red_step = along_run(at, 3, runs, mixes, run)
            per_green, green_step = along_run(at, 4, runs, mixes, run)
            per_blue, blue_step = along_run(at, 5, runs, mixes, run)
            slope, slope_step = along_run(at, 6, runs, mixes, run)
            start = int(runs[run, START])
            length = int(runs[run, END]) - start
            for first in range(0, length, VECTOR_PX):
                for step in range(VECTOR_PX):
                    i, along = filled + first + step, np.float32(first + step)
                    lanes[np.uintp(U + i)] = u + along * u_step
                    lanes[np.uintp(V + i)] = v + along * v_step
                    lanes[np.uintp(WEIGHT + i)] = weight + along * weight_step
                    lanes[np.uintp(RED + i)] = per_red + along * red_step
                    lanes[np.uintp(GREEN + i)] = per_green + along * green_step
                    lanes[np.uintp(BLUE + i)] = per_blue + along * blue_step
                    lanes[np.uintp(SLOPE + i)] = slope + along * slope_step
                for step in range(VECTOR_PX):
                    places[np.uintp(filled + first + step)] = start + first + step
                    places[np.uintp(LANE + filled + first + step)] = run
            filled += length
            runs[run, OPEN] = False
        if filled > LANE - RUN_PX or (filled and run == count - 1):
            shade(filled, lanes, whole, image, confidence, settings)
            for i in range(filled):
                x = places[i]
                share = lanes[WEIGHT + i] * (np.float32(1) - row[x, 3])
                row[x, 0] += share * lanes[RED + i]
                row[x, 1] += share * lanes[GREEN + i]
                row[x, 2] += share * lanes[BLUE + i]
                row[x, 3] += share
                runs[places[LANE + i], OPEN] |= row[x, 3] < OPAQUE
            filled = 0
