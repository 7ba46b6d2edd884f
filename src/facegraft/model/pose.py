"""Where a head stands before a pinhole camera."""

import math
from dataclasses import dataclass, replace

import numpy as np

from facegraft.arrays import Floats
from facegraft.kernels import kernel


def rotation_from_angles(yaw_deg: float, pitch_deg: float, roll_deg: float = 0.0) -> Floats:
    """Yaw turns the nose to the picture's right, pitch raises it, roll tilts clockwise."""
    yaw, pitch, roll = np.radians([yaw_deg, pitch_deg, roll_deg])
    about_y = [[np.cos(yaw), 0, -np.sin(yaw)], [0, 1, 0], [np.sin(yaw), 0, np.cos(yaw)]]
    about_x = [[1, 0, 0], [0, np.cos(pitch), np.sin(pitch)], [0, -np.sin(pitch), np.cos(pitch)]]
    about_z = [[np.cos(roll), -np.sin(roll), 0], [np.sin(roll), np.cos(roll), 0], [0, 0, 1]]
    return np.asarray(np.array(about_z) @ np.array(about_y) @ np.array(about_x))


@dataclass(frozen=True, eq=False)
class Pose:
    """camera = rotation @ model + translation_mm; pixel = centre_px + focal_px * xy / z.

    The camera looks straight at the face, wherever that is in the picture, since a cropped photo
    does not tell where its real centre was.
    """

    rotation: Floats
    translation_mm: Floats
    focal_px: float
    centre_px: tuple[float, float]

    @property
    def yaw_deg(self) -> float:
        return math.degrees(math.asin(min(max(self.rotation[2, 0], -1.0), 1.0)))

    @property
    def pitch_deg(self) -> float:
        return math.degrees(math.atan2(-self.rotation[2, 1], self.rotation[2, 2]))

    @property
    def roll_deg(self) -> float:
        return math.degrees(math.atan2(self.rotation[1, 0], self.rotation[0, 0]))

    @property
    def px_per_mm(self) -> float:
        return self.focal_px / float(self.translation_mm[2])

    def project(self, points_mm: Floats) -> Floats:
        """(n, 3) in the model's frame to (n, 3) float32: x and y in pixels, and depth in mm."""
        points_mm = np.ascontiguousarray(points_mm, np.float32)
        return _project(points_mm, self._matrix, float(self.focal_px), *map(float, self.centre_px))

    def unproject(self, points: Floats) -> Floats:
        """The inverse of `project`."""
        camera = points.astype(np.float64)
        camera[:, :2] = (camera[:, :2] - self.centre_px) * (camera[:, 2:] / self.focal_px)
        return np.asarray((camera - self.translation_mm) @ self.rotation, np.float32)

    def scaled(self, factor: float) -> Pose:
        """The same pose in the picture resized by `factor`."""
        x, y = ((side + 0.5) * factor - 0.5 for side in self.centre_px)
        return replace(self, focal_px=self.focal_px * factor, centre_px=(x, y))

    @property
    def _matrix(self) -> Floats:
        matrix = np.empty((3, 4))
        matrix[:, :3], matrix[:, 3] = self.rotation, self.translation_mm
        return matrix


@kernel
def _project(points: Floats, matrix: Floats, focal: float, left: float, top: float) -> Floats:
    projected = np.empty_like(points)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        depth = matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3]
        across = matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3]
        down = matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3]
        projected[index, 0] = left + across * focal / depth
        projected[index, 1] = top + down * focal / depth
        projected[index, 2] = depth
    return projected
