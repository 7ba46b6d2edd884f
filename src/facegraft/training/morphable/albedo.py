"""The mean texture, and a coarse texture model, from evenly lit people."""

from itertools import groupby

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.geometry import fit_geometry
from facegraft.fitting.light import MELANIN
from facegraft.fitting.texture import sure_part
from facegraft.fitting.view import facing, view_cosines
from facegraft.media.reading import load_picture
from facegraft.model.appearance import PEDESTAL
from facegraft.model.mask import Mask
from facegraft.model.morphable import MorphableModel
from facegraft.model.segmentation import Part
from facegraft.perception.segmenter import segment
from facegraft.rendering.drawing import flat_layout
from facegraft.rendering.membrane import membrane
from facegraft.rendering.rasteriser import Fragments
from facegraft.training.morphable.photos import Photo

MEAN_SIDE_PX = 512
# The components are coarse and few, so that no sitter can be recovered from the model.
BASIS_SIDE_PX, BASIS_COUNT = 128, 40
# This spread is added along the axis of skin tone, since few of the sitters are dark.
EXTRA_TONE_SPREAD = 0.2
# This is the slope of log level on the viewing angle, across the views of each sitter.
STUDIO_RIM_DARKENING = 0.6


def build_albedo(model: MorphableModel, photos: list[Photo]) -> tuple[Pixels, Floats]:
    """The mean, and the components of log(albedo + PEDESTAL) about it."""
    layout = flat_layout(model, MEAN_SIDE_PX)
    sittings = sorted(
        (photo for photo in photos if photo.in_studio), key=lambda photo: photo.person
    )
    people = [
        _unwrap(model, layout, list(views)) for _, views in groupby(sittings, lambda p: p.person)
    ]
    logs, trust = map(np.array, zip(*people, strict=True))
    pulls, weights = (logs * trust[..., None]).sum(axis=0), trust.sum(axis=0)
    # Where few sitters show skin, the mean would reveal theirs, so it is filled from around.
    enough = np.clip(weights / len(people) * 5 - 3, 0, 1)
    mean = pulls / np.maximum(weights, 1e-3)[..., None]
    mean += (1 - enough[..., None]) * (membrane(mean * enough[..., None], enough) - mean)

    def coarse(image: Floats) -> Floats:
        return cv2.resize(image, (BASIS_SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)

    offsets = np.array(
        [membrane(coarse((log - mean) * sure[..., None]), coarse(sure)) for log, sure in people]
    )
    tone = np.broadcast_to(EXTRA_TONE_SPREAD * MELANIN, offsets[:1].shape)
    spread = np.concatenate([offsets / np.sqrt(len(offsets)), tone])
    _, sizes, axes = np.linalg.svd(spread.reshape(len(spread), -1), full_matrices=False)
    basis = (sizes[:, None] * axes)[:BASIS_COUNT].reshape(BASIS_COUNT, *offsets.shape[1:])
    return np.clip(np.exp(mean) - PEDESTAL, 0, 255).round().astype(np.uint8), np.round(
        basis * 1024
    ) / 1024


def _unwrap(model: MorphableModel, layout: Fragments, views: list[Photo]) -> tuple[Floats, Floats]:
    """One person's log albedo, made symmetric, and where it is known."""
    pulls, weights = np.zeros((*layout.depth.shape, 3)), np.zeros(layout.depth.shape)
    for photo in views:
        pixels = load_picture(photo.path).pixels
        geometry = fit_geometry(photo.landmarks, model=model)
        skin = Mask.of_parts(segment(pixels, photo.landmarks), (Part.FACE, Part.SKIN))
        height, width = pixels.shape[:2]
        clear = sure_part(skin, 2 * geometry.pose.px_per_mm).over((0, 0, width, height))
        trust = facing(geometry) ** 2
        if abs(geometry.pose.yaw_deg) > 20:
            # Turned views would blur the middle of the face, so they count only at the sides.
            trust = trust * np.clip((np.abs(model.mean_mm[:, 0]) - 48) / 14, 0, 1)
        x, y = (layout.interpolate(geometry.vertices_px[:, axis]) for axis in range(2))
        weight = layout.interpolate(trust) * cv2.remap(clear, x, y, cv2.INTER_LINEAR)
        rim = STUDIO_RIM_DARKENING * layout.interpolate(view_cosines(geometry) - 1)
        log = np.log(cv2.remap(pixels, x, y, cv2.INTER_CUBIC) + PEDESTAL) - rim[..., None]
        pulls += weight[..., None] * log
        weights += weight
    pulls, weights = pulls + pulls[:, ::-1], weights + weights[:, ::-1]
    log = pulls / np.maximum(weights, 1e-6)[..., None]
    return log.astype(np.float32), np.minimum(weights * 4, 1).astype(np.float32)
