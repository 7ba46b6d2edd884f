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
from facegraft.model.landmarks import (
    INNER_LIPS,
    IS_LID,
    LOWER_EDGES,
    NOSE_TIP,
    OUTER_LIPS,
    UPPER_EDGES,
)
from facegraft.model.morphable import MorphableModel

# The spread of an expression unit. More keeps more of a smile, and more of the person's features.
UNIT_SPREAD = 0.1
SMILE_SPREAD = 0.15
FULL_SMILE = 0.7
"""The landmark network sees this much of the model's own smile in a broad one."""
# Part of a smile is always taken for shape, so the line of the mouth passes nearly whole.
MOUTH_SHARE, MOUTH_REACH_MM = 0.7, (52, 20)
# One photo cannot tell narrow eyes from a squint.
EYE_SIZE_REMOVED = 0.6


def impersonal(model: MorphableModel, own: Expression) -> tuple[Expression, float]:
    """The expression on the mean face, without patches, and its smile, from 0 to 1."""
    seen_mm = landmarks_of(model, own.shape, own.coefficients) - model.mean_landmarks_mm
    seen_mm += own.residual_mm
    passing, explain = _passing(model)
    moves_mm = np.tensordot(explain @ seen_mm[:, :2].ravel(), passing, 1)
    moves_mm[:, :2] += MOUTH_SHARE * _line_of_mouth(model, (seen_mm - moves_mm)[:, :2])
    moves_mm[:, 1] += _parting_mm(model, own.shape, seen_mm, moves_mm)
    mean_shape = np.zeros_like(own.shape)
    by_units_mm = landmarks_of(model, mean_shape, own.coefficients) - model.mean_landmarks_mm
    # A copy, or `compose` would know the coefficients and trust any patches everywhere.
    expression = replace(
        own,
        coefficients=own.coefficients.copy(),
        residual_mm=moves_mm - by_units_mm,
        shape=mean_shape,
        patches=None,
    )
    smile = _smile_gauge(model) @ moves_mm[:, :2].ravel() / FULL_SMILE
    return expression, float(np.clip(smile, 0, 1))


def _parting_mm(model: MorphableModel, shape: Floats, seen_mm: Floats, moves_mm: Floats) -> Floats:
    """(468,): what it takes for lips to part as far as they did, and lids nearly so."""
    mean, own, seen, moved = (
        each[LOWER_EDGES, 1] - each[UPPER_EDGES, 1]
        for each in (model.mean_landmarks_mm, landmarks_of(model, shape), seen_mm, moves_mm)
    )
    growth = np.clip(mean[IS_LID].sum() / own[IS_LID].sum(), 0.6, 1.6) ** EYE_SIZE_REMOVED
    parting_mm = np.zeros(len(seen_mm), np.float32)
    parting_mm[LOWER_EDGES] = (np.where(IS_LID, growth, 1) * (mean + seen) - (mean + moved)) / 2
    parting_mm[UPPER_EDGES] = -parting_mm[LOWER_EDGES]
    # A lip thins as it is drawn back, or the upper one would run into the nose.
    parting_mm[OUTER_LIPS] = 0.6 * parting_mm[INNER_LIPS]
    return parting_mm


def _line_of_mouth(model: MorphableModel, moves_mm: Floats) -> Floats:
    """The part of (468, 2) moves that widens, bends and lifts the mouth, spread to the cheeks."""
    x = model.mean_landmarks_mm[:, 0]
    line_mm = moves_mm[INNER_LIPS].mean(axis=0)
    line_mm -= 0.7 * line_mm[len(line_mm) // 2]
    along = [np.interp(x, x[INNER_LIPS].mean(axis=0), axis) for axis in line_mm.T]
    return np.asarray(np.column_stack(along) * _about_mouth(model)[:, None])


def _about_mouth(model: MorphableModel) -> Floats:
    points_mm = model.mean_landmarks_mm[:, :2]
    offsets = (points_mm - points_mm[INNER_LIPS].mean(axis=(0, 1))) / MOUTH_REACH_MM
    return np.asarray(np.exp(-(offsets**4).sum(axis=1)))


def unsmiling(model: MorphableModel, shapes: Floats) -> Floats:
    """(n, components) with the mean's line of the mouth, since an expression brings its own."""
    line = _shape_rows(model)[:, INNER_LIPS].mean(axis=1)
    width, lift = line[:, -1, 0] - line[:, 0, 0], line[:, [0, -1], 1].mean(axis=1)
    middle = line[:, line.shape[1] // 2, 1]
    below_nose = middle - _shape_rows(model)[:, NOSE_TIP, 1]
    directions, _ = np.linalg.qr(np.column_stack([width, lift - middle, below_nose]))
    return np.asarray(shapes - shapes @ directions @ directions.T, np.float32)


@lru_cache(maxsize=4)
def _passing(model: MorphableModel) -> tuple[Floats, Floats]:
    """The moves that may pass, and the ridge regression that weighs them."""
    units = [UNIT_SPREAD * model.at_landmarks(unit) for unit in model.expression_basis]
    passing = np.array([SMILE_SPREAD * _smile(model), *units, *model.landmark_noise])
    rows = np.concatenate([passing, _shape_rows(model)])[..., :2]
    weighed = (rows / model.landmark_scatter_mm[:, None] ** 2).reshape(len(rows), -1)
    gram = weighed @ rows.reshape(len(rows), -1).T + np.eye(len(rows))
    # The landmarks' usual wandering holds real expression about the mouth, and little elsewhere.
    x, y, _ = model.mean_landmarks_mm.T
    lower_face = np.exp(-((x / 50) ** 4) - (np.minimum(y - 75, 0) / 36) ** 4)
    passing[-len(model.landmark_noise) :] *= lower_face[:, None]
    # One photo shows no depth, and a guess at it folds the cheeks over the lips.
    passing[..., 2] = 0
    return passing, np.linalg.solve(gram, weighed)[: len(passing)].astype(np.float32)


@lru_cache(maxsize=4)
def _shape_rows(model: MorphableModel) -> Floats:
    return np.array([model.at_landmarks(row) for row in model.shape_basis])


@lru_cache(maxsize=4)
def _smile_gauge(model: MorphableModel) -> Floats:
    """Reads the smile in moves, apart from the jaw, whose dropping would cancel it."""
    jaw = model.at_landmarks(model.expression_basis[model.expression_names == "jawOpen"][0])
    return np.asarray(np.linalg.pinv(np.array([_smile(model), jaw])[..., :2].reshape(2, -1))[:, 0])


@lru_cache(maxsize=4)
def _smile(model: MorphableModel) -> Floats:
    both = np.char.startswith(model.expression_names, "mouthSmile")
    return model.at_landmarks(model.expression_basis[both].sum(axis=0))
