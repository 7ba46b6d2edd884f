"""The geometry of a new face: one person's shape, with another's expression, in a scene's pose."""

from dataclasses import replace

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.method import Method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import (
    IS_LID,
    LOWER_EDGES,
    UPPER_EDGES,
)
from facegraft.model.morphable import MorphableModel

# A fit to one photo stops short of the person's true shape, and the rest stays in the expression's
# residual. Going this much further from the expression's owner makes up for both.
OVERSHOOT = 0.8


def pose_face(identity: Identity, expression: Expression, scene: Scene, method: Method) -> Geometry:
    old = scene.geometry
    shape = old.shape
    if method.shape == "source" and not np.array_equal(identity.shape, shape):
        overshoot = 0.0 if method.synthesis else OVERSHOOT
        shape = identity.shape + overshoot * (identity.shape - expression.shape)
    if shape is old.shape and expression.coefficients is old.expression:
        return old
    residual_mm = expression.residual_mm
    if residual_mm is not None:
        residual_mm = residual_mm + _keep_openings(old.model, shape, expression)
    if method.shape == "source" and identity.residual_mm is not None:
        residual_mm = identity.residual_mm + (0 if residual_mm is None else residual_mm)
    return replace(old, shape=shape, expression=expression.coefficients, residual_mm=residual_mm)


def _keep_openings(model: MorphableModel, shape: Floats, expression: Expression) -> Floats:
    """Moves of lids and lips, so that what was shut stays shut on a face of another shape.

    Added up, larger eyes would open a blink. So a shape scales the gap between the lids instead,
    and leaves the gap between the lips alone.
    """
    was, now = (_gaps(landmarks_of(model, each)) for each in (expression.shape, shape))
    posed_mm = landmarks_of(model, expression.shape, expression.coefficients)
    gaps = _gaps(posed_mm + expression.residual_mm)
    growth = np.clip(now[IS_LID].sum() / was[IS_LID].sum(), 0.75, 1.3)
    wanted = np.where(IS_LID, growth * gaps, gaps)
    excess = np.maximum(wanted, 0) - (gaps + now - was)
    moves_mm = np.zeros_like(posed_mm)
    moves_mm[UPPER_EDGES, 1], moves_mm[LOWER_EDGES, 1] = -excess / 2, excess / 2
    return moves_mm


def _gaps(landmarks_mm: Floats) -> Floats:
    return np.asarray(landmarks_mm[LOWER_EDGES, 1] - landmarks_mm[UPPER_EDGES, 1])
