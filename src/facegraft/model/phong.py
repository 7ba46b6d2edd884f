"""One lamp, ambient light and the camera's colour response (Blanz et al. 2004, section 3)."""

import math
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.appearance import LUMA

SHININESS = 20
# Real lamps have a size, so the edge of the shadow is rounded over this range of cosines.
TERMINATOR = 0.1


@dataclass(frozen=True, eq=False)
class Phong:
    """lit = albedo * (ambient + directed * n·l) + 255 * gloss * directed * (r·v)^SHININESS.

    The photo shows gain * (grey + contrast * (lit - grey)) + offset. Normals and the lamp are in
    the camera's frame, and colours are (3,) for red, green and blue.
    """

    azimuth_rad: float
    """0 at the camera, and positive toward the picture's right."""
    elevation_rad: float
    directed: Floats
    ambient: Floats
    contrast: float
    gain: Floats
    offset: Floats
    gloss: float

    @property
    def direction(self) -> Floats:
        """The unit vector toward the lamp."""
        return lamp_direction(self.azimuth_rad, self.elevation_rad)

    @property
    def response(self) -> Floats:
        """(3, 3): colour contrast and gain as one matrix."""
        mixing = self.contrast * np.eye(3) + (1 - self.contrast) * LUMA
        return np.asarray(self.gain[:, None] * mixing)

    def shade(self, albedo: Floats, normals: Floats) -> Floats:
        """The levels, not clipped, that the photo shows. All are (n, 3)."""
        return np.asarray(self.lit(albedo, normals) @ self.response.T + self.offset)

    def lit(self, albedo: Floats, normals: Floats) -> Floats:
        cosine, mirrored = self.cosines(normals)
        highlight = 255 * self.gloss * mirrored[:, None] ** SHININESS
        reflected = albedo * diffuse(cosine)[:, None] + highlight
        return np.asarray(albedo * self.ambient + self.directed * reflected)

    def cosines(self, normals: Floats) -> tuple[Floats, Floats]:
        """n·l, and r·v where it is positive."""
        direction = self.direction
        cosine = normals @ direction
        return cosine, np.maximum(direction[2] - 2 * cosine * normals[:, 2], 0)


def lamp_direction(azimuth_rad: float, elevation_rad: float) -> Floats:
    level = math.cos(elevation_rad)
    return np.array(
        [math.sin(azimuth_rad) * level, -math.sin(elevation_rad), -math.cos(azimuth_rad) * level]
    )


def diffuse(cosine: Floats) -> Floats:
    return np.asarray((cosine + np.hypot(cosine, TERMINATOR)) / 2)
