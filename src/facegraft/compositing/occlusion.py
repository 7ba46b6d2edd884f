"""Where a scene's old face shows, to the pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.compositing.matte import soft_matte
from facegraft.compositing.warp import covered_anchors
from facegraft.fitting.spectacles import find_spectacles, frames_over
from facegraft.method import Method
from facegraft.model.face import Scene
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import BROWS, CHIN
from facegraft.model.mask import Box, Mask, hull, ramp, scale_of
from facegraft.model.segmentation import FACE_PARTS, Part, Segmentation
from facegraft.perception.segmenter import move_points

# How sure the segmenter must be of a pixel: on a bare face, and once an object covers this many
# landmarks. Painting over that is a worse fault than leaving a little of the old face beside it.
SURE_FACE, COVERED_LANDMARKS = (0.4, 0.74), 3
# Hair thins out and shades the skin over this width, which a new face must not cut off.
HAIRLINE_MM = 12.5
_ABOUT_FEATURES = [*BROWS.ravel(), 123, 352, 135, 364, CHIN]


@dataclass(frozen=True, eq=False)
class Visibility:
    """Both are uint8 over a box."""

    face: Pixels
    kept: Pixels | None
    """The frames of spectacles and the soft hairline. `face` goes on behind them."""


def visibility(scene: Scene, box: Box, method: Method) -> Visibility:
    pixels, segmentation, kept = scene.picture.pixels, scene.segmentation, None
    if segmentation is None:
        matte = scene.mask.over(box)
    elif not method.complete:
        matte = soft_matte(pixels, segmentation, FACE_PARTS, box)
    else:
        parts = [*FACE_PARTS]
        kept = _hairline(scene.geometry, segmentation, box) if method.match_detail else None
        if spectacles := find_spectacles(pixels, scene.geometry, segmentation):
            frames = frames_over(spectacles, pixels, box)
            kept = frames if kept is None else cv2.max(kept, frames)
            parts.append(Part.SPECTACLES)
        covered = covered_anchors(scene.geometry, Mask.of_parts(segmentation, [Part.OTHER]))
        level = float(np.interp(covered.sum(), (0, COVERED_LANDMARKS), SURE_FACE))
        matte = soft_matte(pixels, segmentation, parts, box, level=level)
    if scene.hair:
        matte = np.minimum(matte, 1 - scene.hair.over(box))
    return Visibility(cv2.convertScaleAbs(matte, alpha=255), kept)


def _hairline(geometry: Geometry, segmentation: Segmentation, box: Box) -> Pixels:
    """Rises to 255 toward the hair, except where that lies over the features."""
    hair = Mask.of_parts(segmentation, [Part.HAIR])
    side = round(HAIRLINE_MM * geometry.pose.px_per_mm * scale_of(hair.from_picture)) | 1
    points_px = geometry.model.at_landmarks(geometry.vertices_px)[_ABOUT_FEATURES]
    features = hull(move_points(points_px, hair.from_picture), hair.values.shape)
    near, inner = (cv2.blur(each, (side, side)) for each in (hair.values, features))
    values = cv2.convertScaleAbs(ramp(near, 0.08, 0.5) * ramp(inner, 0.4, 0), alpha=255)
    return Mask(values, hair.from_picture).over(box)
