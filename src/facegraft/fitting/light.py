"""Tell light from pigment in a photo of a face.

The logarithm of colour, read at a few hundred vertices, is a sum of two learnt parts: what changes
between photos of one person, and what differs between people. One ridge regression finds both.
"""

from functools import cache

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.fitting.sharpness import blur_px
from facegraft.fitting.view import facing
from facegraft.model.appearance import LUMA, PEDESTAL, default_appearance
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.mask import Mask, sample
from facegraft.perception.crops import Square, crop

PROBE_CROP_PX = 64
PROBE_CROP_MM = 270.0
# How far one probe strays from the model, in log level. Hue is read through the same components,
# so its larger figure keeps its field broad.
LUMA_SCATTER, HUE_SCATTER = 0.1, 0.5
# The spread of hue over a face in a colour photo is above this.
FULL_COLOUR_SPREAD = 0.02
# From mean skin toward darker skin, in log level, and the share of that which is not exposure.
MELANIN = np.array([0.85, 1.03, 1.12], np.float32)
COMPLEXION_SHARE = 0.75


def fit_light(pixels: Pixels, geometry: Geometry, mask: Mask) -> Light:
    appearance = default_appearance()
    logs, weights = read_probes(pixels, geometry, mask, appearance.probes)
    offsets = logs - appearance.probe_log
    basis = _probe_basis()
    weighed = basis * weights
    gram, pull = weighed @ basis.T, weighed @ offsets
    identity = np.eye(len(gram), dtype=np.float32)
    luma = np.linalg.solve(gram + LUMA_SCATTER**2 * identity, pull @ LUMA)
    hue = np.linalg.solve(gram + HUE_SCATTER**2 * identity, pull - (pull @ LUMA)[:, None])

    count = len(appearance.light_basis)
    colourfulness = _colourfulness(logs, weights)
    log_shading = appearance.light_basis.T @ (luma[:count, None] + hue[:count])
    shading = np.exp(log_shading, out=log_shading) * (appearance.skin + np.float32(PEDESTAL))
    if colourfulness < 1:
        shading += (1 - colourfulness) * (_toned(shading, logs, weights) - shading)
    darkness = float(weights @ offsets @ LUMA) / (float(weights.sum()) + 1)
    return Light(
        shading=np.clip(shading - np.float32(PEDESTAL), 0, 255),
        pigment=np.exp(luma[count:] @ appearance.pigment_basis),
        complexion=np.exp(COMPLEXION_SHARE * darkness * MELANIN),
        colourfulness=colourfulness,
        blur_mm=blur_px(pixels, geometry) / geometry.pose.px_per_mm,
    )


def read_probes(
    pixels: Pixels, geometry: Geometry, mask: Mask, probes: Indices
) -> tuple[Floats, Floats]:
    """The log of the colour about each probe, (probes, 3), and how far it can be trusted."""
    points_px = geometry.vertices_px[probes]
    x, y, _ = points_px.mean(axis=0).tolist()
    square = Square((x, y), PROBE_CROP_MM * geometry.pose.px_per_mm)
    small = crop(pixels, square, PROBE_CROP_PX, samples=4)
    colours = sample(small, square.to_crop(PROBE_CROP_PX), points_px)
    weights = np.minimum(facing(geometry)[probes] * 2, 1) * mask.at(points_px)
    return np.log(colours + np.float32(PEDESTAL)), weights * weights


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


def _colourfulness(logs: Floats, weights: Floats) -> float:
    """From the part of redness that brightness does not explain: a toned print has none."""
    total = float(weights.sum())
    if total < 10:
        return 1.0
    centred = logs[:, :2] - weights @ logs[:, :2] / total
    (red, both), (_, green) = ((centred.T * weights) @ centred / total).tolist()
    spread = max(red - both * both / (green + 1e-6), 0) ** 0.5
    return float(min(max(2 * spread / FULL_COLOUR_SPREAD - 1, 0), 1))


def _toned(shading: Floats, logs: Floats, weights: Floats) -> Floats:
    """`shading` in the one hue of a grey or toned photo."""
    hue = np.exp(weights @ logs / weights.sum())
    return np.asarray(np.outer(shading @ LUMA, hue / (hue @ LUMA)))
