"""Where a scene's old face shows, to the pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.compositing.matte import soft_matte
from facegraft.compositing.warp import covered_anchors
from facegraft.fitting.frames import find_spectacles, frames_over
from facegraft.method import Method
from facegraft.model.face import Scene
from facegraft.model.mask import Box, Mask
from facegraft.model.segmentation import Part
from facegraft.pipeline.analyze import FACE_PARTS

# How sure the segmenter must be of a pixel: on a bare face, and once an object covers this many
# landmarks. Painting over that is a worse fault than leaving a little of the old face beside it.
SURE_FACE, COVERED_LANDMARKS = (0.36, 0.62), 3


@dataclass(frozen=True, eq=False)
class Visibility:
    """Both are uint8 over a box."""

    face: Pixels
    frames: Pixels | None
    """Of spectacles. `face` goes on behind them."""


def visibility(scene: Scene, box: Box, method: Method) -> Visibility:
    pixels, segmentation, frames = scene.picture.pixels, scene.segmentation, None
    if segmentation is None:
        matte = scene.mask.over(box)
    elif not method.complete:
        matte = soft_matte(pixels, segmentation, FACE_PARTS, box)
    else:
        if spectacles := find_spectacles(pixels, scene.geometry, segmentation):
            frames = frames_over(spectacles, pixels, box)
        parts = FACE_PARTS if frames is None else (*FACE_PARTS, Part.SPECTACLES)
        covered = covered_anchors(scene.geometry, Mask.of_parts(segmentation, [Part.OTHER]))
        level = float(np.interp(covered.sum(), (0, COVERED_LANDMARKS), SURE_FACE))
        matte = soft_matte(pixels, segmentation, parts, box, level=level)
    if scene.hair:
        matte = np.minimum(matte, 1 - scene.hair.over(box))
    return Visibility(cv2.convertScaleAbs(matte, alpha=255), frames)
