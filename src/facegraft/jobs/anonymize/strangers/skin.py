"""An invented person's skin: a draw from the texture model, with the detail that it lacks.

All the fields are added to the logarithm of the albedo. The texture model is coarse so that no
sitter can be recovered from it, so brows, lashes, creases and pores are drawn by rule.
"""

from functools import cache

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.light import MELANIN
from facegraft.jobs.anonymize.strangers.skin_map import (
    SkinMap,
    both_sides,
    curve,
    lids_mm,
    sites_mm,
)
from facegraft.model.appearance import LUMA, PEDESTAL, albedo_basis, default_appearance
from facegraft.model.landmarks import BROWS, OUTER_LIPS
from facegraft.rendering.membrane import membrane

SHADOW = np.array([0.85, 1.05, 1.1], np.float32)
"""Light that has scattered through skin is red, so a crease is darker in green and blue."""
BLOOD = np.array([0.1, 1.0, 0.75], np.float32)
HAIR = np.array([0.95, 1.02, 1.08], np.float32)
# An average of many faces is softer than any one of them.
SHARPENING = 0.45
BROW_HAIRS = 260
# The components hold some of the fits' errors too.
PIGMENT_SPREAD = 1.0


def sample_skin(rng: np.random.Generator, skin_map: SkinMap) -> Floats:
    """(side, side, 3): log(albedo + PEDESTAL). The same draws give one person at every side."""
    age = rng.beta(1.6, 2.2)
    shade = _relief(rng, skin_map) + _eye_surrounds(rng, skin_map, age) + _lines(rng, skin_map, age)
    melanin, blood = _blemishes(rng, skin_map, age), _flush(rng, skin_map)
    hair = _brow(rng, skin_map) + _lashes(rng, skin_map)
    fields = cv2.merge([np.asarray(each, np.float32) for each in (shade, melanin, blood, hair)])
    darkening = cv2.transform(fields, np.array([SHADOW, MELANIN, BLOOD, HAIR]).T)
    return np.asarray(_bare_face(skin_map) + _pigment(rng, skin_map) - darkening, np.float32)


@cache
def smile_lines(skin_map: SkinMap) -> Floats:
    """(side, side, 3): the folds that a full smile adds, which the mesh is too coarse to cast."""
    sites = sites_mm()
    fold = np.array([sites[129] + (0, -5), sites[129] + (-9, 9), sites[61] + (-11, -3)])
    fold = np.vstack([fold, sites[61] + (-8, 14)])
    shade = 0.15 * skin_map.furrows([fold], 1.1) + 0.13 * skin_map.furrows([fold - (2, 1)], 3.0)
    shade -= 0.02 * skin_map.furrows([np.add(fold, (3, 1))], 1.6)
    shade += 0.07 * skin_map.furrows([lids_mm()[1] + (-1, 5)], 1.2)
    shade -= 0.07 * skin_map.spot(sites[205] + (-2, -12), (8, 7))
    return np.asarray(-both_sides(shade)[..., None] * SHADOW, np.float32)


@cache
def sheen(skin_map: SkinMap) -> Floats:
    """(side, side, 3): what the oil on skin reflects. The darker the skin, the more it shows."""
    sites, spot = sites_mm(), skin_map.spot
    field = both_sides(0.6 * spot(sites[205] + (2, -16), (8, 5)) + 0.3 * spot(sites[129], (2, 3)))
    field += 0.7 * spot(sites[9] + (0, -14), (17, 9)) + 0.6 * spot(sites[168] + (0, 14), (2.5, 10))
    field += spot(sites[1] + (0, -6), (4, 3)) + 0.8 * spot(sites[17] + (0, -3), (7, 1.5))
    field += 0.4 * spot(sites[17] + (0, 15), (8, 4))
    field *= 1 + 0.25 * skin_map.noise(np.random.default_rng(0), 0.8)
    return np.asarray((field - 0.2)[..., None] * SHADOW, np.float32)


@cache
def _bare_face(skin_map: SkinMap) -> Floats:
    """The mean face, sharpened, without its brows and the shade of its hair."""
    log = np.log(skin_map.fitted(default_appearance().albedo) + np.float32(PEDESTAL))
    coarse = SkinMap(128)
    known = (_redrawn(coarse) < 0.15).astype(np.float32)
    smooth = skin_map.fitted(membrane(coarse.fitted(log) * known[..., None], known))
    log += np.minimum(_redrawn(skin_map) * 2, 1)[..., None] * (smooth - log)
    return np.asarray(log + SHARPENING * (log - skin_map.blurred(log, 1.5)), np.float32)


