"""The morphable model's mesh, rasterised over a picture or as its flat map."""

import numpy as np

from facegraft.model.geometry import Geometry
from facegraft.model.mask import Box
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.rasteriser import Fragments, rasterise


def fragments_over(geometry: Geometry, box: Box) -> Fragments:
    """The posed head, within a box of its picture."""
    left, top, right, bottom = box
    points = geometry.vertices_px - np.array([left, top, 0], np.float32)
    return rasterise(points, geometry.model.triangles, (bottom - top, right - left))


def flat_layout(model: MorphableModel, side_px: int) -> Fragments:
    """The surface, laid out by its `uv` on a square."""
    points = np.column_stack([model.uv * side_px - 0.5, np.zeros(len(model.uv))])
    return rasterise(points, model.triangles, (side_px, side_px))
