"""Regularised, bounded least squares from landmarks to coefficients.

The cost is |offsets - basis @ x|² in a metric that depends only on where the camera is, plus
|x|² for the priors. So the normal equations are factored once for each coarse direction of view,
and a fit is one product with the basis and a small bounded problem.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.kernels import kernel
from facegraft.model.morphable import MorphableModel
from facegraft.model.pose import Pose, rotation_from_angles
from facegraft.rendering.surface import smooth_over_mesh, vertex_normals

VIEW_STEP_DEG = 15
MOTION_COUNT = 7
# The network's depth is a guess, where x and y are seen.
DEPTH_WEIGHT = 0.3
HIDDEN_WEIGHT = 0.15
# Small, or the units would explain thick lips and narrow eyes, which belong to the person.
EXPRESSION_SPREAD = 0.07
SWEEPS = 25


@dataclass(frozen=True)
class Unknowns:
    """What is solved for besides the expression."""

    shape: bool
    spatial: bool
    """Use depth and hidden points, and let the pose move. Otherwise this is Nirkin's eq. 3."""


@dataclass(frozen=True, eq=False)
class Solution:
    motion: Floats
    """A small rotation vector, a translation in mm and a relative change of size."""
    shape: Floats
    expression: Floats


@dataclass(frozen=True, eq=False)
class _System:
    weights: Floats
    view: Floats
    depth_weight: float
    free_inverse: Floats
    free_from_bounded: Floats
    bounded_gram: Floats


def solve(model: MorphableModel, pose: Pose, offsets_mm: Floats, unknowns: Unknowns) -> Solution:
    """Explain `offsets_mm`, (468, 3) in the model's frame."""
    system = _system(model, *view_bin(pose), unknowns)
    basis = _basis(model)
    pull = basis @ _weigh(offsets_mm, system.weights, system.view, system.depth_weight).ravel()
    free_pull, bounded_pull = pull[: len(system.free_inverse)], pull[len(system.free_inverse) :]
    expression = _bounded(system.bounded_gram, bounded_pull - free_pull @ system.free_from_bounded)
    free = system.free_inverse @ free_pull - system.free_from_bounded @ expression
    shape = free[MOTION_COUNT : MOTION_COUNT + len(model.shape_basis)]
    return Solution(free[:MOTION_COUNT], shape.astype(np.float32), expression.astype(np.float32))


def landmarks_of(model: MorphableModel, shape: Floats, expression: Floats | None = None) -> Floats:
    """The landmarks of a face, without building its whole mesh. (468, 3) in mm."""
    basis = _basis(model)
    offsets = shape @ basis[MOTION_COUNT : MOTION_COUNT + len(shape)]
    if expression is not None:
        offsets += expression @ basis[-len(expression) :]
    return np.asarray(model.mean_landmarks_mm + offsets.reshape(-1, 3))


def similarity_motions(points_mm: Floats) -> list[Floats]:
    """How (n, 3) points move under each small turn, each shift, and a change of size."""
    turns = [np.cross(axis, points_mm) for axis in np.eye(3)]
    return [*turns, *(np.broadcast_to(axis, points_mm.shape) for axis in np.eye(3)), points_mm]


def view_bin(pose: Pose) -> tuple[int, int]:
    yaw, pitch = (round(angle / VIEW_STEP_DEG) for angle in (pose.yaw_deg, pose.pitch_deg))
    return yaw * VIEW_STEP_DEG, pitch * VIEW_STEP_DEG


@lru_cache(maxsize=256)
def landmark_visibility(model: MorphableModel, yaw_deg: int, pitch_deg: int) -> Floats:
    """From 0 for a landmark that faces away from the camera to 1 for one that faces it."""
    facing = _landmark_normals(model) @ -rotation_from_angles(yaw_deg, pitch_deg)[2]
    return np.asarray(np.clip((facing + 0.2) / 0.4, 0, 1), np.float32)


@lru_cache(maxsize=4)
def _landmark_normals(model: MorphableModel) -> Floats:
    normals = vertex_normals(model.mean_mm, model.triangles)
    normals = model.at_landmarks(smooth_over_mesh(normals, model.triangles, rounds=12))
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))


@lru_cache(maxsize=4)
def _basis(model: MorphableModel) -> Floats:
    """Rows of (468 * 3): motion, shape, noise, expression."""
    rows = [
        *similarity_motions(model.mean_landmarks_mm),
        *map(model.at_landmarks, model.shape_basis),
        *model.landmark_noise,
        *map(model.at_landmarks, model.expression_basis),
    ]
    return np.array(rows, np.float32).reshape(len(rows), -1)


@lru_cache(maxsize=256)
def _system(model: MorphableModel, yaw_deg: int, pitch_deg: int, unknowns: Unknowns) -> _System:
    visibility = landmark_visibility(model, yaw_deg, pitch_deg)
    if unknowns.spatial:
        visibility = np.maximum(visibility, HIDDEN_WEIGHT)
    weights = (visibility / model.landmark_scatter_mm**2).astype(np.float32)
    view = rotation_from_angles(yaw_deg, pitch_deg)[2].astype(np.float32)
    depth_weight = DEPTH_WEIGHT if unknowns.spatial else 0.0
    basis = _basis(model)
    weighed = [_weigh(row.reshape(-1, 3), weights, view, depth_weight).ravel() for row in basis]
    gram = (np.array(weighed) @ basis.T).astype(np.float64)

    shapes, noises = len(model.shape_basis), len(model.landmark_noise)
    count = MOTION_COUNT + shapes + noises
    active = np.repeat(
        [unknowns.spatial, unknowns.shape, unknowns.spatial], [MOTION_COUNT, shapes, noises]
    )
    prior = np.diag(np.arange(count) >= MOTION_COUNT)
    chosen = np.ix_(active, active)
    inverse = np.zeros((count, count))
    inverse[chosen] = np.linalg.inv((gram[:count, :count] + prior)[chosen])
    coupling = inverse @ gram[:count, count:]
    reduced = gram[count:, count:] - gram[count:, :count] @ coupling
    reduced += np.eye(len(reduced)) / (EXPRESSION_SPREAD if unknowns.spatial else 1) ** 2
    return _System(weights, view, depth_weight, inverse, coupling, reduced)


@kernel
def _weigh(offsets: Floats, weights: Floats, view: Floats, depth_weight: float) -> Floats:
    weighed = np.empty_like(offsets)
    for index in range(len(offsets)):
        along = 0.0
        for axis in range(3):
            along += offsets[index, axis] * view[axis] * (1 - depth_weight)
        for axis in range(3):
            weighed[index, axis] = weights[index] * (offsets[index, axis] - along * view[axis])
    return weighed


@kernel
def _bounded(gram: Floats, pull: Floats) -> Floats:
    """Minimise x @ gram @ x / 2 - pull @ x over 0 <= x <= 1, by coordinate descent."""
    x = np.zeros(len(pull))
    slope = pull.copy()
    for _ in range(SWEEPS):
        for unit in range(len(x)):
            step = min(max(x[unit] + slope[unit] / gram[unit, unit], 0.0), 1.0) - x[unit]
            if step:
                x[unit] += step
                for other in range(len(x)):
                    slope[other] -= step * gram[unit, other]
    return x
