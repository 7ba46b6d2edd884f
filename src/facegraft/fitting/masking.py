"""What the user says is covered: hair drawn on the picture, and named parts of the surface."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Mask, scale_of
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.segmenter import move_points
from facegraft.rendering.rasteriser import rasterise

# A real ear is often larger than the model's.
MARGIN_MM = 3.0


def without(mask: Mask, other: Mask) -> Mask:
    """`mask`, less wherever `other` is."""
    return Mask(np.minimum(mask.values, 1 - other.on_grid_of(mask)), mask.from_picture)


def without_parts(mask: Mask, geometry: Geometry, names: Iterable[str]) -> Mask:
    """`mask`, less the named surface masks as the photo shows them (Blanz et al. 2004, 5.2)."""
    for name in names:
        cover = _around(geometry, geometry.model.region(name), mask)
        mask = Mask(mask.values * (1 - cover), mask.from_picture)
    return mask


def with_ears_and_neck(mask: Mask, segmentation: Segmentation, geometry: Geometry) -> Mask:
    """`mask`, on the segmentation's grid, plus the skin that lies where ears and neck should."""
    model, skin = geometry.model, segmentation.probabilities[..., Part.SKIN]
    expected = _around(geometry, np.maximum(model.region("ears"), model.region("neck")), mask)
    return Mask(mask.values + skin * expected, mask.from_picture)


def hairless(segmentation: Segmentation, geometry: Geometry) -> Segmentation:
    """What was taken for hair is face within the face, and background beyond it."""
    probabilities, face = segmentation.probabilities.copy(), geometry.model.region("face")
    inside = _drawn(geometry, face, segmentation.crop_from_picture, probabilities.shape[:2])
    probabilities[..., Part.FACE] += inside * probabilities[..., Part.HAIR]
    probabilities[..., Part.OTHER] += (1 - inside) * probabilities[..., Part.HAIR]
    probabilities[..., Part.HAIR] = 0
    return replace(segmentation, probabilities=probabilities)


def _around(geometry: Geometry, weights: Floats, grid: Mask) -> Floats:
    cells_per_mm = geometry.pose.px_per_mm * scale_of(grid.from_picture)
    side = 2 * round(MARGIN_MM * cells_per_mm) + 1
    drawn = _drawn(geometry, weights, grid.from_picture, grid.values.shape)
    return cv2.dilate(drawn, np.ones((side, side), np.uint8))


def _drawn(geometry: Geometry, weights: Floats, to_cells: Floats, shape: tuple[int, ...]) -> Floats:
    points = geometry.vertices_px.copy()
    points[:, :2] = move_points(points, to_cells)
    return rasterise(points, geometry.model.triangles, (shape[0], shape[1])).interpolate(weights)
