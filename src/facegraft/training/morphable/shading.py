"""Learn how light and pigment vary over the face, from people who have several photos."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.fitting.geometry import fit_geometry
from facegraft.fitting.light import read_probes
from facegraft.fitting.texture import sure_part
from facegraft.fitting.view import broad_normals
from facegraft.media.reading import load_picture
from facegraft.model.appearance import LUMA, PEDESTAL, Appearance
from facegraft.model.mask import Mask, sample
from facegraft.model.morphable import MorphableModel
from facegraft.model.segmentation import Part
from facegraft.perception.segmenter import segment
from facegraft.training.morphable.photos import Photo
from facegraft.training.morphable.variation import principal_components, split_variation

PROBES_A_SIDE = 190
RANK, LIGHT_COUNT, PIGMENT_COUNT = 60, 30, 20
# The prior on overall level and hue, in log level, is wide enough to leave them free.
LEVEL_SPREAD = 5.0
PROBE_NOISE = 0.06
# Asymmetric shading holds little identity, so a fit may follow it this much more freely.
ODD_EMPHASIS = 1.8


def build_appearance(model: MorphableModel, albedo: Pixels, photos: list[Photo]) -> Appearance:
    photos = [photo for photo in photos if photo.in_the_wild]
    probes = _choose_probes(model)
    readings = [_read(model, photo, probes) for photo in photos]
    logs, weights = map(np.array, zip(*readings, strict=True))
    twins = np.roll(np.arange(len(probes)), PROBES_A_SIDE)
    logs, weights = (np.concatenate([each, each[:, twins]]) for each in (logs, weights))

    # The mean pattern, with each photo's own level taken out and the mean albedo's put in.
    pattern = np.zeros(logs.shape[1:])
    for _ in range(3):
        levels = np.einsum("np,npc->nc", weights, logs - pattern) / (
            weights.sum(axis=1)[:, None] + 1e-6
        )
        pattern = (
            np.einsum("np,npc->pc", weights, logs - levels[:, None]) / weights.sum(axis=0)[:, None]
        )
    to_texels = np.array([[len(albedo), 0, -0.5], [0, len(albedo), -0.5]])
    colours = sample(cv2.GaussianBlur(albedo.astype(np.float32), (0, 0), 3), to_texels, model.uv)
    plain = np.argsort(colours[probes] @ LUMA)[len(probes) // 2 :]
    skin = colours[probes[plain]].mean(axis=0)
    tint = colours / skin
    tint /= (tint @ LUMA)[:, None]
    tint[model.eye_rims] = 1

    kernel = _smoothness(model, probes)
    among = kernel[probes]
    offsets = (logs - levels[:, None] - pattern) @ LUMA
    filled = np.array(
        [_fill(among, *each) for each in zip(offsets[: len(photos)], weights, strict=False)]
    )
    filled -= filled.mean(axis=1, keepdims=True)
    # Faces are nearly symmetric, so what is not symmetric is light.
    even, odd = (filled + filled[:, twins]) / 2, (filled - filled[:, twins]) / 2
    pigment, light, _ = split_variation(even, [photo.person for photo in photos], rank=RANK)
    light = principal_components(np.concatenate([light, odd * ODD_EMPHASIS / np.sqrt(len(odd))]).T)
    extend = np.linalg.solve(among + PROBE_NOISE**2 * np.eye(len(probes)), kernel.T)
    broadly = np.linalg.solve(among + (3 * PROBE_NOISE) ** 2 * np.eye(len(probes)), kernel.T)
    probe_log = pattern - pattern[plain].mean(axis=0) + np.log(skin + PEDESTAL)
    level = np.full((1, len(kernel)), LEVEL_SPREAD)
    return Appearance(
        albedo=albedo,
        skin=skin.astype(np.float32),
        tint=tint.astype(np.float32),
        probes=probes,
        probe_log=probe_log.astype(np.float32),
        usual_pigment=((probe_log - np.log(colours[probes] + PEDESTAL)) @ LUMA @ broadly).astype(
            np.float32
        ),
        light_basis=np.concatenate([level, light[:LIGHT_COUNT] @ extend]).astype(np.float32),
        pigment_basis=(pigment[:PIGMENT_COUNT] @ extend).astype(np.float32),
    )


def _choose_probes(model: MorphableModel) -> Indices:
    """Vertices spread evenly over one half of the skin, followed by their mirror twins."""
    moving = np.maximum(model.region("lids"), model.region("mouth"))
    in_view = broad_normals(model)[:, 1] < 0.8
    half = (model.region("face") > 0.7) & (moving < 0.5) & in_view & (model.mean_mm[:, 0] > 1)
    candidates = np.flatnonzero(half & (model.mean_mm[:, 1] > -66) & (model.mean_mm[:, 2] < 45))
    distances = cdist(model.mean_mm[candidates], model.mean_mm[candidates])
    chosen = [0]
    while len(chosen) < PROBES_A_SIDE:
        chosen.append(int(distances[chosen].min(axis=0).argmax()))
    return np.concatenate([candidates[chosen], model.mirror[candidates[chosen]]]).astype(np.intp)


def _read(model: MorphableModel, photo: Photo, probes: Indices) -> tuple[Floats, Floats]:
    pixels, geometry = load_picture(photo.path).pixels, fit_geometry(photo.landmarks, model=model)
    face = Mask.of_parts(segment(pixels, photo.landmarks), (Part.FACE,))
    return read_probes(pixels, geometry, sure_part(face, geometry.pose.px_per_mm), probes)


def _smoothness(model: MorphableModel, probes: Indices) -> Floats:
    """A covariance for shading, (vertices, probes): alike in place, or in the way they face."""
    normals = broad_normals(model)
    cosines = normals @ normals[probes].T
    distances_mm = cdist(model.mean_mm, model.mean_mm[probes])
    broad, fine = (np.exp(-0.5 * (distances_mm / reach_mm) ** 2) for reach_mm in (35, 11))
    return np.asarray(0.1 + 0.03 * cosines + 0.01 * cosines**2 + 0.03 * broad + 0.01 * fine)


def _fill(covariance: Floats, offsets: Floats, weights: Floats) -> Floats:
    """The readings, with what was hidden guessed from the rest."""
    noise = np.diag(PROBE_NOISE**2 / (weights + 1e-4))
    return np.asarray(covariance @ np.linalg.solve(covariance + noise, offsets))
