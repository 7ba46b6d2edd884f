"""The points of the surface at which the model is compared with a photo."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.fitting.texture import MAP_SIDE_MM
from facegraft.model.appearance import PEDESTAL, mean_albedo, texture_basis
from facegraft.model.mask import sample
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.normals import shading_normals

SAMPLE_COUNT = 1400
# Eyes, nose and mouth place a face, so they are sampled this many times as densely.
FEATURE_DENSITY = 3.0
# Above this height the mean albedo is a guess, since few sitters showed skin there.
HAIRLINE_MM = -62.0
# The plastic number's two fractions spread points evenly in a square.
_EVEN_STEPS = np.array([0.7548776662, 0.5698402910])


@dataclass(frozen=True, eq=False)
class Samples:
    corners: Indices
    """(n, 3): the vertices of the triangle that each lies in."""
    shares: Floats
    """(n, 3), barycentric."""

    def of(self, per_vertex: Floats) -> Floats:
        """(vertices, ...) to (n, ...)."""
        return np.asarray(np.einsum("nk,nk...->n...", self.shares, per_vertex[self.corners]))


@lru_cache(maxsize=4)
def surface_samples(model: MorphableModel) -> Samples:
    x, y, _ = model.mean_mm.T
    central = np.exp(-((x / 50) ** 4) - ((y - 30) / 60) ** 4)
    usable = (model.region("face") > 0.9) & (model.region("mouth") < 0.9) & (y > HAIRLINE_MM)
    a, b, c = model.mean_mm[model.triangles.T]
    density = np.linalg.norm(np.cross(b - a, c - a), axis=1) * usable[model.triangles].all(axis=1)
    density *= 1 + (FEATURE_DENSITY - 1) * central[model.triangles].mean(axis=1)
    places = (np.arange(SAMPLE_COUNT) + 0.5) / SAMPLE_COUNT
    chosen = np.searchsorted(np.cumsum(density) / density.sum(), places)
    square = np.arange(SAMPLE_COUNT)[:, None] * _EVEN_STEPS % 1
    folded = np.where(square.sum(axis=1, keepdims=True) > 1, 1 - square, square)
    shares = np.column_stack([folded, 1 - folded.sum(axis=1)]).astype(np.float32)
    return Samples(model.triangles[chosen], shares)


@lru_cache(maxsize=4)
def vertex_slopes(model: MorphableModel) -> Floats:
    """(vertices, 3, shape, expression and flex): how the coefficients move each vertex."""
    rest = np.zeros(len(model.shape_basis))
    flexes = [model.vertices(rest, None, each) - model.mean_mm for each in model.landmark_noise]
    basis = np.concatenate([model.shape_basis, model.expression_basis, flexes])
    return np.ascontiguousarray(basis.transpose(1, 2, 0))


@lru_cache(maxsize=4)
def sample_slopes(model: MorphableModel) -> Floats:
    """(n, 6, shape, expression and flex): how each sample moves, then how its normal turns.

    The normals' part is taken on the mean face. That only slows the solver a little, since the
    residuals use the true normals.
    """
    moves, nudge = vertex_slopes(model), 0.25
    mean = shading_normals(model, model.mean_mm)
    nudged = [shading_normals(model, model.mean_mm + nudge * move.T) for move in moves.T]
    turns = (np.stack(nudged, axis=2) - mean[..., None]) / nudge
    return surface_samples(model).of(np.concatenate([moves, turns], axis=1))


@lru_cache(maxsize=16)
def sample_albedo(model: MorphableModel, blur_mm: float) -> tuple[Floats, Floats]:
    return texture_model_at(model, surface_samples(model).of(model.uv), blur_mm)


def texture_model_at(model: MorphableModel, uv: Floats, blur_mm: float) -> tuple[Floats, Floats]:
    """The mean of log(albedo + PEDESTAL), (n, 3), and its basis, (n, 3, k)."""

    def read(image: Floats) -> Floats:
        to_texels = np.array([[len(image), 0, -0.5], [0, len(image), -0.5]])
        return sample(image, to_texels, uv.clip(0.5 / len(image), 1 - 0.5 / len(image)))

    mean: Floats = mean_albedo(model).astype(np.float32)
    mean = cv2.GaussianBlur(mean, (0, 0), blur_mm * len(mean) / MAP_SIDE_MM)
    return np.log(read(mean) + PEDESTAL), np.stack(
        [read(each) for each in texture_basis(model)], axis=2
    )
