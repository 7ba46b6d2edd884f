"""The morphable model (Blanz et al. 2004, section 2; Nirkin et al. 2017, eq. 1).

Its frame is in mm: x to the picture's right, y down, z away from the camera, with the origin
between the eyes.
"""

from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.kernels import kernel

BUNDLED_MODEL = Path(__file__).parent / "data" / "morphable.npz"
_HALF_PRECISION = {"shape_basis", "expression_basis", "landmark_noise"}


@dataclass(frozen=True, eq=False)
class MorphableModel:
    """vertices = mean + shape @ shape_basis + expression @ expression_basis + pinned residual.

    Shape coefficients are in standard deviations, and expression units run from 0 to 1.
    """

    mean_mm: Floats
    """(vertices, 3)."""
    shape_basis: Floats
    """(99, vertices, 3)."""
    expression_basis: Floats
    """(units, vertices, 3)."""
    expression_names: Indices
    triangles: Indices
    """(triangles, 3). Membranes close the eyes and the mouth."""
    uv: Floats
    """(vertices, 2), from 0 to 1, in one piece and symmetric about u = 0.5."""
    mirror: Indices
    """Each vertex's twin across the midline."""
    region_names: Indices
    region_weights: Floats
    """(regions, vertices), from 0 to 1."""
    eye_rims: Indices
    """(left and right, upper and lower lid, n): the eye membranes' own vertices, left to right."""
    landmark_vertices: Indices
    """(468, 3): the triangle that each landmark lies on."""
    landmark_weights: Floats
    """(468, 3), barycentric."""
    landmark_scatter_mm: Floats
    """(468,): how far each landmark strays on its own."""
    landmark_noise: Floats
    """(k, 468, 3): how landmarks stray together between photos of one person."""
    pin_landmarks: Indices
    """(vertices, k): the landmarks whose residuals move each vertex."""
    pin_weights: Floats
    own_albedo: tuple[Pixels, Floats] | None = None
    """The mean and the basis of a user's model, in place of those of `appearance`."""

    def region(self, name: str) -> Floats:
        """How much each vertex belongs to a named part of the surface."""
        return self._regions[name]

    def vertices(
        self, shape: Floats, expression: Floats | None = None, residual_mm: Floats | None = None
    ) -> Floats:
        """(vertices, 3) in mm. `residual_mm` is (468, 3): what the landmarks move besides."""
        vertices = self.mean_mm + self.shape_offsets(shape)
        if expression is not None:
            vertices += _combine(np.asarray(expression, np.float32), self.expression_basis)
        if residual_mm is not None:
            residual_mm = np.ascontiguousarray(residual_mm, np.float32)
            vertices += _gather(residual_mm, self.pin_landmarks, self.pin_weights)
        return np.asarray(vertices)

    def shape_offsets(self, shape: Floats) -> Floats:
        return _combine(np.asarray(shape, np.float32), self.shape_basis)

    def distances_mm(self, points_mm: Floats) -> Floats:
        """(vertices,): from each vertex of the mean head to the nearest of (..., 3) points."""
        apart = self.mean_mm[:, None] - points_mm.reshape(-1, 3)
        return np.asarray(np.sqrt(np.einsum("ijk,ijk->ij", apart, apart).min(axis=1)))

    def at_landmarks(self, per_vertex: Floats) -> Floats:
        """(vertices, k) to (468, k)."""
        per_vertex = np.ascontiguousarray(per_vertex, np.float32)
        return _gather(per_vertex, self.landmark_vertices, self.landmark_weights)

    @cached_property
    def mean_landmarks_mm(self) -> Floats:
        return self.at_landmarks(self.mean_mm)

    @cached_property
    def _regions(self) -> dict[str, Floats]:
        return dict(zip(self.region_names.tolist(), self.region_weights, strict=True))


def save_model(model: MorphableModel, path: Path) -> None:
    arrays = {field.name: getattr(model, field.name) for field in fields(model)}
    del arrays["own_albedo"]
    arrays |= {name: arrays[name].astype(np.float16) for name in _HALF_PRECISION}
    np.savez_compressed(path, **arrays)


def load_model(path: Path) -> MorphableModel:
    with np.load(path) as stored:
        arrays = dict(stored)
    arrays |= {name: arrays[name].astype(np.float32) for name in _HALF_PRECISION}
    return MorphableModel(**arrays)


@cache
def default_model() -> MorphableModel:
    return load_model(BUNDLED_MODEL)


@kernel
def _combine(coefficients: Floats, basis: Floats) -> Floats:
    # Not a matrix product: most expression units are zero, and their rows need not be read.
    rows = basis.reshape(len(basis), -1)
    total = np.zeros(rows.shape[1], np.float32)
    for row in range(len(rows)):
        coefficient = coefficients[row]
        if coefficient:
            for column in range(len(total)):
                total[column] += coefficient * rows[row, column]
    return total.reshape(-1, 3)


@kernel
def _gather(values: Floats, indices: Indices, weights: Floats) -> Floats:
    mixed = np.empty((len(indices), values.shape[1]), np.float32)
    for row in range(len(indices)):
        for column in range(values.shape[1]):
            total = np.float32(0)
            for k in range(indices.shape[1]):
                total += weights[row, k] * values[np.uintp(indices[row, k]), column]
            mixed[row, column] = total
    return mixed