@cache
def _redrawn(skin_map: SkinMap) -> Floats:
    """Where the texture model is not used: on the brows, and from the hairline up."""
    sites = sites_mm()
    outline_mm = sites[BROWS[0]]
    middle_mm = outline_mm.mean(axis=0)
    brow = skin_map.patch(middle_mm + (outline_mm - middle_mm) * (1.15, 1.2), 2.0)
    hairline_mm = sites[[162, 21, 54, 103, 67, 109, 10]] + (2, 4)
    crown = skin_map.patch(np.vstack([hairline_mm, (sites[10, 0], 0), (0, 0)]), 3.0)
    return both_sides(brow + crown)


def _pigment(rng: np.random.Generator, skin_map: SkinMap) -> Floats:
    # The first component is the skin's tone, which has to stay that of the neck and the hands.
    basis = albedo_basis()[1:]
    weights = rng.normal(0, PIGMENT_SPREAD, len(basis)).clip(-2, 2).astype(np.float32)
    offsets = np.tensordot(weights, basis, 1)
    # Broad changes are the studio's light more than the person, and those of hue look like stains.
    coarse, sites = SkinMap(len(offsets)), sites_mm()
    offsets -= coarse.blurred(offsets, 9)
    offsets += 0.5 * ((offsets @ LUMA)[..., None] * SHADOW - offsets)
    offsets *= 1 - np.minimum(2 * _redrawn(coarse), 1)[..., None]
    # The mean has a man's share of stubble, which would sit badly on half of all heads.
    beard = coarse.spot(sites[152] + (0, -3), (42, 13)) + 0.4 * coarse.spot(
        sites[0] - (0, 2), (20, 3)
    )
    offsets += rng.uniform(0.5, 1.2) * beard[..., None] * np.array([0.13, 0.08, 0.06], np.float32)
    return skin_map.fitted(offsets)


def _relief(rng: np.random.Generator, skin_map: SkinMap) -> Floats:
    """The shading and the sheen of small forms."""
    sites, spot = sites_mm(), skin_map.spot
    wing = sites[129] + np.array([(4, -9), (-0.5, -3), (0, 4), (6, 8)])
    half = rng.uniform(0.08, 0.24) * skin_map.furrows([wing], 1.0)
    half += rng.uniform(0.1, 0.45) * spot(sites[2] + (-10, -5.5), (2.6, 1.8))
    half += rng.normal(0, 0.05) * spot(sites[205] + (-12, 8), (8, 11))
    half -= rng.uniform(0, 0.08) * spot(sites[205] + (-2, -16), (7, 5))
    half += rng.normal(0, 0.07) * spot(sites[133] + (4, -5), (4, 6))
    shade = both_sides(half)
    shade -= 0.07 * spot(sites[10] + (0, -4), (40, 14))
    shade -= rng.uniform(0, 0.1) * spot(sites[1] + (rng.normal(), -6), (2.5, 2.5))
    shade += rng.uniform(0, 0.14) * spot(sites[17] + (0, 6), (rng.uniform(7, 13), 2))
    shade += rng.uniform(0, 0.07) * spot(sites[0] + (0, -2), (1.8, 3))
    return np.asarray(shade + 0.012 * skin_map.noise(rng, 9) + 0.012 * skin_map.noise(rng, 3.5))


def _eye_surrounds(rng: np.random.Generator, skin_map: SkinMap, age: float) -> Floats:
    upper, lower = lids_mm()
    wider = np.array([1.25, 1])
    crease = upper.mean(axis=0) + (upper - upper.mean(axis=0)) * wider - (0, rng.uniform(3, 7))
    bag = lower.mean(axis=0) + (lower - lower.mean(axis=0)) * (1.15, 2)
    half = rng.uniform(0.08, 0.4) * skin_map.furrows([crease], 0.6)
    half += rng.normal(0.04, 0.08) * skin_map.furrows([crease - (0, 1)], 2.2)
    half += rng.uniform(0.03, 0.12) * skin_map.furrows([np.add(bag, (0, 3.5))], 0.5)
    bag = np.add(bag, (0, rng.uniform(7, 11)))
    half += rng.uniform(0.3, 1) * (0.03 + 0.2 * age) * skin_map.furrows([bag], 1.4)
    return both_sides(half)


def _lines(rng: np.random.Generator, skin_map: SkinMap, age: float) -> Floats:
    sites, corner = sites_mm(), lids_mm()[0, 0]
    across = np.linspace(-36, 36, 5)
    forehead = [
        sites[9] + np.column_stack([across * rng.uniform(0.7, 1), rng.normal(-up, 1.2, 5)])
        for up in (15, 21, 27)
    ]
    feet = [
        corner + np.array([(-2, 0.3 * y), (-7, 0.6 * y - 0.5), (-13, y)])
        for y in rng.normal((-3, 3, 9), 1)
    ]
    frown = sites[9] + np.array([(-4, -8), (-4, 0), (-5.5, 7)])
    fold = np.array([sites[129] + (0, -3), sites[129] + (-7, 10), sites[61] + (-8, 2)])
    half = skin_map.furrows([*feet, frown], 0.45) * (0.12 * age)
    half += skin_map.furrows([fold], 1.7) * (0.02 + 0.17 * age)
    lines = both_sides(half) + skin_map.furrows(forehead, 0.7) * (0.12 * age**2)
    return np.asarray(lines * (1 + 0.3 * skin_map.noise(rng, 5)))


