"""The face layer of Blanz et al. 2004, section 5.2: with ears, forehead and upper neck."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.view import facing
from facegraft.method import Method
from facegraft.model.face import Scene, Texture
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box, Mask, box_around, ramp
from facegraft.model.morphable import MorphableModel
from facegraft.model.segmentation import SKIN_PARTS
from facegraft.rendering.edges import feather
from facegraft.rendering.painting import Coat, paint
from facegraft.rendering.rasteriser import rasterise
from facegraft.rendering.surface import smooth_over_mesh

# The new shape gives way to the old one over these ranges: back toward the ears, up toward the
# hair and down the neck. All three stay the target's, and must still be attached.
EAR_JOIN_MM, HAIR_JOIN_MM, NECK_JOIN_MM = (62, 30), (-80, -40), (135, 110)
# Only the upper neck is drawn, since the model's neck does not bend.
NECK_FADE_MM = (32, 12)
# Nor is its contour fitted, so it fades where the cosine of the viewing angle is this low.
GRAZING = (0.45, 0.75)
FILLED_BROW_MM = (-70, -40)
# The box leaves this much room around both heads, for the background that is reflected.
MARGIN_MM = 16.0
# An ear is exchanged only if both photos show this much of it, from within this angle.
# The rim never counts, since a texture keeps clear of its mask's edge.
EAR_SEEN, EAR_TURN_DEG = 0.5, 12.0
# A coarser face is drawn this many times as finely, and averaged down where its depth steps.
FINE_PX_PER_MM, SUPERSAMPLING, DEPTH_STEP_MM = 2.0, 3, 5.0


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedGeometry(Geometry):
    """A new face whose ears, scalp and neck lie where the old one's do."""

    old: Geometry

    @cached_property
    def vertices_mm(self) -> Floats:
        own = self.model.vertices(self.shape, self.expression, self.residual_mm)
        old = self.old.vertices_mm
        return np.asarray(old + freedom(self.model)[:, None] * (own - old))


def joined(new: Geometry, old: Geometry) -> Geometry:
    return JoinedGeometry(new.model, new.pose, new.shape, new.expression, new.residual_mm, old=old)


@lru_cache(maxsize=4)
def freedom(model: MorphableModel) -> Floats:
    """(vertices,): 1 where the new face has its own shape, and 0 where it has the old one's."""
    _, y, z = model.mean_mm.T
    free = ramp(z, *EAR_JOIN_MM) * ramp(y, *HAIR_JOIN_MM) * ramp(y, *NECK_JOIN_MM)
    return np.asarray(free * free * (3 - 2 * free))


def surface_opacity(texture: Texture, new: Geometry, skin: Mask, method: Method) -> Floats:
    """(vertices,): the mask on the surface. `skin` is where the scene shows face, ears and neck."""
    model = new.model
    if method.surface == "face":
        return model.region("face")
    ears, cosines = model.region("ears"), facing(new)
    opacity: Floats = np.maximum(
        model.region("face"), _beyond_face(model) * ramp(cosines, *GRAZING)
    )
    if abs(texture.yaw_deg - new.pose.yaw_deg) > EAR_TURN_DEG:
        return opacity
    shown = np.minimum(texture.confidence.at(texture.coords_px), skin.at(new.vertices_px))
    for side in (model.mean_mm[:, 0] < 0, model.mean_mm[:, 0] > 0):
        weights = ears * side * cosines
        if weights @ shown > EAR_SEEN * weights.sum() + 1:
            opacity = np.maximum(opacity, ears * side)
    return opacity


def paint_head(
    coats: list[Coat], tone: Floats, texture: Texture, scene: Scene, new: Geometry, method: Method
) -> tuple[Box, Pixels, Pixels]:
    """A box, with colours and an alpha that are anti-aliased at every occluding contour."""
    assert scene.segmentation
    model, px_per_mm = new.model, new.pose.px_per_mm
    opacity = surface_opacity(texture, new, Mask.of_parts(scene.segmentation, SKIN_PARTS), method)
    points_px = np.concatenate([each.vertices_px[opacity > 0] for each in (scene.geometry, new)])
    box = box_around(points_px, MARGIN_MM * px_per_mm, scene.picture.pixels.shape)
    factor = SUPERSAMPLING if px_per_mm < FINE_PX_PER_MM else 1
    left, top, right, bottom = box
    points = new.vertices_px.copy()
    points[:, :2] = (points[:, :2] - (left - 0.5, top - 0.5)) * factor - 0.5
    size = (bottom - top) * factor, (right - left) * factor
    if method.complete:
        # Beyond the face, the target's own skin is a better filling than the model's.
        filled = model.region("face") * ramp(model.mean_mm[:, 1], *FILLED_BROW_MM)
        coats = [*coats[:-1], replace(coats[-1], weight=coats[-1].weight * filled)]
    fragments = rasterise(points, model.triangles, size)
    colours, alpha = paint(fragments, coats, tone, opacity, scene.picture.pixels.dtype)
    # An edge is as sharp as the photo's own, and no sharper.
    alpha = feather(alpha, scene.light.blur_mm * px_per_mm * factor)
    if factor == 1:
        return box, colours, alpha
    middles = (slice(factor // 2, None, factor),) * 2
    steps = cv2.morphologyEx(
        fragments.depth, cv2.MORPH_GRADIENT, np.ones((factor, factor), np.uint8)
    )
    inner = (steps[middles] < DEPTH_STEP_MM) & (alpha[middles] > 0)
    averaged, alpha = _averaged(colours, alpha, (right - left, bottom - top))
    return box, np.where(inner[..., None], colours[middles], averaged), alpha


@lru_cache(maxsize=4)
def _beyond_face(model: MorphableModel) -> Floats:
    face = model.region("face")
    from_face_mm = model.distances_mm(model.mean_mm[np.flatnonzero(face > 0.9)[::4]])
    by_ears = ramp(smooth_over_mesh(model.region("ears"), model.triangles, rounds=3), 0, 0.3)
    return np.asarray(model.region("head") * ramp(from_face_mm, *NECK_FADE_MM) * (1 - by_ears))


def _averaged(colours: Pixels, alpha: Pixels, size: tuple[int, int]) -> tuple[Pixels, Pixels]:
    weights = alpha.astype(np.float32)
    total: Floats = cv2.resize(colours * weights[..., None], size, interpolation=cv2.INTER_AREA)
    cover = cv2.resize(weights, size, interpolation=cv2.INTER_AREA)
    total /= np.maximum(cover, 1e-3)[..., None]
    return np.rint(total).astype(colours.dtype), np.rint(cover).astype(np.uint8)
