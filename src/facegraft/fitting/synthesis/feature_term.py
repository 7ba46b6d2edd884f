"""The distance of the model's landmarks from the photo's (Blanz et al. 2004, eq. 6)."""

from functools import lru_cache

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import landmark_visibility, view_bin
from facegraft.fitting.synthesis.samples import Samples, vertex_slopes
from facegraft.fitting.synthesis.unknowns import Estimate, Rows, projection_slopes
from facegraft.model.landmarks import SURFACE_POINT_COUNT, Landmarks
from facegraft.model.morphable import MorphableModel
from facegraft.perception.guided import NAMED_POINTS

CLICK_ERROR_MM = 1.0
# The network's points share more of their errors than the model's `landmark_noise` holds.
SHARED_ERROR = 5.0
OUTLIER_MM = 5.0


def only_clicked(landmarks: Landmarks) -> bool:
    """Whether all but the named points are just the average face's."""
    return landmarks.score == 0


def feature_rows(estimate: Estimate, landmarks: Landmarks) -> Rows:
    geometry = estimate.geometry
    model, pose = geometry.model, geometry.pose
    slopes = _landmark_slopes(model)
    weights = landmark_visibility(model, *view_bin(pose))
    if only_clicked(landmarks):
        index = np.array(list(NAMED_POINTS.values()))
        # A profile's points lie on its outline, where the surface faces sideways.
        weights = np.maximum(weights[index], abs(model.mean_landmarks_mm[index, 0]) < 5)
        weights = weights / CLICK_ERROR_MM
    else:
        index = np.flatnonzero(weights)
        weights = weights[index] / (SHARED_ERROR * model.landmark_scatter_mm[index])
    slopes, strays = slopes[index], len(estimate.stray)
    points_mm = model.at_landmarks(geometry.vertices_mm)[index]
    points_mm += slopes[..., :strays] @ estimate.stray.astype(np.float32)
    seen_px = landmarks.points_px[:SURFACE_POINT_COUNT][index, :2]
    errors_px = pose.project(points_mm)[:, :2] - seen_px
    if not only_clicked(landmarks):
        weights /= np.sqrt(1 + (errors_px**2).sum(axis=1) / (OUTLIER_MM * pose.px_per_mm) ** 2)
    weights = weights[:, None] / pose.px_per_mm
    by_camera, by_point = projection_slopes(pose, points_mm)
    moves = by_point.astype(np.float32) @ slopes
    jacobian = np.concatenate([moves[..., :strays], by_camera, moves[..., strays:]], axis=2)
    jacobian = (jacobian * weights[..., None]).reshape(2 * len(index), -1).astype(np.float32)
    return Rows((weights * errors_px).ravel(), jacobian, estimate.layout.stray.start)


@lru_cache(maxsize=4)
def _landmark_slopes(model: MorphableModel) -> Floats:
    """(468, 3, stray, shape, expression and flex)."""
    moves = Samples(model.landmark_vertices, model.landmark_weights).of(vertex_slopes(model))
    strays = model.landmark_noise.transpose(1, 2, 0)
    return np.concatenate([strays, moves], axis=2, dtype=np.float32)
