"""The geometry of a new face: one person's shape, with another's expression, in a scene's pose."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.method import Method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import IS_LID, LOWER_EDGES, UPPER_EDGES
from facegraft.model.morphable import MorphableModel
from facegraft.transfer.head import joined

# A fit to one photo stops short of the person's true shape, and the rest stays in the expression's
# residual. Going this much further from the expression's owner makes up for both.
OVERSHOOT = 0.9
NOSE_SHARE, NOSE_REACH_MM, SMILE_REACH_MM = 0.8, 7.0, 11.0
_NOSE = 1, 4, 5, 6, 48, 49, 98, 195, 197, 278, 279, 327
_LIP_CORNERS, _LIP_MIDDLES = (61, 291, 78, 308), (0, 13, 14, 17)


def pose_face(identity: Identity, expression: Expression, scene: Scene, method: Method) -> Geometry:
    old = scene.geometry
    shape = old.shape
    if method.shape == "source" and not np.array_equal(identity.shape, shape):
        overshoot = 0.0 if method.synthesis else OVERSHOOT
        shape = identity.shape + overshoot * (identity.shape - expression.shape)
    if np.array_equal(shape, old.shape) and scene.shows(expression):
        return old
    residual_mm = expression.residual_mm
    if residual_mm is not None:
        if method.shape == "source" and identity.seen_residual_mm is not None:
            # No expression moves the nose, so what the fit missed there is the person's.
            own = NOSE_SHARE * _near(old.model, _NOSE, NOSE_REACH_MM)[:, None]
            residual_mm = residual_mm + own * (identity.seen_residual_mm - residual_mm)
        residual_mm = residual_mm + _keep_openings(old.model, shape, expression)
    if method.shape == "source" and identity.residual_mm is not None:
        residual_mm = identity.residual_mm + (0 if residual_mm is None else residual_mm)
    new = replace(old, shape=shape, expression=expression.coefficients, residual_mm=residual_mm)
    return joined(new, old) if method.background == "reflect" else new


def _keep_openings(model: MorphableModel, shape: Floats, expression: Expression) -> Floats:
    """Moves of lids and lips, so that what was shut stays shut on a face of another shape.

    Added up, larger eyes would open a blink. So a shape scales the gap between the lids instead,
    and leaves alone the gap between the lips and the lift of their corners.
    """
    was_mm, now_mm = (landmarks_of(model, each) for each in (expression.shape, shape))
    was, now = _gaps(was_mm), _gaps(now_mm)
    posed_mm = landmarks_of(model, expression.shape, expression.coefficients)
    gaps = _gaps(posed_mm + expression.residual_mm)
    growth = np.clip(now[IS_LID].sum() / was[IS_LID].sum(), 0.75, 1.3)
    wanted = np.where(IS_LID, growth * gaps, gaps)
    excess = np.maximum(wanted, 0) - (gaps + now - was)
    moves_mm = np.zeros_like(posed_mm)
    moves_mm[UPPER_EDGES, 1], moves_mm[LOWER_EDGES, 1] = -excess / 2, excess / 2
    moves_mm[:, 1] += _near(model, _LIP_CORNERS, SMILE_REACH_MM) * (_lift(now_mm) - _lift(was_mm))
    return moves_mm


def _lift(landmarks_mm: Floats) -> float:
    return float(landmarks_mm[_LIP_MIDDLES, 1].mean() - landmarks_mm[_LIP_CORNERS, 1].mean())


@lru_cache(maxsize=8)
def _near(model: MorphableModel, landmarks: tuple[int, ...], reach_mm: float) -> Floats:
    """(468,): from 0 to 1, how far each landmark goes along with these."""
    mean_mm = model.mean_landmarks_mm
    apart_mm = np.linalg.norm(mean_mm[:, None] - mean_mm[landmarks, :], axis=2).min(axis=1)
    return np.asarray(np.exp(-0.5 * (apart_mm / reach_mm) ** 2))


def _gaps(landmarks_mm: Floats) -> Floats:
    return np.asarray(landmarks_mm[LOWER_EDGES, 1] - landmarks_mm[UPPER_EDGES, 1])
