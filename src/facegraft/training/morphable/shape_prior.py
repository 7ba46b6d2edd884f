"""Move the artists' mean and prior toward what the landmark network sees in real people."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.geometry import fit_geometry, lift
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.model.morphable import MorphableModel
from facegraft.training.morphable.landmark_sites import landmark_twins
from facegraft.training.morphable.photos import Photo
from facegraft.training.morphable.template import principal_shapes
from facegraft.training.morphable.variation import split_variation

ROUNDS = 3
RANK = 110
NOISE_COUNT = 32
# The errors of neighbouring landmarks are correlated, so each one's scatter is widened.
SCATTER_FACTOR, LEAST_SCATTER_MM = 4.0, 0.6
# The landmarks understate how faces vary, so MakeHuman's shapes keep this share of the prior.
ARTISTS_SHARE = 0.3
DEPTH_TRUST = 0.1


def refine_shape(template: MorphableModel, photos: list[Photo]) -> MorphableModel:
    parted = template.expression_names == "jawOpen"
    twins = landmark_twins(landmarks_of(template, np.zeros(0), parted * 0.15))
    artists = np.array([template.at_landmarks(row).ravel() for row in template.shape_basis])
    explain = np.linalg.solve(artists @ artists.T + 4 * np.eye(len(artists)), artists)

    def on_mesh(moves_mm: Floats) -> Floats:
        """The artists' likeliest shape with these landmarks, pinned to meet them."""
        shape = explain @ moves_mm.ravel()
        rest_mm = moves_mm - (shape @ artists).reshape(-1, 3)
        return np.asarray(template.vertices(shape, None, rest_mm) - template.mean_mm)

    def mirrored(moves_mm: Floats) -> Floats:
        return np.asarray(moves_mm[..., twins, :] * [-1, 1, 1])

    variances, mixtures = np.linalg.eigh(np.eye(len(artists)) - explain @ artists.T)
    unseen = np.tensordot((mixtures * np.sqrt(variances)).T, template.shape_basis, 1)
    people = [photo.person + side for side in ("", " mirrored") for photo in photos]
    model = template
    for _ in range(ROUNDS):
        mean_mm = _mean_landmarks(model, [photo for photo in photos if photo.in_studio], mirrored)
        moved = on_mesh(mean_mm - template.mean_landmarks_mm)
        moved = (moved + moved[template.mirror] * [-1, 1, 1]) / 2
        model = replace(model, mean_mm=(template.mean_mm + moved).astype(np.float32))
        offsets = np.array([_without_expression(model, photo) for photo in photos])
        samples = np.concatenate([offsets, mirrored(offsets)]).reshape(len(people), -1)
        between, within, leftover = split_variation(samples, people, rank=RANK)
        seen = np.array([on_mesh(row.reshape(-1, 3)) for row in between])
        spread = np.concatenate([seen, unseen, template.shape_basis * ARTISTS_SHARE])
        leftover = leftover + (within[NOISE_COUNT:] ** 2).sum(axis=0)
        scatter_mm = SCATTER_FACTOR * np.sqrt(leftover.reshape(-1, 3).mean(axis=1))
        model = replace(
            model,
            shape_basis=principal_shapes(spread, model.mean_mm, model.region("face")),
            landmark_noise=within[:NOISE_COUNT].reshape(NOISE_COUNT, -1, 3).astype(np.float32),
            landmark_scatter_mm=np.maximum(scatter_mm, LEAST_SCATTER_MM).astype(np.float32),
        )
    return model


def _mean_landmarks(
    model: MorphableModel, photos: list[Photo], mirrored: Callable[[Floats], Floats]
) -> Floats:
    """Triangulated from all views, since the network's depth is less sure than what it sees."""
    normal, pull = np.zeros((3, 3)), np.zeros_like(model.mean_landmarks_mm)
    for photo in photos:
        pose = fit_geometry(photo.landmarks, model=model).pose
        metric = np.eye(3) - (1 - DEPTH_TRUST) * np.outer(pose.rotation[2], pose.rotation[2])
        normal += metric
        pull += lift(model, pose, photo.landmarks) @ metric
    mean_mm = pull @ np.linalg.inv(normal)
    return np.asarray((mean_mm + mirrored(mean_mm)) / 2)


def _without_expression(model: MorphableModel, photo: Photo) -> Floats:
    geometry = fit_geometry(photo.landmarks, model=model)
    expressive_mm = landmarks_of(model, np.zeros(0), geometry.expression)
    return np.asarray(lift(model, geometry.pose, photo.landmarks) - expressive_mm)
