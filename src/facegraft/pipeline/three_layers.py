"""Background, face and hair, as Blanz et al. 2004 composite them in section 5."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Pixels
from facegraft.compositing.blending import finish, seam_field
from facegraft.compositing.continuation import continue_background, distance_px
from facegraft.compositing.hair import luminance_key, ramp
from facegraft.compositing.layers import Layer, Layers
from facegraft.compositing.matte import soft_matte
from facegraft.method import Method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box, Mask, box_around, within
from facegraft.model.segmentation import Part
from facegraft.pipeline.analyze import FACE_PARTS
from facegraft.pipeline.head import freedom, joined, render_head, surface_opacity
from facegraft.pipeline.relighting import new_tone
from facegraft.rendering.rasteriser import Fragments, rasterise

SKIN_PARTS = (*FACE_PARTS, Part.SKIN)
# Room for the background that is reflected.
MARGIN_MM = 14.0
# The fitted contour may miss the real one by this much. What is not skin any deeper in is an
# occluder, and is taken to reach this far out.
CONTOUR_SLACK_MM, OCCLUDER_REACH_MM = 6.0, 16.0
# The old face tints the pixels this far beyond its contour, or these many if that is more.
HALO_MM, HALO_PX = 1.2, 1.5
# Hair beside the old face is behind the parts of the new one that are this far forward.
FORWARD_MM = (20, 5)
SEAM_CELL_MM, SEAM_REACH_MM = 4.0, 10.0


@dataclass(frozen=True, eq=False)
class _Mattes:
    """What the picture shows over the box, from 0 to 1."""

    face: Floats
    skin: Floats
    """Face, ears and neck."""
    hair: Floats


def compose_three_layers(
    identity: Identity, expression: Expression, scene: Scene, new: Geometry, method: Method
) -> Layers:
    old, px_per_mm = scene.geometry, new.pose.px_per_mm
    new = joined(new, old)
    segmentation = scene.segmentation
    skin = Mask.of_parts(segmentation, SKIN_PARTS) if segmentation else scene.mask
    opacity = surface_opacity(identity.texture, new, skin, method)
    points_px = np.concatenate([each.vertices_px[opacity > 0] for each in (old, new)])
    box = box_around(points_px, MARGIN_MM * px_per_mm, scene.picture.pixels.shape)
    tone = new_tone(identity, scene, new, method)
    face = render_head(identity, expression, scene, new, tone, opacity, box, method)

    pixels = np.ascontiguousarray(scene.picture.pixels[within(box)])
    was, now = _fragments(old, box), _fragments(new, box)
    mattes = _mattes(scene, pixels, box, was)
    free = _unoccluded(scene, was, mattes)
    background = _background(scene, pixels, face, was, now, mattes, free)
    front = _front(scene, was, now, mattes, free)
    if method.skin == "target":
        face = _matched(face, pixels, background, mattes, px_per_mm, method)
    return Layers(background, face, _levels(front), px_per_mm, identity.synthetic)


def _fragments(geometry: Geometry, box: Box) -> Fragments:
    left, top, right, bottom = box
    points = geometry.vertices_px - np.array([left, top, 0], np.float32)
    return rasterise(points, geometry.model.triangles, (bottom - top, right - left))


def _mattes(scene: Scene, pixels: Pixels, box: Box, was: Fragments) -> _Mattes:
    if scene.segmentation is None:
        face = skin = scene.mask.over(box)
        hair = np.zeros_like(face)
    else:
        face, skin, hair = (
            soft_matte(scene.picture.pixels, scene.segmentation, parts, box)
            for parts in (FACE_PARTS, SKIN_PARTS, (Part.HAIR,))
        )
    if scene.hair:
        hair = scene.hair.over(box)
        return _Mattes(np.minimum(face, 1 - hair), np.minimum(skin, 1 - hair), hair)
    model = scene.geometry.model
    keyable = was.interpolate(model.region("face") * (1 - ramp(model.region("eyes"), 0, 0.3)))
    key, trust = luminance_key(pixels, hair, skin, keyable, scene.geometry.pose.px_per_mm)
    change = trust * (key * np.minimum(hair + skin, 1) - hair)
    return _Mattes(face, np.clip(skin - change, 0, 1), hair + change)


def _unoccluded(scene: Scene, was: Fragments, mattes: _Mattes) -> Floats:
    """0 around anything that lies across the old face's contour, such as a hand."""
    px_per_mm = scene.geometry.pose.px_per_mm
    deep = distance_px(_face_area(scene, was)) > CONTOUR_SLACK_MM * px_per_mm
    occluder = deep & (mattes.skin + mattes.hair < 0.3)
    return ramp(distance_px(~occluder) / px_per_mm, OCCLUDER_REACH_MM - 4, OCCLUDER_REACH_MM)