def _blemishes(rng: np.random.Generator, skin_map: SkinMap, age: float) -> Floats:
    """Pores, mottling, freckles and moles."""
    noise, sites = skin_map.noise, sites_mm()
    roughness = rng.uniform(0.7, 1.2) + 0.4 * age
    field = roughness * (0.012 * noise(rng, 1.6) + 0.018 * noise(rng, 0.7))
    field += 0.02 * roughness * noise(rng, 0.35)
    cheeks = skin_map.spot(sites[1] - (0, 10), (45, 20))
    field += rng.exponential(0.04) * cheeks * np.maximum(noise(rng, 1.3) - 0.9, 0)
    for place_mm in rng.uniform((35, 40), (165, 170), (rng.poisson(3), 2)):
        radius_mm = rng.uniform(0.4, 0.9)
        field += rng.uniform(0.1, 0.4) * skin_map.spot(place_mm, (radius_mm, radius_mm))
    return np.asarray(field)


def _flush(rng: np.random.Generator, skin_map: SkinMap) -> Floats:
    sites = sites_mm()
    upper, lower = sites[OUTER_LIPS]
    lips = skin_map.patch(np.concatenate([upper, lower[::-1]]), 0.7)
    grooves = skin_map.fitted(rng.standard_normal((24, 220), np.float32))
    field = lips * (rng.normal(0.0, 0.04) + 0.035 * grooves)
    field += rng.uniform(0, 0.05) * both_sides(skin_map.spot(sites[205] - (3, 5), (13, 12)))
    return np.asarray(field + 0.01 * skin_map.noise(rng, 6) + 0.008 * skin_map.noise(rng, 2))


def _brow(rng: np.random.Generator, skin_map: SkinMap) -> Floats:
    """Both brows: one line and thickness, and hairs of their own."""
    top, bottom = sites_mm()[BROWS[0]].reshape(2, -1, 2)
    spine = (top[::-1] + bottom) / 2
    along = np.linspace(0, 1, len(spine))
    spine[:, 1] += rng.uniform(-3, 1.5) + rng.normal(0, 1.6) * (along - 0.5)
    spine[:, 1] += rng.normal(0, 0.9) * np.sin(np.pi * along)
    spine[:, 0] += rng.normal(-1.5, 1.6) * (1 - along) + rng.normal(0, 2) * along
    half_width_mm, taper = rng.triangular(1.5, 2.4, 4.4), rng.uniform(0.4, 0.85)
    darkness, unruliness = rng.uniform(0.55, 1.2), rng.uniform(0.1, 0.3)

    def one_side() -> Floats:
        place = rng.beta(1.15, 1.3, BROW_HAIRS)
        offset = rng.triangular(-1.3, 0, 1.3, BROW_HAIRS)
        roots = curve(spine, place)
        heading = curve(spine, place + 0.01) - roots
        roots[:, 1] += offset * half_width_mm * (1 - taper * place**2)
        # Hairs stand up beside the nose, and lie along the brow farther out.
        angle = np.arctan2(heading[:, 1], heading[:, 0]) + 1.1 * np.exp(-7 * place) + 0.3 * offset
        angle += rng.normal(0, unruliness, BROW_HAIRS)
        reach = np.column_stack([np.cos(angle), np.sin(angle)]) * rng.uniform(
            1, 2.6, (BROW_HAIRS, 1)
        )
        strands = np.stack([roots - reach, roots + reach], axis=1)
        # In a few layers, so that hairs darken each other where they cross.
        return np.asarray(sum(skin_map.hairs(each, 0.1) for each in np.array_split(strands, 6)))

    hairs = one_side() + one_side()[:, ::-1]
    return np.asarray(darkness * np.tanh(0.8 * hairs + 0.45 * skin_map.blurred(hairs, 1.8)))


def _lashes(rng: np.random.Generator, skin_map: SkinMap) -> Floats:
    upper, lower = lids_mm()
    weight = rng.uniform(0.3, 1)
    half = weight * skin_map.furrows([upper - (0.5, 0.6)], 0.55)
    for rim, count, length_mm in ((upper, 50, -2.4 * weight), (lower, 22, 2.2)):
        place = rng.uniform(0.05, 0.8, count)
        roots = np.add(curve(rim, place), (0, 0.3 * length_mm))
        reach = np.column_stack([rng.normal(2.5 * place - 2, 0.4), np.full(count, length_mm)])
        half += 0.45 * weight * skin_map.hairs(np.stack([roots, roots + reach], axis=1), 0.1)
    return both_sides(half)
