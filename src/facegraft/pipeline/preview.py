"""A small picture of what was found on a face."""

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Mask, box_around, within
from facegraft.perception.segmenter import move_points

SIDE_PX, MARGIN_MM = 320, 40.0
BEYOND_MASK, LANDMARK_COLOUR = 0.45, (80, 255, 120)


def preview_png(pixels: Pixels, geometry: Geometry, mask: Mask) -> bytes:
    """The head, dimmed where the face is not seen, with a dot on each fitted landmark."""
    points_px = geometry.model.at_landmarks(geometry.vertices_px)
    box = box_around(points_px, MARGIN_MM * geometry.pose.px_per_mm, pixels.shape)
    shown = pixels[within(box)] * (BEYOND_MASK + (1 - BEYOND_MASK) * mask.over(box)[..., None])
    scale = SIDE_PX / max(shown.shape)
    small = cv2.resize(shown, None, None, scale, scale, cv2.INTER_AREA)
    small = cv2.convertScaleAbs(small, alpha=255 / np.iinfo(pixels.dtype).max)
    to_small = scale * np.array([[1, 0, -box[0]], [0, 1, -box[1]]])
    for x, y in np.rint(move_points(points_px, to_small)[:, :2]).astype(int).tolist():
        cv2.circle(small, (x, y), 0, LANDMARK_COLOUR)
    return cv2.imencode(".png", small[..., ::-1])[1].tobytes()