def _face_area(scene: Scene, fragments: Fragments) -> Flags:
    model = scene.geometry.model
    return fragments.interpolate(model.region("face") * (1 - model.region("neck"))) > 0.5


def _background(
    scene: Scene,
    pixels: Pixels,
    face: Layer,
    was: Fragments,
    now: Fragments,
    mattes: _Mattes,
    free: Floats,
) -> Layer:
    """The picture, with what the new face leaves bare of the old one taken out."""
    px_per_mm, fitted = scene.geometry.pose.px_per_mm, _face_area(scene, was)
    if scene.segmentation:
        fitted = (distance_px(~fitted) < CONTOUR_SLACK_MM * px_per_mm) & (mattes.face > 0.4)
    else:
        free = free * mattes.skin
    halo_px = max(HALO_MM * px_per_mm, HALO_PX)
    outside_px = distance_px(~fitted)
    old_face = outside_px <= halo_px + 1
    filled = continue_background(pixels, old_face, px_per_mm)
    beneath = ramp(distance_px(_face_area(scene, now)), 2.5, 1.5)
    alpha = ramp(outside_px, halo_px + 1, halo_px) * beneath * free
    return Layer(face.box, filled, _levels(alpha * ramp(_spread_freedom(scene, was), 0.1, 0.5)))


def _spread_freedom(scene: Scene, fragments: Fragments) -> Floats:
    """`freedom` over the box, carried a little beyond the mesh."""
    side = 2 * round(CONTOUR_SLACK_MM * scene.geometry.pose.px_per_mm) + 1
    own = fragments.interpolate(freedom(scene.geometry.model))
    spread = cv2.blur(own, (side, side))
    return np.asarray(
        spread / (cv2.blur(fragments.covered.astype(np.float32), (side, side)) + 0.01)
    )


def _front(scene: Scene, was: Fragments, now: Fragments, mattes: _Mattes, free: Floats) -> Floats:
    """All that is not skin, except the background and the far hair that the new face covers."""
    if scene.segmentation is None:
        # A mask of the user's says where the picture may change at all.
        return np.asarray(1 - mattes.skin)
    model, px_per_mm = scene.geometry.model, scene.geometry.pose.px_per_mm
    own = ramp(freedom(model), 0.1, 0.5) * (1 - model.region("neck"))
    # Grown by a pixel, since the anti-aliased edge reaches past the centres that are covered.
    grown = np.ones((3, 3), np.uint8)
    protruding = cv2.dilate(now.interpolate(own), grown) * free
    inside_mm = distance_px(_face_area(scene, was)) / px_per_mm
    over_hair = np.zeros_like(protruding)
    if scene.hair is None:
        forward = ramp(model.mean_mm[:, 2], *FORWARD_MM) * (1 - model.region("fringe"))
        over_hair = cv2.dilate(now.interpolate(forward), grown) * ramp(inside_mm, 3, 1)
    other = np.maximum(1 - mattes.skin - mattes.hair, 0)
    return np.asarray(other * (1 - protruding) + mattes.hair * (1 - protruding * over_hair))


def _matched(
    face: Layer,
    pixels: Pixels,
    background: Layer,
    mattes: _Mattes,
    px_per_mm: float,
    method: Method,
) -> Layer:
    """The face, brought to the colour of the skin that it fades into."""
    cell_px = max(round(SEAM_CELL_MM * px_per_mm), 1)
    skin = _levels(mattes.skin * (background.alpha == 0))
    field = seam_field(face.pixels, pixels, face.alpha, skin, cell_px, SEAM_REACH_MM * px_per_mm)
    grain_scale = px_per_mm if method.match_detail else None
    return replace(
        face, pixels=finish(face.pixels, pixels, face.alpha, field, cell_px, grain_scale)
    )


def _levels(matte: Floats) -> Pixels:
    return cv2.convertScaleAbs(matte, alpha=255)
