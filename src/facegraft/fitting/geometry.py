"""Pose, shape and expression from landmarks (Nirkin et al. 2017, section 3.1)."""

from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import (
    Unknowns,
    landmarks_of,
    solve,
)
from facegraft.method import AUTO, Method
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import SURFACE_POINT_COUNT, Landmarks
from facegraft.model.morphable import MorphableModel, default_model
from facegraft.model.person import shape_regressor
from facegraft.model.pose import Pose

# A usual distance for a portrait. Landmarks alone say too little about perspective to fit it.
CAMERA_DISTANCE_MM = 1000.0
FACE_WIDTH_MM = 150.0
# Spread over forehead, eyes, nose, cheeks and jaw, and little moved by expression.
# fmt: off
POSE_LANDMARKS = np.array([
    10, 9, 168, 195, 4, 2, 98, 327, 33, 133, 362, 263, 116, 345, 50, 280, 54, 284, 104, 333,
    234, 454, 58, 288, 0, 199,
])
# fmt: on


def fit_geometry(
    landmarks: Landmarks,
    *,
    method: Method = AUTO,
    model: MorphableModel | None = None,
    shape: Floats | None = None,
    guess: Pose | None = None,
) -> Geometry:
    """Fit the model to one face. A given `shape` is kept, and `guess` is where the pose starts."""
    model = model or model_for(method)
    if shape is None and method.shape == "generic":
        shape = np.zeros(len(model.shape_basis), np.float32)
    if shape is None or method.pin:
        pose = guess or fit_pose(model.mean_landmarks_mm, landmarks)
        geometry = _fit_in_space(model, pose, landmarks, shape)
        if method.pin:
            return pin(geometry, landmarks)
        shape = _person_of(geometry, landmarks)
    neutral_mm = landmarks_of(model, shape)
    pose = fit_pose(neutral_mm, landmarks)
    offsets_mm = _offsets_in_picture_plane(pose, neutral_mm, landmarks)
    expression = solve(model, pose, offsets_mm, Unknowns(shape=False, spatial=False)).expression
    return Geometry(model, pose, shape, expression)


def _person_of(fit: Geometry, landmarks: Landmarks) -> Floats:
    """The shape that the regressor takes for the person's, as coefficients of the model."""
    regressor, model, pose = shape_regressor(), fit.model, fit.pose
    traits = regressor.traits(posed_landmarks(pin(fit, landmarks)), pose.yaw_deg, pose.pitch_deg)
    offsets_mm = regressor.landmarks_mm(traits) - model.mean_landmarks_mm
    return solve(model, pose, offsets_mm, Unknowns(shape=True, spatial=True)).shape


def model_for(method: Method) -> MorphableModel:
    """The bundled model, or the one that the method names."""
    if method.model is None:
        return default_model()
    from facegraft.fitting.basel import load_basel_model

    return load_basel_model(method.model)


def fit_pose(model_landmarks_mm: Floats, landmarks: Landmarks) -> Pose:
    """EPnP, with the focal length that puts the face at the usual distance."""
    focal_px = CAMERA_DISTANCE_MM * landmarks.width_px / FACE_WIDTH_MM
    x, y = landmarks.centre_px
    _, rotation, translation = cv2.solvePnP(
        model_landmarks_mm[POSE_LANDMARKS].astype(np.float64),
        landmarks.points_px[POSE_LANDMARKS, :2].astype(np.float64, order="C"),
        np.array([[focal_px, 0, x], [0, focal_px, y], [0, 0, 1]]),
        np.zeros(4),
        flags=cv2.SOLVEPNP_EPNP,
    )
    return Pose(cv2.Rodrigues(rotation)[0], translation.ravel(), focal_px, (x, y))


def pin(geometry: Geometry, landmarks: Landmarks) -> Geometry:
    """Add the residual that brings the mesh onto the landmarks that the camera sees."""
    model, pose = geometry.model, geometry.pose
    fitted_mm = landmarks_of(model, geometry.shape, geometry.expression)
    residual_mm = _offsets_in_picture_plane(pose, fitted_mm, landmarks)
    return replace(geometry, residual_mm=residual_mm)


def posed_landmarks(geometry: Geometry) -> Floats:
    """(468, 3) in mm: with the expression and the whole residual."""
    fitted_mm = landmarks_of(geometry.model, geometry.shape, geometry.expression)
    return fitted_mm if geometry.residual_mm is None else fitted_mm + geometry.residual_mm


def lift(model: MorphableModel, pose: Pose, landmarks: Landmarks) -> Floats:
    """The network's 3D points in the model's frame. (468, 3) in mm."""
    points = landmarks.points_px[:SURFACE_POINT_COUNT].copy()
    middle_mm = pose.translation_mm[2] + model.mean_landmarks_mm.mean(axis=0) @ pose.rotation[2]
    points[:, 2] = middle_mm + (points[:, 2] - points[:, 2].mean()) / pose.px_per_mm
    return pose.unproject(points)


def _fit_in_space(
    model: MorphableModel, pose: Pose, landmarks: Landmarks, shape: Floats | None
) -> Geometry:
    start_mm = model.mean_landmarks_mm if shape is None else landmarks_of(model, shape)
    unknowns = Unknowns(shape=shape is None, spatial=True)
    # The problem is linear but for the rotation, which the second round settles.
    for _ in range(2):
        solution = solve(model, pose, lift(model, pose, landmarks) - start_mm, unknowns)
        pose = _moved(pose, solution.motion)
    return Geometry(model, pose, solution.shape if shape is None else shape, solution.expression)


def _moved(pose: Pose, motion: Floats) -> Pose:
    # A larger face at a distance looks the same as the model's own size, nearer.
    translation_mm = (pose.translation_mm + pose.rotation @ motion[3:6]) / (1 + motion[6])
    rotation = pose.rotation @ cv2.Rodrigues(motion[:3])[0]
    return Pose(rotation, translation_mm, pose.focal_px, pose.centre_px)


def _offsets_in_picture_plane(pose: Pose, fitted_mm: Floats, landmarks: Landmarks) -> Floats:
    seen = pose.project(fitted_mm)
    seen[:, :2] = landmarks.points_px[:SURFACE_POINT_COUNT, :2]
    return np.asarray(pose.unproject(seen) - fitted_mm)
