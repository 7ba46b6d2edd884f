"""A second look for a portrait's face that is too much covered for the usual search."""

import numpy as np

from facegraft.arrays import Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.model.segmentation import Part
from facegraft.perception.faces import prominence_px, search_faces
from facegraft.perception.guided import landmarks_in_box
from facegraft.perception.segmenter import move_points, segment

SMALLEST_SHARE = 0.15
"""Of the picture's shorter side. Weak evidence for a small face is mostly clutter."""
MIN_VISIBLE_SHARE = 0.25
"""Of the landmarks, at which the segmenter must see face."""


def find_hidden_face(pixels: Pixels) -> Landmarks | None:
    """The most prominent of the doubtful faces that the segmenter confirms."""
    height, width = pixels.shape[:2]
    smallest_px = max(SMALLEST_SHARE * min(height, width), 0.03 * max(height, width), 20)
    search = search_faces(pixels, thorough=True, smallest_px=smallest_px, any_roll=False)
    faces = [face for face in search.faces if face.width_px >= smallest_px]
    for box in search.boxes:
        (x, y), half = box.centre_px, box.side_px / 2
        if box.side_px >= smallest_px and 0 <= x < width and 0 <= y < height:
            faces.append(landmarks_in_box(pixels, (x - half, y - half, x + half, y + half)))
    seen = (face for face in faces if visible_share(pixels, face) >= MIN_VISIBLE_SHARE)
    return max(seen, key=lambda face: prominence_px(face, height, width), default=None)


def visible_share(pixels: Pixels, face: Landmarks) -> float:
    segmentation = segment(pixels, face)
    cells = move_points(face.points_px, segmentation.crop_from_picture)
    x, y = np.rint(cells).astype(int).clip(0, len(segmentation.probabilities) - 1).T
    return float(segmentation.probabilities[y, x][:, [Part.FACE, Part.LENS]].sum(axis=1).mean())
