"""From a fitted Phong light to the shading that a texture is divided by and lit with."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.light import fit_light
from facegraft.fitting.synthesis.samples import sample_albedo, texture_model_at
from facegraft.fitting.synthesis.solver import LIGHT_BLUR_MM, fit_appearance
from facegraft.fitting.view import facing
from facegraft.media.picture import Picture
from facegraft.model.appearance import LUMA, PEDESTAL, default_appearance
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.mask import Mask
from facegraft.model.morphable import MorphableModel
from facegraft.model.phong import Phong
from facegraft.rendering.normals import camera_normals

# One lamp leaves out other lamps and cast shadows. Those are put back at this scale and broader:
# finer would follow a side light better, but take more of the person for light.
REMAINDER_MM = 25.0


def fit_phong_light(picture: Picture, geometry: Geometry, mask: Mask) -> tuple[Light, Phong]:
    """The light's `shading` holds the highlights, so dividing by it takes them out."""
    model, appearance = geometry.model, default_appearance()
    field = fit_light(picture.pixels, geometry, mask)
    estimate = fit_appearance(picture, geometry, mask, field.colourfulness)
    mean, basis = sample_albedo(model, LIGHT_BLUR_MM)
    offsets = basis @ estimate.texture
    brightness = (mean + offsets) @ LUMA
    log_complexion = offsets[brightness >= np.median(brightness)].mean(axis=0)
    complexion = np.exp(log_complexion).astype(np.float32)
    log_pigment = _vertex_basis(model) @ estimate.texture - log_complexion @ LUMA

    tone = skin_tone(estimate.phong, complexion, geometry)
    probes = appearance.probes
    seen = facing(geometry)[probes] * mask.at(geometry.vertices_px[probes]) + 0.05
    nearby = _nearby(model) * seen
    remainder = nearby @ np.log((field.shading + PEDESTAL) / tone)[probes]
    tone *= np.exp(remainder / nearby.sum(axis=1, keepdims=True))
    shading, pigment = np.clip(tone - PEDESTAL, 0, 255), np.exp(log_pigment).astype(np.float32)
    return replace(field, shading=shading, pigment=pigment, complexion=complexion), estimate.phong


def skin_tone(phong: Phong, complexion: Floats, geometry: Geometry) -> Floats:
    """(vertices, 3) on the pedestal: plain skin of that complexion, on this face's normals."""
    skin = (default_appearance().skin + PEDESTAL) * complexion - PEDESTAL
    normals = camera_normals(geometry)
    levels = phong.shade(np.broadcast_to(skin, normals.shape), normals)
    return np.asarray(np.maximum(levels, 0) + PEDESTAL, np.float32)


@lru_cache(maxsize=4)
def _vertex_basis(model: MorphableModel) -> Floats:
    return np.asarray(LUMA @ texture_model_at(model, model.uv, LIGHT_BLUR_MM)[1])


@lru_cache(maxsize=4)
def _nearby(model: MorphableModel) -> Floats:
    """(vertices, probes): weights that fall with distance, and are 1 for the nearest probe."""
    points = model.mean_mm / np.float32(REMAINDER_MM)
    probes = points[default_appearance().probes]
    closeness = points @ probes.T - (probes**2).sum(axis=1) / 2
    return np.asarray(np.exp(np.maximum(closeness - closeness.max(axis=1, keepdims=True), -30)))
