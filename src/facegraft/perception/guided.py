"""Landmarks where the user says that a face is: from a box, or from a few named points."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.errors import InputError
from facegraft.model.landmarks import CHIN, LEFT_EYE, NOSE_TIP, RIGHT_EYE, Landmarks
from facegraft.model.morphable import default_model
from facegraft.perception.confirmation import look_closely
from facegraft.perception.crops import Square
from facegraft.perception.detector import Detection
from facegraft.perception.landmarker import landmarks_in_square, refine_landmarks
from facegraft.perception.views import QUARTER_TURNS

NAMED_POINTS = {
    "left eye, outer corner": 33,
    "right eye, outer corner": 263,
    "bridge of the nose": 168,
    "tip of the nose": NOSE_TIP,
    "left corner of the mouth": 61,
    "right corner of the mouth": 291,
    "bottom of the chin": CHIN,
}
"""Each name's landmark. Left and right are the picture's, for an upright face."""
MIN_POINT_COUNT = 4
MIN_SIZE_PX = 8
BOX_ZOOMS = (1.0, 0.65)
"""People draw a box about the face or about the whole head."""
MAX_DISAGREEMENT = 0.08
"""In face widths. Any farther from the user's points, the network has seen something else."""
PIN_REACH = 0.2
"""In face widths: how far around it a point takes the landmarks along."""
MAX_REMOTENESS = 2.5
"""Of a point, against the average face's. Trades turned heads for the slips that are noticed."""
IRIS_RADIUS_MM = 5.9
CAMERA_DISTANCE_MM = 1500


def landmarks_in_box(pixels: Pixels, box_px: tuple[float, float, float, float]) -> Landmarks:
    """The likeliest face in a box of left, top, right and bottom, however low its score."""
    left, top, right, bottom = box_px
    _check_place(pixels, np.array([[left, top], [right, bottom]], float), "the box")
    centre_px = ((left + right) / 2, (top + bottom) / 2)
    side_px = max(abs(right - left) + abs(bottom - top), MIN_SIZE_PX) / 2
    places = [Square(centre_px, zoom * side_px) for zoom in BOX_ZOOMS]
    hunches = [each for place in places if (each := look_closely(pixels, place))] or [
        Detection(Square(centre_px, place.side_px, turn), 0)
        for place in places
        for turn in QUARTER_TURNS
    ]
    return max(
        (landmarks_in_square(pixels, hunch.framing) for hunch in hunches),
        key=lambda face: (places[0].holds(face.centre_px, face.width_px), face.score),
    )


def landmarks_from_points(
    pixels: Pixels, points_px: Mapping[str, tuple[float, float]]
) -> Landmarks:
    """Landmarks through four or more of `NAMED_POINTS` (Blanz et al. 2004 start from seven).

    The rest come from the network where it agrees with the points. Where it does not, as on a full
    profile or a drawing, they are the average face's in the points' pose, and the score is 0.
    """
    if unknown := sorted(set(points_px) - set(NAMED_POINTS)):
        raise InputError(f"no point is called {unknown[0]!r}; use {'; '.join(NAMED_POINTS)}")
    if len(points_px) < MIN_POINT_COUNT:
        raise InputError(f"too few points to place a face; give {MIN_POINT_COUNT} or more")
    indices = [NAMED_POINTS[name] for name in points_px]
    given_px = np.array(list(points_px.values()), float)
    _check_place(pixels, given_px, "the points")
    face = _posed_average(indices, given_px)
    if not face.in_profile and (seen := refine_landmarks(pixels, face)):
        misses_px = np.linalg.norm(seen.points_px[indices, :2] - given_px, axis=1)
        if np.median(misses_px) < MAX_DISAGREEMENT * face.width_px:
            face = seen
    return _pinned(face, indices, given_px)


def stray_point(points_px: Mapping[str, tuple[float, float]]) -> str | None:
    """The name of a point that is much farther from the others than it would be on any face."""
    average_mm = default_model().mean_landmarks_mm[[NAMED_POINTS[name] for name in points_px]]
    remoteness = _remoteness(np.array(list(points_px.values()), float))
    farthest = int(remoteness.argmax())
    is_stray = remoteness[farthest] > MAX_REMOTENESS * _remoteness(average_mm)[farthest]
    return list(points_px)[farthest] if is_stray else None


def _remoteness(points: Floats) -> Floats:
    """Each point's mean distance from the others, in units of theirs from each other."""
    distances = np.linalg.norm(points[:, None] - points, axis=2).sum(axis=1)
    among_others = np.maximum(distances.sum() - 2 * distances, 1e-6)
    return np.asarray(distances * (len(points) - 2) / among_others)


def _check_place(pixels: Pixels, points_px: Floats, what: str) -> None:
    size_px = np.array(pixels.shape[1::-1])
    low, high = points_px.min(axis=0), points_px.max(axis=0)
    # Written so that NaN fails. A face may overflow the picture, but not without bound.
    if not ((high > 0) & (low < size_px) & (high - low < 4 * size_px.max())).all():
        raise InputError(f"{what} must lie on the picture, of {size_px[0]} x {size_px[1]} px")
    if math.dist(low, high) < MIN_SIZE_PX:
        raise InputError(f"{what} must span at least {MIN_SIZE_PX} px; mark the whole face")


def _posed_average(indices: list[int], given_px: Floats) -> Landmarks:
    """The model's average face, turned and scaled to meet the points."""
    average_mm = average_face_mm()
    centre_px = given_px.mean(axis=0)
    px_per_mm = np.linalg.norm(given_px.std(axis=0)) / np.linalg.norm(average_mm[indices].std(0))
    rays = (given_px - centre_px) / (px_per_mm * CAMERA_DISTANCE_MM)
    solved, turn, shift_mm = cv2.solvePnP(
        average_mm[indices], rays, np.eye(3), np.zeros(4), flags=cv2.SOLVEPNP_SQPNP
    )
    if not solved:
        raise InputError("the points fit no pose of a face; check which is which")
    posed_mm = average_mm @ cv2.Rodrigues(turn)[0].T + shift_mm.T
    points_px = posed_mm * (px_per_mm * CAMERA_DISTANCE_MM / shift_mm[2])
    points_px += (*centre_px, -points_px[:, 2].mean())
    return Landmarks(points_px.astype(np.float32), score=0.0)


def average_face_mm() -> Floats:
    """(478, 3), looking straight ahead."""
    surface_mm = default_model().mean_landmarks_mm.astype(float)
    iris_mm = IRIS_RADIUS_MM * np.array([[0, 0, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0], [0, 1, 0]])
    irises_mm = [surface_mm[eye.ravel()].mean(axis=0) + iris_mm for eye in (LEFT_EYE, RIGHT_EYE)]
    return np.concatenate([surface_mm, *irises_mm])


def _pinned(face: Landmarks, indices: list[int], given_px: Floats) -> Landmarks:
    """Bend the landmarks smoothly until they pass through the points."""
    points_px = face.points_px.copy()
    distances_px = np.linalg.norm(points_px[:, None] - points_px[indices], axis=2)
    influence = np.exp(-0.5 * (distances_px / (PIN_REACH * face.width_px)) ** 2)
    misses_px = given_px - points_px[indices, :2]
    points_px[:, :2] += influence @ np.linalg.lstsq(influence[indices], misses_px)[0]
    return Landmarks(points_px, face.score)
