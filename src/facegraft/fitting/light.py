"""Tell light from pigment in a photo of a face.

The logarithm of colour, read at a few hundred vertices, is a sum of two learnt parts: what changes
between photos of one person, and what differs between people. One ridge regression finds both.
"""

from functools import cache, lru_cache

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.fitting.sharpness import blur_px
from facegraft.fitting.view import facing, in_frame, view_cosines
from facegraft.model.appearance import LUMA, PEDESTAL, default_appearance
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.mask import Mask, ramp, sample
from facegraft.model.morphable import MorphableModel
from facegraft.perception.crops import Square, crop

PROBE_CROP_PX = 64
PROBE_CROP_MM = 270.0
# Ridge penalties, in log level. Light takes the broad part of the fit: a smaller LUMA_RIDGE follows
# the target's light more closely, and carries more of its features along. Pigment takes the rest.
LUMA_RIDGE, HUE_RIDGE, CLOSE_RIDGE = 3.3, 0.5, 0.3
# Coarse pigment stays within this, in log level, unless it is a beard. More is a shadow or a sheen.
PIGMENT_REACH, STUBBLE_REACH, BEARD_REACH, BEARD_FROM_MM = 0.32, 0.45, 1.0, (25, 50)
# A jaw that is this much darker than usual has a beard, which says nothing of the light.
BEARD_DARKNESS = (0.05, 0.3)
# Light tends to come from near the camera, so skin darkens as it turns away: by this much in log
# level at the rim, give or take this much.
RIM_DARKENING, RIM_SPREAD = 0.3, 0.25
# The components that are broad shading, and not the relief of the features.
BROAD_COUNT = 3
# The spread of hue over a face in a colour photo is above this.
FULL_COLOUR_SPREAD = 0.02
# From mean skin toward darker skin, in log level, and the share of that which is not exposure.
MELANIN = np.array([0.85, 1.03, 1.12], np.float32)
COMPLEXION_SHARE = 0.75


def fit_light(pixels: Pixels, geometry: Geometry, mask: Mask) -> Light:
    appearance = default_appearance()
    logs, weights = read_probes(pixels, geometry, mask, appearance.probes)
    offsets = logs - appearance.probe_log
    turned = view_cosines(geometry) - 1
    basis = np.concatenate([_probe_basis(), RIM_SPREAD * turned[None, appearance.probes]])
    penalty = np.eye(len(basis), dtype=np.float32)
    # The level, and light from one side, hold nothing of the person and are followed closely.
    penalty[0, 0] = penalty[1, 1] = 0.05
    gram, pull = _normal_equations(basis, weights, offsets)
    close = np.linalg.solve(gram + CLOSE_RIDGE**2 * penalty, pull @ LUMA)
    if beard := _beard(offsets @ LUMA, weights, geometry.model):
        weights = weights * (1 - beard * _beard_zone(geometry.model)[appearance.probes])
        gram, pull = _normal_equations(basis, weights, offsets)
    luma = np.linalg.solve(gram + LUMA_RIDGE**2 * penalty, pull @ LUMA)
    hue = np.linalg.solve(gram + HUE_RIDGE**2 * penalty, pull - (pull @ LUMA)[:, None])

    count = len(appearance.light_basis)
    log_pigment = close[count:-1] @ appearance.pigment_basis
    log_pigment += (close - luma)[:count] @ appearance.light_basis
    shadows = log_pigment - _believable(log_pigment, geometry.model, beard)
    broad = luma[:, None] + hue
    log_shading = appearance.light_basis.T @ broad[:count] + shadows[:, None]
    log_shading += np.outer(turned, RIM_DARKENING + RIM_SPREAD * broad[-1])
    shading = np.exp(log_shading, out=log_shading) * (appearance.skin + np.float32(PEDESTAL))

    hue_spread, colourfulness = _hues(logs, weights)
    if colourfulness < 1:
        shading += (1 - colourfulness) * (_toned(shading, logs, weights) - shading)
    darkness = float(weights @ offsets @ LUMA) / (float(weights.sum()) + 1)
    relief = logs @ LUMA - luma[:BROAD_COUNT] @ basis[:BROAD_COUNT]
    return Light(
        shading=np.clip(shading - np.float32(PEDESTAL), 0, 255),
        pigment=np.exp(log_pigment - shadows + appearance.usual_pigment),
        complexion=complexion_of(darkness),
        colourfulness=colourfulness,
        hue_spread=hue_spread,
        contrast=_contrast(relief, weights),
        blur_mm=blur_px(pixels, geometry) / geometry.pose.px_per_mm,
    )


def complexion_of(lightness: float) -> Floats:
    """(3,): the factor on mean skin, for a face whose log level is this far above the mean."""
    return np.exp(COMPLEXION_SHARE * lightness * MELANIN)


