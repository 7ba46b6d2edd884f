"""The morphable model's mesh, rasterised over a picture or as its flat map."""

import numpy as np

from facegraft.arrays import Indices
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.rasteriser import Fragments, rasterise


def fragments_over(geometry: Geometry, box: Box, triangles: Indices | None = None) -> Fragments:
    """The posed head, or only these triangles of it, within a box of its picture."""
    left, top, right, bottom = box
    points = geometry.vertices_px - np.array([left, top, 0], np.float32)
    drawn = geometry.model.triangles if triangles is None else triangles
    return rasterise(points, drawn, (bottom - top, right - left))


def flat_layout(model: MorphableModel, side_px: int) -> Fragments:
    """The surface, laid out by its `uv` on a square."""
    points = np.column_stack([model.uv * side_px - 0.5, np.zeros(len(model.uv))])
    return rasterise(points, model.triangles, (side_px, side_px))
