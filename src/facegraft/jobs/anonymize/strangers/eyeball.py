"""An invented eyeball, and how it is set behind a face's lids."""

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import LEFT_EYE, LEFT_IRIS, RIGHT_EYE, RIGHT_IRIS, Landmarks

TILE_MM = (64.0, 32.0)
"""Width and height, about the pupil: enough for an eye that looks hard to one side."""
WHITE = np.array([180, 168, 162], np.float32)
# Dark brown, brown, hazel, green and blue-grey, in the mean albedo's light, and their shares.
IRISES = np.array([[40, 26, 20], [66, 42, 27], [84, 68, 40], [70, 72, 54], [72, 80, 88]])
IRIS_SHARES = (0.42, 0.3, 0.12, 0.05, 0.11)
# How much light reaches the eyeball beside the upper and the lower lid, and in the corners.
LID_LIGHT, CORNER_LIGHT = (0.68, 1.0), 0.7


def sample_eyeball(rng: np.random.Generator, px_per_mm: float) -> Floats:
    """(height, width, 3) levels from 0 to 255, with the pupil in the middle."""
    x, y = np.meshgrid(
        *(np.linspace(-mm / 2, mm / 2, round(mm * px_per_mm), dtype=np.float32) for mm in TILE_MM)
    )
    radius, angle = np.hypot(x, y), np.arctan2(y, x)

    def inside(distance_mm: Floats, edge_mm: float, softness_mm: float) -> Floats:
        softness_mm = max(softness_mm, 1 / px_per_mm)
        return np.asarray(np.clip((edge_mm - distance_mm) / softness_mm + 0.5, 0, 1)[..., None])

    iris_mm, pupil_mm = rng.normal(5.8, 0.2), rng.uniform(1.6, 2.3)
    colour = IRISES[rng.choice(len(IRISES), p=IRIS_SHARES)] * rng.normal(1, 0.04, 3)
    fibres = np.interp(angle, np.linspace(-np.pi, np.pi, 70), rng.normal(1, 0.13, 70))
    iris = colour * (fibres * (1 + 0.045 * y))[..., None]
    iris += 0.4 * inside(radius, pupil_mm + 1.2, 1.5) * (IRISES[1] - iris)
    iris *= 0.55 + 0.45 * inside(radius, iris_mm - 0.9, 1.2)
    veins = cv2.resize(rng.normal(0, 1, (24, 20)), x.shape[::-1], interpolation=cv2.INTER_CUBIC)
    redness = np.clip((radius - 7) / 45, 0, 0.2) * (1 + 0.35 * veins)
    eye = WHITE * rng.uniform(0.88, 1.02) * (1 - redness[..., None] * (0.3, 1, 1))
    eye += inside(radius, iris_mm, 0.7) * (iris - eye)
    eye += inside(radius, pupil_mm, 0.4) * (12 - eye)
    glint = np.hypot(x - rng.normal(0, 0.9), y + 1.2)
    return np.asarray(eye + 0.8 * inside(glint, 0.5, 0.4) * (235 - eye), np.float32)


def iris_offsets_mm(landmarks: Landmarks, px_per_mm: float) -> Floats:
    """(2, 2): each iris from the middle of its eye's corners, along the picture's axes."""
    points = landmarks.points_px[:, :2]
    middles = [points[eye[0, [0, -1]]].mean(axis=0) for eye in (LEFT_EYE, RIGHT_EYE)]
    return np.asarray((points[[LEFT_IRIS, RIGHT_IRIS]] - middles) / px_per_mm)


def rims_on_eyeball_mm(face: Geometry, iris_offsets_mm: Floats) -> Floats:
    """(2, 2, n, 2): where the lids' rims lie from the pupil, so that the iris stays round."""
    model, pose = face.model, face.pose
    corners = model.at_landmarks(face.vertices_px)[
        [LEFT_EYE[0, [0, -1]], RIGHT_EYE[0, [0, -1]]], :2
    ]
    pupils_mm = corners.mean(axis=1) / pose.px_per_mm + iris_offsets_mm
    rims_mm = face.vertices_px[model.eye_rims, :2] / pose.px_per_mm - pupils_mm[:, None, None]
    roll = np.radians(pose.roll_deg)
    upright = rims_mm @ [[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]]
    reach_mm = np.array(TILE_MM) / 2 - 2
    return np.asarray(upright.clip(-reach_mm, reach_mm), np.float32)


def rim_light(count: int) -> Floats:
    """(2, count): the lids' shadow on the eyeball."""
    along = CORNER_LIGHT + (1 - CORNER_LIGHT) * np.sin(np.linspace(0, np.pi, count))
    return np.outer(LID_LIGHT, along).astype(np.float32)
