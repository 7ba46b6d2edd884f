"""The model as MakeHuman's artists made it, before any photo is seen."""

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import similarity_motions
from facegraft.model.morphable import MorphableModel
from facegraft.training.morphable.landmark_sites import (
    landmark_twins,
    pin_field,
    place_landmarks,
    seen_landmarks,
)
from facegraft.training.morphable.makehuman import Assets
from facegraft.training.morphable.regions import name_regions
from facegraft.training.morphable.topology import cut_head
from facegraft.training.morphable.unwrap import unwrap

SHAPE_COUNT = 99
# A target's full strength is a caricature; this much of it is one standard deviation.
TARGET_SPREAD = 0.15
# The jaw opens a little, so that each lip gets its own landmarks and its own texels.
JAW_OPENING = 0.15


def build_template(assets: Assets) -> MorphableModel:
    topology = cut_head(assets.adults_mm.mean(axis=0), assets.quads)
    adults_mm = assets.adults_mm[:, topology.body_vertices]
    mean_mm = adults_mm.mean(axis=0)
    units = {name: unit[topology.body_vertices] for name, unit in assets.expressions.items()}
    parted_mm = mean_mm + JAW_OPENING * units["jawOpen"]
    regions = name_regions(mean_mm, topology)

    seen_mm = seen_landmarks(parted_mm, topology)
    seen_mm = (seen_mm + seen_mm[landmark_twins(seen_mm)] * [-1, 1, 1]) / 2
    corners, weights = place_landmarks(seen_mm, parted_mm, topology, regions["ears"] < 0.1)
    pin_landmarks, pin_weights = pin_field(parted_mm, topology, corners, weights)
    spread = np.concatenate(
        [
            (adults_mm - mean_mm) / np.sqrt(len(adults_mm)),
            assets.local_targets[:, topology.body_vertices] * TARGET_SPREAD,
        ]
    )
    return MorphableModel(
        mean_mm=mean_mm.astype(np.float32),
        shape_basis=principal_shapes(spread, mean_mm, regions["face"]),
        expression_basis=np.array(list(units.values()), np.float32),
        expression_names=np.array(list(units)),
        triangles=topology.triangles,
        uv=unwrap(parted_mm, topology, 0.3 + 0.7 * regions["face"]),
        mirror=topology.mirror.astype(np.int32),
        region_names=np.array(list(regions)),
        region_weights=np.array(list(regions.values()), np.float32),
        eye_rims=topology.eye_rims.astype(np.int32),
        landmark_vertices=corners,
        landmark_weights=weights,
        landmark_scatter_mm=np.full(len(corners), 2.0, np.float32),
        landmark_noise=np.zeros((0, len(corners), 3), np.float32),
        pin_landmarks=pin_landmarks,
        pin_weights=pin_weights,
    )


def principal_shapes(spread: Floats, mean_mm: Floats, face: Floats) -> Floats:
    """The strongest components of the covariance spread.T @ spread.

    Moving, turning and scaling the face are taken out, so that all shapes stay aligned and
    exchangeable (Blanz et al. 2004, section 4).
    """
    motion, rows = np.reshape(similarity_motions(mean_mm), (7, -1)), spread.reshape(len(spread), -1)
    weights = np.repeat(face, 3)
    rows = rows - np.linalg.lstsq((motion * weights).T, (rows * weights).T)[0].T @ motion
    mixtures = np.linalg.svd(rows * (0.15 + weights), full_matrices=False)[0][:, :SHAPE_COUNT]
    return np.asarray((mixtures.T @ rows).reshape(SHAPE_COUNT, -1, 3), np.float32)