def read_probes(
    pixels: Pixels, geometry: Geometry, mask: Mask, probes: Indices
) -> tuple[Floats, Floats]:
    """The log of the colour about each probe, (probes, 3), and how far it can be trusted."""
    points_px = geometry.vertices_px.take(probes, axis=0)
    colours = blurred_colours(pixels, points_px, geometry.pose.px_per_mm)
    weights = np.minimum(facing(geometry)[probes] * 2, 1) * mask.at(points_px)
    weights *= in_frame(pixels, points_px)
    rim = RIM_DARKENING * (view_cosines(geometry)[probes, None] - 1)
    return np.log(colours + np.float32(PEDESTAL)) - rim, weights * weights


def blurred_colours(pixels: Pixels, points_px: Floats, px_per_mm: float) -> Floats:
    """(n, 3) from 0 to 255: the colour of the few millimetres about each point of a face."""
    x, y, _ = points_px.mean(axis=0).tolist()
    square = Square((x, y), PROBE_CROP_MM * px_per_mm)
    return sample(crop(pixels, square, PROBE_CROP_PX), square.to_crop(PROBE_CROP_PX), points_px)


def even_light() -> Light:
    """The light in which the mean albedo is what it is."""
    appearance = default_appearance()
    count = len(appearance.tint)
    shading = np.tile(appearance.skin, (count, 1))
    return Light(shading, np.ones(count, np.float32), np.ones(3, np.float32))


@cache
def _probe_basis() -> Floats:
    appearance = default_appearance()
    basis = np.concatenate([appearance.light_basis, appearance.pigment_basis])
    return np.ascontiguousarray(basis[:, appearance.probes])


def _normal_equations(basis: Floats, weights: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    weighed = basis * weights
    return weighed @ basis.T, weighed @ offsets


def _believable(log_pigment: Floats, model: MorphableModel, beard: float) -> Floats:
    """The part that can be the person's own. The upper forehead has no features, and so none."""
    palest = PIGMENT_REACH * (1 - model.region("upper forehead"))
    darkest = -palest - (STUBBLE_REACH + beard * BEARD_REACH) * _beard_zone(model)
    return np.asarray(np.minimum(np.maximum(log_pigment, darkest), palest))


def _beard(offsets: Floats, weights: Floats, model: MorphableModel) -> float:
    """From 0 to 1, whether both the upper lip and the chin are much darker than the cheeks."""
    zones = _beard_probes(model) * weights
    totals = zones.sum(axis=1)
    cheeks, lip, chin = (zones @ offsets / (totals + 1e-3)).tolist()
    darkness = cheeks - max(lip, chin) if totals.min() > 2 else 0
    return float(np.interp(darkness, BEARD_DARKNESS, (0, 1)))


@lru_cache(maxsize=4)
def _beard_probes(model: MorphableModel) -> Floats:
    """(3, probes): those on the cheeks, the upper lip and the chin."""
    x, y, z = model.mean_mm[default_appearance().probes].T
    middle = (np.abs(x) < 28) & (z < 20)
    cheeks = (np.abs(y - 22) < 14) & (np.abs(x) < 55)
    return np.array([cheeks, middle & (np.abs(y - 56) < 6), middle & (y > 86)], np.float32)


@lru_cache(maxsize=4)
def _beard_zone(model: MorphableModel) -> Floats:
    return ramp(model.mean_mm[:, 1], *BEARD_FROM_MM)


def _hues(logs: Floats, weights: Floats) -> tuple[float, float]:
    """How much hue varies over the face, and from 0 to 1 whether the photo is in colour."""
    total = float(weights.sum())
    if total < 10:
        return Light.hue_spread, 1.0
    centred = logs - weights @ logs / total
    covariance = (centred.T * weights) @ centred / total
    (red, red_green, _), (_, green, _), _ = covariance.tolist()
    # In a toned print, brightness explains all of the redness.
    unexplained = max(red - red_green**2 / (green + 1e-6), 0) ** 0.5
    spread = max(float(covariance.trace() - covariance.sum() / 3), 0) ** 0.5
    return spread, min(max(2 * unexplained / FULL_COLOUR_SPREAD - 1, 0.0), 1.0)


def _contrast(relief: Floats, weights: Floats) -> float:
    total = float(weights.sum()) + 1
    return float(weights @ np.abs(relief - weights @ relief / total) + Light.contrast) / total


def _toned(shading: Floats, logs: Floats, weights: Floats) -> Floats:
    """`shading` in the one hue of a grey or toned photo."""
    hue = np.exp(weights @ logs / weights.sum())
    return np.asarray(np.outer(shading @ LUMA, hue / (hue @ LUMA)))
