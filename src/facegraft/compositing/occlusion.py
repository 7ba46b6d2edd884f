"""The occlusion stage: what stays in front of a new face, to the pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.background import Background
from facegraft.compositing.matte import soft_matte
from facegraft.compositing.surroundings import CONTOUR_SLACK_MM, Surroundings
from facegraft.method import Method
from facegraft.model.face import Occluders, Scene
from facegraft.model.mask import Box, ramp
from facegraft.model.segmentation import FACE_PARTS, Part
from facegraft.rendering.edges import feather
from facegraft.transfer.head import freedom

# How sure the segmenter must be of a pixel: on a bare face, and once an object covers this many
# landmarks. Painting over an object is a worse fault than leaving a little of the old face.
SURE_FACE, COVERED_LANDMARKS = (0.4, 0.74), 3
# The new face fades out over this much before hair or a hand, which keeps their contact shadow.
CONTACT_MM = 1.5
# Hair beside the old face is behind the parts of the new one that are this far forward.
FORWARD_MM = (20, 5)


@dataclass(frozen=True, eq=False)
class Occlusion:
    """Both are uint8 over the new face's box."""

    skin: Pixels
    """Where the background shows skin, whose colour and grain the new face should meet."""
    front: Pixels
    """What stays in front of the new face."""


def occlude(scene: Scene, background: Background, box: Box, method: Method) -> Occlusion:
    occluders = scene.occluders if method.complete else None
    kept = [occluders.frames] if occluders and occluders.frames else []
    if around := background.around:
        assert background.layer
        unfilled = (background.layer.pixels == around.pixels).all(axis=2)
        skin, front = _levels(around.skin * unfilled), _levels(_front_of_head(scene, around))
    else:
        skin = _levels(_uncovered_face(scene, occluders, box))
        skin = background.warp.apply(skin, box) if background.warp else skin
        front = ~skin
        if method.match_detail:
            front = ~feather(skin, CONTACT_MM * scene.geometry.pose.px_per_mm)
            kept += [occluders.hairline] if occluders else []
    if kept:
        matte = np.maximum.reduce([each.over(box) for each in kept])
        front = cv2.max(front, background.warp.apply(matte, box) if background.warp else matte)
    return Occlusion(skin, front)


def _uncovered_face(scene: Scene, occluders: Occluders | None, box: Box) -> Floats:
    """The old face. It goes on behind the frames of spectacles, which have a finer matte."""
    parts, level = [*FACE_PARTS], 0.5
    if occluders:
        parts += [Part.SPECTACLES] if occluders.frames else []
        level = float(np.interp(occluders.covered.sum(), (0, COVERED_LANDMARKS), SURE_FACE))
    if scene.segmentation is None:
        matte = scene.mask.over(box)
    else:
        matte = soft_matte(scene.picture.pixels, scene.segmentation, parts, box, level=level)
    return np.minimum(matte, 1 - scene.hair.over(box)) if scene.hair else matte


def _front_of_head(scene: Scene, around: Surroundings) -> Floats:
    """The hair layer of Blanz et al. 2004, section 5.3.

    It is all that is not skin, except the background and the far hair that the new face covers.
    """
    model = scene.geometry.model

    def drawn(weights: Floats) -> Floats:
        # Grown by a pixel, since the anti-aliased edge reaches past the centres that are covered.
        return cv2.dilate(around.new_face.interpolate(weights), np.ones((3, 3), np.uint8))

    protruding = around.clear * drawn(ramp(freedom(model), 0, 0.3) * (1 - model.region("neck")))
    protruding *= ramp(around.depth_mm, CONTOUR_SLACK_MM + 3, CONTOUR_SLACK_MM + 1)
    hair = around.hair
    if scene.hair is None:
        forward = drawn(ramp(model.mean_mm[:, 2], *FORWARD_MM) * (1 - model.region("fringe")))
        hair = hair * (1 - protruding * forward * ramp(around.depth_mm, 3, 1))
    return np.asarray(np.maximum(1 - around.skin - around.hair, 0) * (1 - protruding) + hair)


def _levels(matte: Floats) -> Pixels:
    return cv2.convertScaleAbs(matte, alpha=255)
