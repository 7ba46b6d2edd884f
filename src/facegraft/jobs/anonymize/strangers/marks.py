"""Wipe the marks that would tell a person: moles, freckles, scars, tattoos, an iris's fibres.

A swap keeps what it takes for the photo's own, such as a strand of hair, and a scar looks much the
same. So plain skin is split into its broad light and its grain. What stands out of the grain is
dropped, and the rest is shuffled, which keeps the look of the skin but not its pattern.
"""

from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.colour import to_uint8
from facegraft.model.landmarks import BROWS, OUTER_LIPS
from facegraft.model.mask import ramp, resample
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.rasteriser import Fragments
from facegraft.transfer.maps import MAP_PX_PER_MM, MAP_SIZE, map_coords_px

# A mark narrower than half of this goes. A shadow's edge stays, since a median keeps edges.
MEDIAN_MM, MEDIAN_CELLS = 8.0, 9
# Detail is a mark over this range of its strength, in multiples of the usual one about it.
MARK_STRENGTH = 2.2, 3.5
USUAL_REACH_MM = 10.0
# The grain is shuffled in tiles of this side, each taken from this far away.
TILE_MM, SHUFFLE_MM = 4.0, (2.5, 6.0)
# An iris loses what is finer than this and fainter than these levels, and so keeps its glint.
FIBRE_MM, FIBRE_LEVELS = 0.4, (14, 28)
_NOSTRILS = 1, 2, 64, 98, 99, 294, 327, 328


def unmarked(
    pixels: Pixels, face: Fragments, model: MorphableModel, px_per_mm: float, seed: int
) -> Pixels:
    """`pixels`, which show the face that these fragments cover, without its marks."""
    unit = np.float32(np.iinfo(pixels.dtype).max / 255)
    levels, at = pixels / unit, face.interpolate(_constants(model))
    plain, eyeballs = at[..., 2].copy(), at[..., 3]
    light = _median(pixels, px_per_mm)
    detail = (levels[..., 1] - light[..., 1]) / (light[..., 1] + 10)
    grain = _shuffled(_without_marks(detail, px_per_mm) * plain, at[..., :2], px_per_mm, seed)
    soft = cv2.GaussianBlur(levels, (0, 0), FIBRE_MM * px_per_mm)
    faint = eyeballs * ramp(np.abs(levels[..., 1] - soft[..., 1]), *FIBRE_LEVELS[::-1])
    features = cv2.blendLinear(soft, levels, faint, 1 - faint)
    wiped = cv2.blendLinear(light + (light + 10) * grain[..., None], features, plain, 1 - plain)
    return np.asarray((wiped * unit + 0.5).clip(0, 255 * unit), pixels.dtype)


def _median(pixels: Pixels, px_per_mm: float) -> Floats:
    size, cells_per_px = pixels.shape[1::-1], min(MEDIAN_CELLS / (MEDIAN_MM * px_per_mm), 1)
    small_size = [max(round(side * cells_per_px), 1) for side in size]
    small = cv2.resize(to_uint8(pixels), small_size, interpolation=cv2.INTER_AREA)
    small = cv2.medianBlur(small, max(round(MEDIAN_MM * px_per_mm * cells_per_px) | 1, 3))
    return cv2.resize(cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.7), size)


def _without_marks(detail: Floats, px_per_mm: float) -> Floats:
    """Where a mark was, only the finest grain stays."""
    broad = cv2.GaussianBlur(detail, (0, 0), 0.5 * px_per_mm)
    size = [max(round(side / (USUAL_REACH_MM * px_per_mm)), 1) for side in detail.shape[::-1]]

    def usual(band: Floats) -> Floats:
        cells = cv2.resize(np.sqrt(np.abs(band)), size, interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.resize(cv2.medianBlur(cells, 3) ** 2, band.shape[::-1]) + 1e-3)

    side = round(2 * px_per_mm) | 1
    strength = cv2.dilate(np.abs(broad) / usual(broad), np.ones((side, side), np.uint8))
    marked, fine = ramp(cv2.blur(strength, (side, side)), *MARK_STRENGTH), detail - broad
    limit = usual(fine) * (4 - 2.5 * marked)
    return np.asarray(0.7 * broad * (1 - marked) + np.clip(fine, -limit, limit))


def _shuffled(grain: Floats, places_px: Floats, px_per_mm: float, seed: int) -> Floats:
    """The tiles are fixed to the map, so that they do not seethe in a video."""
    rng, count = np.random.default_rng(seed), round(max(MAP_SIZE) / MAP_PX_PER_MM / TILE_MM)
    offsets = rng.uniform(*SHUFFLE_MM, (count, count)) * np.exp(
        2j * np.pi * rng.random((count, count))
    )
    offsets_px = np.rint(offsets * px_per_mm).astype(np.complex64)[..., None].view(np.float32)
    tiles = places_px / np.float32(MAP_PX_PER_MM * TILE_MM)
    sources_px = resample(offsets_px, tiles, cv2.BORDER_WRAP, cv2.INTER_NEAREST)
    sources_px += np.indices(grain.shape, np.float32)[::-1].transpose(1, 2, 0)
    return resample(grain, sources_px, how=cv2.INTER_NEAREST)


@lru_cache(maxsize=4)
def _constants(model: MorphableModel) -> Floats:
    """(vertices, 4): the place on the map; 1 on plain skin; and 1 on the eyeballs."""
    landmarks_mm = model.mean_landmarks_mm
    plain = 1 - model.region("lips") ** 4
    for points_mm, fade_mm in (
        (landmarks_mm[BROWS], (4, 7)),
        (model.mean_mm[model.eye_rims], (4, 8)),
        (landmarks_mm[_NOSTRILS, :], (7, 11)),
        (landmarks_mm[OUTER_LIPS], (2, 4)),
    ):
        plain = plain * ramp(model.distances_mm(points_mm), *fade_mm)
    return np.column_stack([map_coords_px(model), plain, model.region("eyeballs")])
