"""Background, face and hair, as Blanz et al. 2004 composite them in section 5."""

from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.compositing.background import background_layer, recoloured
from facegraft.compositing.blending import finish, seam_field
from facegraft.compositing.layers import Layer, Layers
from facegraft.compositing.surroundings import (
    CONTOUR_SLACK_MM,
    SKIN_PARTS,
    Surroundings,
    face_area,
    surroundings_of,
)
from facegraft.fitting.spectacles import find_spectacles, frames_over
from facegraft.method import Method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Mask, box_around, ramp
from facegraft.pipeline.head import freedom, joined, render_head, surface_opacity
from facegraft.rendering.drawing import fragments_over
from facegraft.rendering.rasteriser import Fragments
from facegraft.transfer.relighting import new_tone

# Room for the background that is reflected.
MARGIN_MM = 16.0
# Hair beside the old face is behind the parts of the new one that are this far forward.
FORWARD_MM = (20, 5)
SEAM_CELL_MM, SEAM_REACH_MM = 4.0, 10.0


def compose_three_layers(
    identity: Identity, expression: Expression, scene: Scene, new: Geometry, method: Method
) -> Layers:
    assert scene.segmentation
    old, px_per_mm = scene.geometry, new.pose.px_per_mm
    new = joined(new, old)
    skin = Mask.of_parts(scene.segmentation, SKIN_PARTS)
    opacity = surface_opacity(identity.texture, new, skin, method)
    points_px = np.concatenate([each.vertices_px[opacity > 0] for each in (old, new)])
    box = box_around(points_px, MARGIN_MM * px_per_mm, scene.picture.pixels.shape)
    around, fragments = surroundings_of(scene, box), fragments_over(new, box)

    tone = new_tone(identity, scene, new, method)
    if method.skin == "source":
        around = recoloured(scene, around, np.median(tone / scene.light.tone, axis=0))
    background = background_layer(scene, around, face_area(new.model, fragments))
    face = render_head(identity, expression, scene, new, tone, opacity, box, method)
    face = _matched(face, around, background, px_per_mm, method)
    front = cv2.convertScaleAbs(_front(scene, around, fragments), alpha=255)
    if spectacles := find_spectacles(scene.picture.pixels, old, scene.segmentation):
        front = cv2.max(front, frames_over(spectacles, scene.picture.pixels, box))
    return Layers(background, face, front, px_per_mm, identity.synthetic)


def _front(scene: Scene, around: Surroundings, new: Fragments) -> Floats:
    """All that is not skin, except the background and the far hair that the new face covers."""
    model = scene.geometry.model

    def drawn(weights: Floats) -> Floats:
        # Grown by a pixel, since the anti-aliased edge reaches past the centres that are covered.
        return cv2.dilate(new.interpolate(weights), np.ones((3, 3), np.uint8))

    protruding = around.clear * drawn(ramp(freedom(model), 0, 0.3) * (1 - model.region("neck")))
    protruding *= ramp(around.depth_mm, CONTOUR_SLACK_MM + 3, CONTOUR_SLACK_MM + 1)
    hair = around.hair
    if scene.hair is None:
        forward = drawn(ramp(model.mean_mm[:, 2], *FORWARD_MM) * (1 - model.region("fringe")))
        hair = hair * (1 - protruding * forward * ramp(around.depth_mm, 3, 1))
    return np.asarray(np.maximum(1 - around.skin - around.hair, 0) * (1 - protruding) + hair)


def _matched(
    face: Layer, around: Surroundings, background: Layer, px_per_mm: float, method: Method
) -> Layer:
    """The face, brought to the colour of the skin that it fades into."""
    cell_px, reach_px = max(round(SEAM_CELL_MM * px_per_mm), 1), SEAM_REACH_MM * px_per_mm
    kept = (background.pixels == around.pixels).all(axis=2)
    skin = cv2.convertScaleAbs(around.skin * kept, alpha=255)
    field = seam_field(face.pixels, around.pixels, face.alpha, skin, cell_px, reach_px)
    grain_scale = px_per_mm if method.match_detail else None
    pixels = finish(face.pixels, around.pixels, face.alpha, skin, field, cell_px, grain_scale)
    return replace(face, pixels=pixels)
