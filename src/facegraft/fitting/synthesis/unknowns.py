"""Everything that equation 7 is minimised over, and the layout of a step in it."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.model.geometry import Geometry
from facegraft.model.phong import Phong
from facegraft.model.pose import Pose

# The camera's steps: a turn in its own frame, a shift in mm, the log of the face's size in the
# picture, and one over the distance in metres. The last two stand for depth and focal length,
# which on their own are almost the same thing.
TURN, SHIFT, SIZE, NEARNESS, CAMERA_COUNT = slice(0, 3), slice(3, 5), 5, 6, 7
DISTANCE_RANGE_MM = (110.0, 10_000.0)
# The light's steps. The intensities and the gain are logarithms.
LAMP, DIRECTED, AMBIENT, CONTRAST = slice(0, 2), slice(2, 5), slice(5, 8), 8
GAIN, OFFSET, GLOSS, LIGHT_COUNT = slice(9, 12), slice(12, 15), 15, 16


@dataclass(frozen=True, eq=False)
class Estimate:
    geometry: Geometry
    texture: Floats
    """Coefficients of `albedo_basis`, in standard deviations."""
    phong: Phong
    stray: Floats
    """Coefficients of the model's `landmark_noise`: errors that the landmarks make together."""
    flex: Floats
    """The same components, as moves of the surface: what a face does beyond the model's units."""

    @property
    def layout(self) -> Layout:
        counts = [len(self.stray), CAMERA_COUNT, len(self.geometry.shape)]
        counts += [len(self.geometry.expression), len(self.flex), len(self.texture), LIGHT_COUNT]
        ends = np.cumsum(counts).tolist()
        return Layout(*map(slice, [0, *ends], ends, strict=False))


@dataclass(frozen=True)
class Layout:
    """In this order every term of the cost depends on one unbroken run of unknowns."""

    stray: slice
    camera: slice
    shape: slice
    expression: slice
    flex: slice
    texture: slice
    light: slice

    @property
    def count(self) -> int:
        return int(self.light.stop)


@dataclass(frozen=True, eq=False)
class Rows:
    """Residuals in standard deviations, and their derivatives by the unknowns from `first` on."""

    residuals: Floats
    jacobian: Floats
    first: int

    def scaled(self, weight: float) -> Rows:
        return Rows(self.residuals * weight, self.jacobian * weight, self.first)


def stepped(estimate: Estimate, step: Floats) -> Estimate:
    layout, geometry = estimate.layout, estimate.geometry
    flex = estimate.flex + step[layout.flex]
    if step[: layout.texture.start].any():
        geometry = replace(
            geometry,
            pose=_moved(geometry.pose, step[layout.camera]),
            shape=(geometry.shape + step[layout.shape]).astype(np.float32),
            expression=(geometry.expression + step[layout.expression]).astype(np.float32),
            residual_mm=np.tensordot(flex.astype(np.float32), geometry.model.landmark_noise, 1),
        )
    phong = as_phong(light_values(estimate.phong) + step[layout.light])
    texture, stray = estimate.texture + step[layout.texture], estimate.stray + step[layout.stray]
    return Estimate(geometry, texture, phong, stray, flex)


def light_values(phong: Phong) -> Floats:
    angles = phong.azimuth_rad, phong.elevation_rad
    intensities = np.log([*phong.directed, *phong.ambient])
    response = phong.contrast, *np.log(phong.gain), *phong.offset
    return np.array([*angles, *intensities, *response, phong.gloss])


def as_phong(values: Floats) -> Phong:
    azimuth_rad, elevation_rad = values[LAMP].tolist()
    directed, ambient, gain = (np.exp(values[part]) for part in (DIRECTED, AMBIENT, GAIN))
    contrast, gloss = float(values[CONTRAST]), float(values[GLOSS])
    return Phong(
        azimuth_rad, elevation_rad, directed, ambient, contrast, gain, values[OFFSET], gloss
    )


def nearness(pose: Pose) -> float:
    return 1000 / float(pose.translation_mm[2])


def with_focal_length(pose: Pose, focal_px: float) -> Pose:
    """A face of the same size in the picture, from as far as that lens must be."""
    step = np.zeros(CAMERA_COUNT)
    step[NEARNESS] = 1000 / np.clip(focal_px / pose.px_per_mm, *DISTANCE_RANGE_MM) - nearness(pose)
    return _moved(pose, step)


def projection_slopes(pose: Pose, points_mm: Floats) -> tuple[Floats, Floats]:
    """How (n, 3) points of the model move in the picture, in pixels.

    Returns (n, 2, CAMERA_COUNT) by the camera's steps and (n, 2, 3) by the points' own moves.
    """
    turned = points_mm @ pose.rotation.T
    camera = turned + pose.translation_mm
    depth = camera[:, 2:]
    rays, zoom = camera[:, :2] / depth, pose.focal_px / depth
    by_position = np.zeros((len(camera), 2, 3))
    by_position[:, 0, 0] = by_position[:, 1, 1] = zoom[:, 0]
    by_position[:, :, 2] = -zoom * rays
    by_camera = np.empty((len(camera), 2, CAMERA_COUNT))
    by_camera[..., TURN] = np.cross(turned[:, None], by_position)
    by_camera[..., SHIFT] = by_position[..., :2]
    by_camera[..., SIZE] = pose.focal_px * rays
    by_camera[..., NEARNESS] = by_position[..., 2] * turned[:, 2:] / nearness(pose)
    return by_camera, (by_position.reshape(-1, 3) @ pose.rotation).reshape(-1, 2, 3)


def _moved(pose: Pose, step: Floats) -> Pose:
    distance_mm = 1000 / (nearness(pose) + step[NEARNESS])
    return Pose(
        cv2.Rodrigues(step[TURN])[0] @ pose.rotation,
        np.array([*(pose.translation_mm[:2] + step[SHIFT]), distance_mm]),
        pose.px_per_mm * math.exp(step[SIZE]) * distance_mm,
        pose.centre_px,
    )
