"""Put a person and an expression into a scene (Blanz et al. 2004, sections 4 and 5)."""

import math
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Indices, Pixels
from facegraft.compositing.blending import feather, finish, seam_field
from facegraft.compositing.haze import hazed
from facegraft.compositing.layers import Layer, Layers
from facegraft.compositing.occlusion import visibility
from facegraft.compositing.warp import outline_warp
from facegraft.method import AUTO, Method, as_method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import box_around, within
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.drawing import fragments_over
from facegraft.rendering.painting import paint
from facegraft.transfer.coats import choose_coats
from facegraft.transfer.relighting import new_tone
from facegraft.transfer.shape import pose_face

FEATHER_MM = 1.7
# The new face fades out over this much before hair or a hand, which keeps their contact shadow.
CONTACT_MM = 1.5
SEAM_CELL_MM = 5.0
# A relit face is nearly right already, so the correction from its edge need not reach far.
SEAM_REACH_MM = 3.5


def compose(
    identity: Identity, expression: Expression, scene: Scene, *, method: Method | str = AUTO
) -> Layers:
    """The layers that show `identity` with `expression` in the place of the scene's face."""
    method = as_method(method)
    if method.region == "eyes":
        method = replace(method, shape="target", background="keep")
    new = pose_face(identity, expression, scene, method)
    if method.background == "reflect" and scene.segmentation is None:
        # Only the segmenter tells where the old contour, the ears and the neck are.
        method = replace(method, background="warp", surface="face", blend="gradient")
    if method.background == "reflect":
        from facegraft.pipeline.three_layers import compose_three_layers

        return compose_three_layers(identity, expression, scene, new, method)
    pixels, px_per_mm = scene.picture.pixels, new.pose.px_per_mm
    face = _render(identity, expression, scene, new, method)
    under, background = pixels[within(face.box)], None
    seen = visibility(scene, face.box, method)
    visible, kept = seen.face, seen.kept
    if method.background == "warp" and new is not scene.geometry:
        warp = outline_warp(scene, new, face.box)
        warped = warp.apply(pixels[within(warp.box)], warp.box)
        background = Layer(warp.box, warped, warp.moved())
        under, visible = warped[within(face.box, warp.box)], warp.apply(visible, face.box)
        kept = None if kept is None else warp.apply(kept, face.box)
    face = _blend(face, np.ascontiguousarray(under), visible, px_per_mm, method)
    if method.match_detail:
        face = replace(face, pixels=hazed(face.pixels, face.alpha, under, pixels))
        visible = feather(visible, CONTACT_MM * px_per_mm)
    if kept is not None:
        visible = cv2.min(visible, ~kept)
    return Layers(background, face, ~visible, px_per_mm, identity.synthetic)


def _render(
    identity: Identity, expression: Expression, scene: Scene, new: Geometry, method: Method
) -> Layer:
    region = "eyes" if method.region == "eyes" else method.surface
    triangles, vertices = _surface(new.model, region)
    box = box_around(new.vertices_px.take(vertices, axis=0), 2, scene.picture.pixels.shape)
    fragments = fragments_over(new, box, triangles)
    tone = new_tone(identity, scene, new, method)
    coats = choose_coats(identity, expression, scene, new, tone, method)
    if method.complete and method.skin == "target":
        # Around the edge of the face, the scene's own skin looks better than the model's.
        coats[-1] = replace(coats[-1], weight=1 - new.model.region("rim"))
    opacity = new.model.region(region)
    return Layer(box, *paint(fragments, coats, tone, opacity, scene.picture.pixels.dtype))


def _blend(face: Layer, under: Pixels, visible: Pixels, px_per_mm: float, method: Method) -> Layer:
    alpha = feather(face.alpha, FEATHER_MM * px_per_mm)
    relit = method.light != "none"
    cell_px = max(round(SEAM_CELL_MM * px_per_mm / (1 if relit else 2)), 1)
    field = np.zeros((1, 1, 3), np.float32)
    if method.blend == "gradient" and method.skin == "target":
        reach_px = SEAM_REACH_MM * px_per_mm if relit else math.inf
        field = seam_field(face.pixels, under, alpha, visible, cell_px, reach_px)
    grain_scale = px_per_mm if method.match_detail else None
    return Layer(
        face.box, finish(face.pixels, under, alpha, visible, field, cell_px, grain_scale), alpha
    )


@lru_cache(maxsize=16)
def _surface(model: MorphableModel, region: str) -> tuple[Indices, Indices]:
    """The triangles to draw, and the vertices that bound them."""
    inside = model.region(region) > 0
    # The nose may hide an eye, so all of the face is drawn even where it is clear.
    drawn = inside | (model.region("face") > 0)
    return model.triangles[drawn[model.triangles].any(axis=1)], np.flatnonzero(inside)
