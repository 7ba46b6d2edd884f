"""Side light that the fit left behind, found by comparing the two halves of the face."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.appearance import PEDESTAL, default_appearance
from facegraft.model.face import Identity
from facegraft.model.mask import resample
from facegraft.model.morphable import MorphableModel

PROBE_MM = 6.0
# A difference this broad between the halves is light. A smaller one may be a mole or a scar.
REACH_MM = 14.0
MOST_LOG_GAIN = 0.6


def evenly_lit(identity: Identity, model: MorphableModel) -> Identity:
    """The identity with a shading that leaves both halves equally bright."""
    texture, probes = identity.texture, default_appearance().probes
    side = max(round(PROBE_MM * texture.px_per_mm), 1)
    blurred, tone = cv2.blur(texture.pixels, (side, side)), texture.light.tone

    def read(vertices: Floats) -> tuple[Floats, Floats]:
        points_px = np.ascontiguousarray(texture.coords_px[vertices], np.float32)
        colours = resample(blurred, points_px[None], cv2.BORDER_REPLICATE)[0]
        trust = np.clip(3 * texture.quality[vertices] - 1, 0, 1) * texture.confidence.at(points_px)
        return np.log((colours + PEDESTAL) / tone[vertices]), trust

    (own, own_trust), (twin, twin_trust) = read(probes), read(model.mirror[probes])
    weights = _nearness(model) * np.minimum(own_trust, twin_trust)
    excess = weights @ ((own - twin) / 2).clip(-MOST_LOG_GAIN, MOST_LOG_GAIN)
    gain = np.exp(excess / (weights.sum(axis=1, keepdims=True) + 0.5))
    shading = ((texture.light.shading + PEDESTAL) * gain - PEDESTAL).clip(0, 255)
    light = replace(texture.light, shading=shading.astype(np.float32))
    return replace(identity, texture=replace(texture, light=light))


@lru_cache(maxsize=4)
def _nearness(model: MorphableModel) -> Floats:
    """(vertices, probes)."""
    apart_mm = model.mean_mm[:, None] - model.mean_mm[default_appearance().probes]
    return np.asarray(np.exp(-0.5 * (apart_mm**2).sum(axis=2) / REACH_MM**2) + 1e-12, np.float32)
