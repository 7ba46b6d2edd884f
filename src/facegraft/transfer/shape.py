"""The geometry of a new face: one person's shape, with another's expression, in a scene's pose."""

from dataclasses import replace

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.geometry import posed_landmarks
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.method import Method
from facegraft.model.face import Expression, Identity, Scene
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import IS_LID, LOWER_EDGES, UPPER_EDGES
from facegraft.model.person import SHAPE_GAIN, shape_regressor
from facegraft.transfer.head import joined
from facegraft.transfer.regions import moves_of_region

# In standard deviations.
USUAL_TRAIT = 1.9
# The gap between the lids changes by no more than these factors.
LID_GROWTH = 0.8, 1.25
CORNER_REACH_MM = 11.0
_LIP_CORNERS, _LIP_MIDDLES = (61, 291, 78, 308), (0, 13, 14, 17)


def pose_face(
    identity: Identity,
    expression: Expression,
    scene: Scene,
    method: Method,
) -> Geometry:
    old, model = scene.geometry, scene.geometry.model
    if method.transfer == "learned" and method.shape == "source":
        return _reshaped(old, _change_of(scene.person.traits, identity.traits), method.strength)
    posed_mm = landmarks_of(model, expression.shape, expression.coefficients)
    posed_mm += _or_zero(expression.residual_mm)
    own_mm = _or_zero(identity.residual_mm)
    if method.region != "face":
        moves_mm = moves_of_region(model, method.region, posed_landmarks(old), posed_mm + own_mm)
        return _moved(old, method.strength * moves_mm)
    shape = old.shape
    if method.shape == "source":
        shape = identity.shape + (1 - method.strength) * (shape - identity.shape)
    if np.array_equal(shape, old.shape) and scene.shows(expression):
        return old
    new = replace(
        old, shape=shape, expression=expression.coefficients, residual_mm=expression.residual_mm
    )
    if expression.residual_mm is not None:
        rest_mm = landmarks_of(model, expression.shape)
        new = _moved(new, _keep_openings(posed_mm, rest_mm, landmarks_of(model, shape) - rest_mm))
    if method.shape == "source" and identity.residual_mm is not None:
        new = _moved(new, identity.residual_mm)
    return joined(new, old) if method.background == "reflect" else new


def _change_of(old: Floats, new: Floats) -> Floats:
    """Past the new traits, but not so far that they become a caricature."""
    most = np.maximum(np.abs(new), USUAL_TRAIT)
    return np.asarray(np.clip(old + SHAPE_GAIN * (new - old), -most, most) - old)


def _reshaped(old: Geometry, traits: Floats, strength: float) -> Geometry:
    """The scene's own face, moved by the difference between two people. Its expression stays."""
    regressor = shape_regressor()
    moves_mm = strength * regressor.moves_mm(traits)
    moves_mm += _keep_openings(posed_landmarks(old), regressor.mean_mm, moves_mm)
    return _moved(old, moves_mm)


def _moved(geometry: Geometry, moves_mm: Floats) -> Geometry:
    return replace(geometry, residual_mm=moves_mm + _or_zero(geometry.residual_mm))


def _or_zero(residual_mm: Floats | None) -> Floats | int:
    return 0 if residual_mm is None else residual_mm


def _keep_openings(posed_mm: Floats, rest_mm: Floats, moves_mm: Floats) -> Floats:
    """What to add to the moves of a change of shape, so that what was shut stays shut.

    Added up, larger eyes would open a blink. So a shape scales the gap between the lids instead,
    and leaves alone the gap between the lips and the lift of their corners.
    """
    gaps, at_rest, added = (
        each[LOWER_EDGES, 1] - each[UPPER_EDGES, 1] for each in (posed_mm, rest_mm, moves_mm)
    )
    growth = np.clip(1 + added[IS_LID].sum() / at_rest[IS_LID].sum(), *LID_GROWTH)
    excess = np.where(IS_LID, growth - 1, 0) * np.maximum(gaps, 0) - added
    corrections_mm = np.zeros_like(moves_mm)
    corrections_mm[UPPER_EDGES, 1], corrections_mm[LOWER_EDGES, 1] = -excess / 2, excess / 2
    lift_mm = moves_mm[_LIP_MIDDLES, 1].mean() - moves_mm[_LIP_CORNERS, 1].mean()
    apart_mm = np.hypot(np.abs(rest_mm[:, 0]) - rest_mm[291, 0], rest_mm[:, 1] - rest_mm[291, 1])
    corrections_mm[:, 1] += lift_mm * np.exp(-0.5 * (apart_mm / CORNER_REACH_MM) ** 2)
    return corrections_mm
