"""How open a face's eyes are, and where they look."""

import math
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.sharpness import blur_px
from facegraft.fitting.texture import measure_gaze
from facegraft.model.landmarks import LEFT_EYE, LEFT_IRIS, OUTER_LIPS, RIGHT_EYE, RIGHT_IRIS
from facegraft.pipeline.analyze import Analysis

# In widths of the eye: how far the iris moves for a degree, and how high it sits at rest.
IRIS_SHIFT_PER_DEG, IRIS_HEIGHT = 0.0033, 0.065
LEAST_SEEN_SHARE = 0.6
# Below this width, the lids are only a few pixels apart, and the landmarks guess.
LEAST_WIDTH_PX = 40

_LIDS = np.array([LEFT_EYE, RIGHT_EYE])


@dataclass(frozen=True, eq=False)
class Eyes:
    openings: Floats
    """(2,): the gap between each eye's lids, in widths of the eye. Open eyes have about 0.3."""
    sideways_deg: float
    """Their turn within the head, toward the picture's right."""
    upward_deg: float
    """0 for eyes that look down, since their lids show that."""
    yaw_deg: float
    pitch_deg: float
    mouth_width: float
    """In widths of the face."""
    blur_mm: float
    are_seen: bool
    """They are not too small to judge, nor behind hair, a hand or dark glasses."""

    @classmethod
    def of(cls, face: Analysis) -> Eyes:
        points_px, pose = face.landmarks.points_px, face.geometry.pose
        lids_px = points_px[_LIDS]
        corners_px = lids_px[:, 0, [0, -1]]
        widths_px = np.linalg.norm(corners_px[:, 1] - corners_px[:, 0], axis=1)
        gaps_px = np.linalg.norm(lids_px[:, 1, 3:6, :2] - lids_px[:, 0, 3:6, :2], axis=2)
        irises_px = points_px[[LEFT_IRIS, RIGHT_IRIS]] - corners_px.mean(axis=1)
        height = float(np.mean(-irises_px[:, :2] @ pose.rotation[:2, 1] / widths_px))
        seen = float(face.mask.at(lids_px.reshape(-1, 3)).mean())
        return cls(
            openings=gaps_px.mean(axis=1) / widths_px,
            sideways_deg=(float(measure_gaze(face.landmarks).mean()) - 0.5) / IRIS_SHIFT_PER_DEG,
            upward_deg=max(height - IRIS_HEIGHT, 0) / IRIS_SHIFT_PER_DEG,
            yaw_deg=pose.yaw_deg,
            pitch_deg=pose.pitch_deg,
            mouth_width=math.dist(*points_px[OUTER_LIPS[0, [0, -1]]]) / face.landmarks.width_px,
            blur_mm=blur_px(face.picture.pixels, face.geometry) / pose.px_per_mm,
            are_seen=seen >= LEAST_SEEN_SHARE and face.landmarks.width_px >= LEAST_WIDTH_PX,
        )

    def off_camera_deg(self, head: Eyes | None = None) -> float:
        """How far they look past the camera, in their own head or when set into that of `head`."""
        return math.hypot((head or self).yaw_deg + self.sideways_deg, self.upward_deg)

    def turn_deg(self, other: Eyes) -> float:
        """Between the two heads."""
        return math.hypot(self.yaw_deg - other.yaw_deg, self.pitch_deg - other.pitch_deg)
