"""Bend the picture so that the old face takes the new one's shape.

What must not bend holds the picture still, and the face gives way to it: the part of the move
that reaches it is spread out smoothly and taken off, which leaves the features their new shape.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.occluders import covered_landmarks
from facegraft.fitting.view import facing
from facegraft.kernels import kernel
from facegraft.model.face import Scene
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box, Mask, box_around, ramp, resample, within
from facegraft.model.segmentation import Part
from facegraft.rendering.membrane import membrane
from facegraft.rendering.rasteriser import rasterise

CELL_MM, LEAST_CELL_PX = 3.0, 3.0
MARGIN_MM = 22.0
# How far into the face it is felt that something holds the picture.
GIVING_WAY_MM = 18.0
# Hair and the background's edges hold from this far beyond the face.
CLEARANCE_CELLS = 2
# An edge begins to hold at this step, in levels of 255, and holds fully at this one.
EDGE_LEVELS = 10, 30


@dataclass(frozen=True, eq=False)
class Warp:
    box: Box
    field_px: Floats
    """(rows, columns, 2), over the box: from each cell to the place that it comes from."""
    sources_px: Floats
    """(height, width, 2): for each pixel of the box, where in the box it comes from."""

    def moved(self) -> Pixels:
        """255 over the box wherever the picture moves."""
        still = cv2.inRange(self.field_px, (-0.02, -0.02), (0.02, 0.02))
        moving = cv2.dilate(cv2.bitwise_not(still), np.ones((3, 3), np.uint8))
        return cv2.resize(moving, self.sources_px.shape[1::-1], interpolation=cv2.INTER_NEAREST)

    def apply(self, image: Pixels, part: Box, how: int = cv2.INTER_LINEAR) -> Pixels:
        """Warp `image`, which covers `part` of the box."""
        left, top, right, bottom = (abs(a - b) for a, b in zip(part, self.box, strict=True))
        if part != self.box:
            image = cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_REPLICATE)
        return resample(image, self.sources_px[within(part, self.box)], cv2.BORDER_REPLICATE, how)


def shape_warp(scene: Scene, new: Geometry, face_box: Box, *, spare_surroundings: bool) -> Warp:
    """Things in front of the face never move, and with `spare_surroundings`, nor do hair and the
    edges of the background."""
    old, model, pixels = scene.geometry, new.model, scene.picture.pixels
    px_per_mm = old.pose.px_per_mm
    box = box_around(np.reshape(face_box, (2, 2)), MARGIN_MM * px_per_mm, pixels.shape)
    width, height = box[2] - box[0], box[3] - box[1]
    cell_px = max(CELL_MM * px_per_mm, LEAST_CELL_PX)
    rows, columns = (max(round(side / cell_px), 4) for side in (height, width))
    to_cells = _to_cells(box, (rows, columns))

    points = new.vertices_px.copy()
    points[:, :2] = cv2.transform(points[None, :, :2], to_cells)[0]
    moves_px = old.vertices_px[:, :2] - new.vertices_px[:, :2]
    trust = model.region("face") * np.minimum(facing(old) * 4 + 0.1, 1)
    drawn = rasterise(points, model.triangles, (rows, columns))
    trust, *moves = cv2.split(drawn.interpolate(np.column_stack([trust, moves_px])))
    weights, border = trust**2, _border(rows, columns)
    wanted = membrane(cv2.merge([weights * each for each in moves]), weights + 5 * border)

    grid = Mask(trust, to_cells)
    fixed = np.maximum(_in_front(scene, grid), border)
    held = np.maximum(fixed, _surroundings(scene, grid, box)) if spare_surroundings else fixed
    field = wanted - membrane(
        wanted * held[..., None], held, reach_cells=GIVING_WAY_MM * px_per_mm / cell_px
    )
    field = cv2.GaussianBlur(field, (3, 3), 0) * (1 - fixed)[..., None]

    sources_px = cv2.resize(field, (width, height))
    _add_own_places(sources_px)
    return Warp(box, field, sources_px)


@kernel
def _add_own_places(moves_px: Floats) -> None:
    for y in range(moves_px.shape[0]):
        for x in range(moves_px.shape[1]):
            moves_px[y, x, 0] += x
            moves_px[y, x, 1] += y


def _to_cells(box: Box, shape: tuple[int, ...]) -> Floats:
    across, down = shape[1] / (box[2] - box[0]), shape[0] / (box[3] - box[1])
    left, top = (0.5 - box[0]) * across - 0.5, (0.5 - box[1]) * down - 0.5
    return np.array([[across, 0, left], [0, down, top]])


def _border(rows: int, columns: int) -> Floats:
    return np.pad(np.zeros((rows - 2, columns - 2), np.float32), 1, constant_values=1)


def _in_front(scene: Scene, grid: Mask) -> Floats:
    """1 on hands, objects, spectacles and what the user has masked, with a margin."""
    covers = [scene.hair.on_grid_of(grid)] if scene.hair else []
    if scene.segmentation is None:
        cover = Mask(1 - scene.mask.values, scene.mask.from_picture)
    else:
        covers.append(Mask.of_parts(scene.segmentation, [Part.SPECTACLES]).on_grid_of(grid))
        cover = Mask.of_parts(scene.segmentation, [Part.OTHER])
    # An object cannot be told from the background where it reaches past the face.
    share = min(float(covered_landmarks(scene.geometry, cover).sum()), 1)
    covers.append(share * cover.on_grid_of(grid))
    return cv2.dilate(ramp(np.maximum.reduce(covers), 0.15, 0.5), np.ones((3, 3), np.uint8))


def _surroundings(scene: Scene, grid: Mask, box: Box) -> Floats:
    """From 0 to 1: hair, and edges that are not the face's own."""
    rows, columns = grid.values.shape
    part = scene.picture.pixels[within(box)]
    green = cv2.resize(part, (3 * columns, 3 * rows))[..., 1] * np.float32(
        255 / np.iinfo(part.dtype).max
    )
    steps = cv2.morphologyEx(cv2.blur(green, (2, 2)), cv2.MORPH_GRADIENT, np.ones((4, 4), np.uint8))
    held, face = ramp(steps[1::3, 1::3], *EDGE_LEVELS), scene.mask.on_grid_of(grid)
    if segmentation := scene.segmentation:
        hair, other = (
            Mask.of_parts(segmentation, [p]).on_grid_of(grid) for p in (Part.HAIR, Part.SKIN)
        )
        held = np.maximum(held * (1 - other), hair)
    near = np.ones((2 * CLEARANCE_CELLS + 1,) * 2, np.uint8)
    return np.asarray(held * ramp(cv2.dilate(face, near), 0.5, 0.2))
