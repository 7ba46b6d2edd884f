"""Find what lies in front of a face. It is worked out once, and serves every face that goes in."""

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.spectacles import Spectacles, frames_over
from facegraft.fitting.view import facing
from facegraft.model.face import Occluders
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import BROWS, CHIN
from facegraft.model.mask import Mask, box_around, hull, ramp, scale_of
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.segmenter import move_points

# Hair thins out and shades the skin over this width, which a new face must not cut off.
HAIRLINE_MM = 12.5
# A landmark that faces the camera less is near the outline, where the background may seem a cover.
INSIDE_FACING = 0.33
_ABOUT_FEATURES = [*BROWS.ravel(), 123, 352, 135, 364, CHIN]


def find_occluders(
    pixels: Pixels, geometry: Geometry, segmentation: Segmentation, spectacles: Spectacles | None
) -> Occluders:
    covered = covered_landmarks(geometry, Mask.of_parts(segmentation, [Part.OTHER]))
    frames = _frames(pixels, spectacles) if spectacles else None
    return Occluders(covered, _hairline(geometry, segmentation), frames)


def covered_landmarks(geometry: Geometry, cover: Mask) -> Floats:
    """(468,): from 0 to 1, whether `cover` is in front of the face at about each landmark."""
    anchors = geometry.model.landmark_vertices[:, 0]
    inside = facing(geometry)[anchors] > INSIDE_FACING
    return np.asarray(inside * np.clip(4 * cover.at(geometry.vertices_px[anchors]) - 1.2, 0, 1))


def _frames(pixels: Pixels, spectacles: Spectacles) -> Mask:
    band = spectacles.dark_lenses
    height, width = band.values.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]], np.float32)
    corners_px = move_points(corners, cv2.invertAffineTransform(band.from_picture))
    box = box_around(corners_px, 0, pixels.shape)
    return Mask(
        frames_over(spectacles, pixels, box), np.array([[1.0, 0, -box[0]], [0, 1, -box[1]]])
    )


def _hairline(geometry: Geometry, segmentation: Segmentation) -> Mask:
    hair = Mask.of_parts(segmentation, [Part.HAIR])
    side = round(HAIRLINE_MM * geometry.pose.px_per_mm * scale_of(hair.from_picture)) | 1
    points_px = geometry.model.at_landmarks(geometry.vertices_px)[_ABOUT_FEATURES]
    features = hull(move_points(points_px, hair.from_picture), hair.values.shape)
    near, inner = (cv2.blur(each, (side, side)) for each in (hair.values, features))
    values = cv2.convertScaleAbs(ramp(near, 0.08, 0.5) * ramp(inner, 0.4, 0), alpha=255)
    return Mask(values, hair.from_picture)
