"""Bend the picture so that the old face's outline meets the new one's."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.occluders import covered_landmarks
from facegraft.fitting.view import facing
from facegraft.kernels import kernel
from facegraft.model.face import Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box, Mask, box_around, resample, within
from facegraft.model.segmentation import Part
from facegraft.rendering.membrane import membrane

CELL_MM = 8.0
MARGIN_MM = 26.0
# Whatever is in front of the face must not move, and nor may the picture this near to it.
REACH_CELLS = {Part.OTHER: 5, Part.SPECTACLES: 2}


@dataclass(frozen=True, eq=False)
class Warp:
    box: Box
    sources_px: Floats
    """(height, width, 2): for each pixel of the box, where in the box it comes from."""
    field_px: Floats
    """The coarse grid of moves that it was spread from."""

    def moved(self) -> Pixels:
        """255 over the box wherever the picture moves."""
        moving = (np.abs(self.field_px).max(axis=2) > 0.02).astype(np.uint8) * 255
        moving = cv2.dilate(moving, np.ones((3, 3), np.uint8))
        size = self.sources_px.shape[1::-1]
        return cv2.resize(moving, size, interpolation=cv2.INTER_NEAREST)

    def apply(self, image: Pixels, part: Box) -> Pixels:
        """Warp `image`, which covers `part` of the box."""
        left, top, right, bottom = (abs(a - b) for a, b in zip(part, self.box, strict=True))
        if part != self.box:
            image = cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_REPLICATE)
        places = self.sources_px[within(part, self.box)]
        return resample(image, places, cv2.BORDER_REPLICATE)


def outline_warp(scene: Scene, new: Geometry, face_box: Box) -> Warp:
    old, model = scene.geometry, new.model
    px_per_mm = old.pose.px_per_mm
    anchors = model.landmark_vertices[:, 0]
    old_px, new_px = old.vertices_px[anchors, :2], new.vertices_px[anchors, :2]
    around = box_around(new_px, MARGIN_MM * px_per_mm, scene.picture.pixels.shape)
    left, top = min(around[0], face_box[0]), min(around[1], face_box[1])
    right, bottom = max(around[2], face_box[2]), max(around[3], face_box[3])
    cell_px = CELL_MM * px_per_mm
    rows, columns = (max(round(side / cell_px), 3) + 1 for side in (bottom - top, right - left))
    step_px = np.array([(right - left) / (columns - 1), (bottom - top) / (rows - 1)], np.float32)
    cells = (new_px - np.array([left, top], np.float32)) / step_px

    seen = np.minimum(facing(old)[anchors] * 4 + 0.1, 1)
    moves_px = (old_px - new_px) * (1 - model.region("fringe")[anchors, None])
    pulls, weights = _splat(cells, moves_px, seen, rows, columns)
    weights[[0, -1]] = weights[:, [0, -1]] = 5  # The box's edge holds still.
    field: Floats = cv2.GaussianBlur(membrane(pulls, weights), (3, 3), 0)
    for cover, reach_cells in _covers(scene):
        covered = covered_landmarks(old, cover)
        if covered.any():
            blocked = _splat(cells, moves_px, covered, rows, columns)[1]
            square = np.ones((2 * reach_cells + 1,) * 2, np.uint8)
            still = cv2.dilate(np.minimum(blocked, 1), square)
            field *= 1 - cv2.blur(still, (3, 3))[..., None]
    field[[0, -1]] = field[:, [0, -1]] = 0
    return Warp((left, top, right, bottom), _spread(field, bottom - top, right - left), field)


def _covers(scene: Scene) -> list[tuple[Mask, int]]:
    """Each kind of thing in front, and its reach in cells."""
    if scene.segmentation is None:
        return [(replace(scene.mask, values=1 - scene.mask.values), REACH_CELLS[Part.OTHER])]
    return [
        (Mask.of_parts(scene.segmentation, [part]), cells) for part, cells in REACH_CELLS.items()
    ]


@kernel
def _splat(
    cells: Floats, values: Floats, trust: Floats, rows: int, columns: int
) -> tuple[Floats, Floats]:
    pulls, weights = np.zeros((rows, columns, 2), np.float32), np.zeros((rows, columns), np.float32)
    for index in range(len(cells)):
        x, y = int(np.rint(cells[index, 0])), int(np.rint(cells[index, 1]))
        if 0 < x < columns - 1 and 0 < y < rows - 1:
            weights[y, x] += trust[index]
            pulls[y, x, 0] += trust[index] * values[index, 0]
            pulls[y, x, 1] += trust[index] * values[index, 1]
    return pulls, weights


@kernel
def _spread(field: Floats, height: int, width: int) -> Floats:
    """Each pixel's own place plus the field, whose corners are the box's."""
    rows, columns = field.shape[:2]
    wide = np.empty((rows, 2 * width), np.float32)
    for x in range(width):
        position = x * (columns - 1) / max(width - 1, 1)
        before = min(int(position), columns - 2)
        for row in range(rows):
            for axis in range(2):
                start, end = field[row, before, axis], field[row, before + 1, axis]
                own = x if axis == 0 else row * (height - 1) / (rows - 1)
                wide[row, 2 * x + axis] = own + start + (position - before) * (end - start)
    sources = np.empty((height, 2 * width), np.float32)
    for y in range(height):
        position = y * (rows - 1) / max(height - 1, 1)
        above = min(int(position), rows - 2)
        share, upper, lower = np.float32(position - above), wide[above], wide[above + 1]
        for x in range(2 * width):
            sources[y, x] = upper[x] + share * (lower[x] - upper[x])
    return sources.reshape(height, width, 2)
