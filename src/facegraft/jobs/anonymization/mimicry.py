"""What a face is doing, without whose face it is.

A swap's fit leaves much of a smile in the shape and keeps every landmark's residual, which suits
a swap. Here the landmarks are split again, and only what varies within one person passes.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.model.face import Expression
from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE, OUTER_LIPS, RIGHT_EYE
from facegraft.model.morphable import MorphableModel

# The spread of an expression unit. More keeps more of a smile, and more of the person's features.
UNIT_SPREAD = 0.1
SMILE_SPREAD = 0.5
_UPPER, _LOWER = np.concatenate([LEFT_EYE, RIGHT_EYE, INNER_LIPS], axis=1)


def impersonal(model: MorphableModel, own: Expression) -> tuple[Expression, float]:
    """The expression without patches, and how broad a smile it is, from 0 to 1."""
    posed_mm = landmarks_of(model, own.shape, own.coefficients)
    seen_mm = posed_mm + own.residual_mm
    passing, explain = _passing(model)
    weights = explain @ (seen_mm - model.mean_landmarks_mm)[:, :2].ravel()
    moves_mm, smile_mm = np.tensordot(weights, passing, 1), _smile(model)[:, :2]
    residual_mm = moves_mm - (posed_mm - landmarks_of(model, own.shape))
    # Lids and lips part exactly as far as they did.
    missing_mm = (seen_mm - posed_mm - residual_mm)[:, 1]
    parting_mm = np.zeros(len(missing_mm), np.float32)
    parting_mm[_LOWER] = (missing_mm[_LOWER] - missing_mm[_UPPER]) / 2
    parting_mm[_UPPER] = -parting_mm[_LOWER]
    parting_mm[OUTER_LIPS] = parting_mm[INNER_LIPS]
    residual_mm[:, 1] += parting_mm
    # A copy, or `compose` would know the coefficients and trust any patches everywhere.
    expression = replace(
        own, coefficients=own.coefficients.copy(), residual_mm=residual_mm, patches=None
    )
    smile = np.vdot(moves_mm[:, :2], smile_mm) / np.vdot(smile_mm, smile_mm)
    return expression, float(np.clip(smile, 0, 1))


def unsmiling(model: MorphableModel, shapes: Floats) -> Floats:
    """(n, components) without the smile or the frown that a shape can have built in."""
    direction = (
        _shape_rows(model)[..., :2].reshape(shapes.shape[1], -1) @ _smile(model)[:, :2].ravel()
    )
    direction /= np.linalg.norm(direction)
    return np.asarray(shapes - np.outer(shapes @ direction, direction), np.float32)


@lru_cache(maxsize=4)
def _passing(model: MorphableModel) -> tuple[Floats, Floats]:
    """The moves that may pass, and the ridge regression that weighs them."""
    units = [UNIT_SPREAD * model.at_landmarks(unit) for unit in model.expression_basis]
    passing = np.array([SMILE_SPREAD * _smile(model), *units, *model.landmark_noise])
    rows = np.concatenate([passing, _shape_rows(model)])[..., :2]
    weighed = (rows / model.landmark_scatter_mm[:, None] ** 2).reshape(len(rows), -1)
    gram = weighed @ rows.reshape(len(rows), -1).T + np.eye(len(rows))
    return passing, np.linalg.solve(gram, weighed)[: len(passing)].astype(np.float32)


@lru_cache(maxsize=4)
def _shape_rows(model: MorphableModel) -> Floats:
    return np.array([model.at_landmarks(row) for row in model.shape_basis])


@lru_cache(maxsize=4)
def _smile(model: MorphableModel) -> Floats:
    both = np.char.startswith(model.expression_names, "mouthSmile")
    return model.at_landmarks(model.expression_basis[both].sum(axis=0))
