"""The background layer: the picture without the old contour (Blanz et al. 2004, section 5.1)."""

from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats
from facegraft.compositing.continuation import (
    continue_background,
    continue_neck,
    distance_px,
    signed_distance_px,
)
from facegraft.compositing.layers import Layer, draw
from facegraft.compositing.surroundings import CONTOUR_SLACK_MM, Surroundings, thick
from facegraft.model.face import Scene
from facegraft.model.mask import Box, ramp, within
from facegraft.model.pose import Pose

# The old face tints the pixels this far beyond its contour, or these many if that is more.
HALO_MM, HALO_PX = 3.0, 1.5
# Hair or neck that is thinner than twice this, beside the contour, is a brow's end or stubble.
SLIVER_MM = 3.0
# Above the earlobes, skin that borders hair or an ear is no contour, and stays.
EARLOBE_MM, ATTACHED_MM = (0, 58, 55), (5.0, 10.0)
# Where the contour has moved in by less than this, the picture's own is left alone.
RETREAT_MM = (0.2, 1.0)
# Hides the steps of a fill that is made of whole pixels.
SOFTEN_MM = 0.4
# Above this point the new head has the old one's outline.
FOREHEAD_MM = (0, -60, 10)
# Another complexion fades into the picture's own over this range below the chin.
CHIN_MM, RECOLOURED_NECK_MM = (0, 110, 10), (22.0, -15.0)


def reflected_layer(scene: Scene, around: Surroundings, new_face: Flags) -> Layer:
    """What `new_face` leaves bare of the old one, filled from beyond the old contour."""
    pose, old_face = scene.geometry.pose, around.depth_mm > 0
    px_per_mm = pose.px_per_mm
    below_ears_mm = _below_mm(pose, EARLOBE_MM, around.box)
    rest_of_head = thick(around.skin + around.hair - around.face > 0.5, SLIVER_MM * px_per_mm)
    pieces = cv2.connectedComponents((around.hair > 0.3).astype(np.uint8))[1]
    rest_of_head |= np.isin(pieces, np.unique(pieces[rest_of_head & (pieces > 0)]))
    # Either may miss a part that the other has: the tip of a nose, the end of a brow.
    nearby = distance_px(~old_face) < 2 * CONTOUR_SLACK_MM * px_per_mm
    old_face = (old_face | (nearby & (around.skin + around.hair > 0.3))) & ~rest_of_head
    halo_px, outside_px = max(HALO_MM * px_per_mm, HALO_PX), distance_px(~old_face)
    old_face = outside_px <= halo_px

    # The fill goes on under the new face's soft edge.
    beneath_px = 2 + 2 * scene.light.blur_mm * px_per_mm
    alpha = ramp(outside_px, 1.5 * halo_px, halo_px) * ramp(
        distance_px(new_face), beneath_px + 1, beneath_px
    )
    alpha *= around.clear * ramp(_below_mm(pose, FOREHEAD_MM, around.box), -10, 10)
    retreat_px = signed_distance_px(new_face) - signed_distance_px(around.depth_mm > 0)
    alpha *= ramp(cv2.blur(retreat_px, (5, 5)) / px_per_mm, *RETREAT_MM)
    detached = ramp(distance_px(~rest_of_head) / px_per_mm, *ATTACHED_MM)
    alpha *= np.maximum(detached, ramp(below_ears_mm, -5, 5))

    filled = continue_background(around.pixels, old_face, px_per_mm)
    neck = rest_of_head & (around.hair < 0.5) & (below_ears_mm > 10)
    bare = (alpha > 0) & (below_ears_mm > 0)
    raised, reached = continue_neck(around.pixels, old_face, bare, neck, _down(pose), px_per_mm)
    filled[reached] = raised[reached]
    soften_px = max(SOFTEN_MM * px_per_mm, 0.6)
    filled, alpha = (cv2.GaussianBlur(each, (0, 0), soften_px) for each in (filled, alpha))
    layer = around.pixels.copy()
    draw(layer, 0, 0, filled, cv2.convertScaleAbs(alpha, alpha=255))
    changed = (layer != scene.picture.pixels[within(around.box)]).any(axis=2)
    return Layer(around.box, layer, changed * np.uint8(255))


def recoloured(scene: Scene, around: Surroundings, gain: Floats) -> Surroundings:
    """The old skin times `gain`, so that the ears and the brow that stay suit a new complexion."""
    pose = scene.geometry.pose
    share = around.skin * ramp(_below_mm(pose, CHIN_MM, around.box), *RECOLOURED_NECK_MM)
    levels = around.pixels * (1 + share[..., None] * (gain - 1))
    dtype = around.pixels.dtype
    return replace(around, pixels=np.rint(levels).clip(0, np.iinfo(dtype).max).astype(dtype))


def _down(pose: Pose) -> Floats:
    """The head's own axis in the picture."""
    axis = pose.rotation[:2, 1]
    return np.asarray(axis / np.hypot(*axis))


def _below_mm(pose: Pose, point_mm: tuple[int, int, int], box: Box) -> Floats:
    """How far each pixel is below a point of the head."""
    x, y, _ = pose.project(np.array([point_mm]))[0]
    (left, top, right, bottom), down = box, _down(pose)
    below_px = (np.arange(top, bottom) - y)[:, None] * down[1] + (
        np.arange(left, right) - x
    ) * down[0]
    return np.asarray(below_px / pose.px_per_mm, np.float32)
