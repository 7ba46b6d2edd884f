"""The normals that a face is lit by."""

from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.geometry import Geometry
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.surface import smooth_over_mesh, vertex_normals

CHEEK_RADIUS_MM = 110
SMOOTHING_ROUNDS = 2


def shading_normals(model: MorphableModel, vertices_mm: Floats) -> Floats:
    """(vertices, 3) in the model's frame, without the creases of lids, lips and ears.

    A photo's creases never lie exactly on the model's, so lighting them would draw them twice.
    """
    normals = vertex_normals(vertices_mm, model.triangles)
    creases, outward = _creases(model)
    normals += creases * (outward - normals)
    return unit(smooth_over_mesh(normals, model.triangles, rounds=SMOOTHING_ROUNDS))


@lru_cache(maxsize=4)
def _creases(model: MorphableModel) -> tuple[Floats, Floats]:
    """How far each vertex is in one, and the normal of a smooth face there."""
    creases = np.maximum.reduce([model.region(name) for name in ("lids", "mouth", "ears")])
    outward = model.mean_mm * [1 / CHEEK_RADIUS_MM, 0, 0] - [0, 0, 1]
    return np.repeat(creases[:, None], 3, axis=1), outward.astype(np.float32)


def camera_normals(geometry: Geometry) -> Floats:
    """The shading normals of a posed face, in the camera's frame."""
    return np.asarray(
        shading_normals(geometry.model, geometry.vertices_mm) @ geometry.pose.rotation.T
    )


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-9))
