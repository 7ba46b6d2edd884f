"""Which faces can be replaced, and which must be covered."""

from typing import NamedTuple

from facegraft.fitting.view import facing
from facegraft.jobs.anonymize.covering import COVER_DOUBT, TOO_SMALL
from facegraft.jobs.anonymize.finding import LEAST_SCORE, SMALLEST_REPLACED_PX
from facegraft.jobs.anonymize.regions import features, replaceable
from facegraft.model.mask import Mask
from facegraft.model.segmentation import FACE_PARTS
from facegraft.perception.profiles import face_beside
from facegraft.perception.spots import Spot
from facegraft.pipeline.analyze import Analysis

# Past any of these the fit is too loose to trust, or too much of the old face would stay.
MOST_YAW_DEG, MOST_PITCH_DEG = 60, 45
MOST_LEFT = 0.5
IN_PROFILE = "in profile"


class Assessment(NamedTuple):
    can_replace: bool
    reason: str
    doubt: float
    is_occluded: bool = False
    """Whether it could be replaced but for something in front of it."""


def assess(host: Analysis) -> Assessment:
    pose, face = host.geometry.pose, host.landmarks
    if min(face.width_px, Spot.of_face(face).size_px[0]) < SMALLEST_REPLACED_PX:
        return Assessment(False, TOO_SMALL, COVER_DOUBT)
    turn = max(abs(pose.yaw_deg) / MOST_YAW_DEG, abs(pose.pitch_deg) / MOST_PITCH_DEG)
    left = share_left(host) if host.segmentation else 1.0
    if left <= MOST_LEFT and face_beside(host.picture.pixels, face):
        return Assessment(False, IN_PROFILE, COVER_DOUBT)
    # Each is 1 at its limit.
    strain, reason = max(
        ((1 - face.score) / (1 - LEAST_SCORE), "its landmarks are unsure"),
        (turn**3, f"turned by {max(abs(pose.yaw_deg), abs(pose.pitch_deg)):.0f} degrees"),
        (left / MOST_LEFT, f"{left:.0%} of its features lie behind something"),
    )
    if not strain <= 1:
        return Assessment(False, reason, COVER_DOUBT, is_occluded=turn <= 1)
    return Assessment(True, reason if strain > 0.2 else "", round(0.8 * strain, 3))


def share_left(host: Analysis) -> float:
    """Of the brows, eyes, nose and mouth in view, how much a new face would not be drawn over."""
    geometry = host.geometry
    model, (height, width) = geometry.model, host.picture.pixels.shape[:2]
    chosen = features(model)
    points_px = host.landmarks.points_px[chosen]
    weights = facing(geometry)[model.landmark_vertices[chosen, 0]]
    weights = weights * ((points_px[:, :2] >= 0) & (points_px[:, :2] < (width, height))).all(axis=1)
    drawn = Mask.of_parts(replaceable(host), FACE_PARTS).at(points_px) > 0.7
    return float(weights @ ~drawn / (weights.sum() + 1e-6))
