"""Cover a face with one flat colour. Unlike a blur or large pixels, it cannot be undone."""

import math
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box, box_around, within
from facegraft.perception.crops import Square, square_around

# In sides of a face's square, from brows to chin: the oval takes in the forehead, and the nose of
# a profile. It is opaque throughout, and fades beyond.
RADII, RISE, FADE = (0.68, 0.8), 0.1, 0.14
BROWS_TO_CHIN = 0.88
"""Of the landmarks' longer side."""


@dataclass(frozen=True)
class Cover:
    centre_px: tuple[float, float]
    radii_px: tuple[float, float]
    roll_rad: float = 0.0
    squareness: float = 2.0
    """The exponent of a superellipse."""

    @classmethod
    def of_square(cls, square: Square, scale: float = 1.0) -> "Cover":
        (x, y), side_px, roll = square.centre_px, square.side_px, square.roll_rad
        centre_px = x + RISE * side_px * math.sin(roll), y - RISE * side_px * math.cos(roll)
        return cls(centre_px, (scale * RADII[0] * side_px, scale * RADII[1] * side_px), roll)

    @classmethod
    def of_face(cls, face: Landmarks, scale: float = 1.0) -> "Cover":
        return cls.of_square(square_around(face, BROWS_TO_CHIN), scale)

    @classmethod
    def of_box(cls, box: Box) -> "Cover":
        """Takes in all of the box, with its corners."""
        left, top, right, bottom = box
        half = 0.5 * 2 ** (1 / 8)
        radii_px = half * (right - left + 1), half * (bottom - top + 1)
        return cls(((left + right - 1) / 2, (top + bottom - 1) / 2), radii_px, squareness=8)

    def opacity(self, picture_shape: tuple[int, ...]) -> tuple[Box, Floats]:
        reach_px = (1 + FADE) * max(self.radii_px)
        box = box_around(np.array([self.centre_px]), reach_px, picture_shape)
        x = np.arange(box[0], box[2], dtype=np.float32) - float(self.centre_px[0])
        y = np.arange(box[1], box[3], dtype=np.float32)[:, None] - float(self.centre_px[1])
        cos, sin = math.cos(self.roll_rad), math.sin(self.roll_rad)
        across = np.abs(cos * x + sin * y) / self.radii_px[0]
        down = np.abs(cos * y - sin * x) / self.radii_px[1]
        distance = (across**self.squareness + down**self.squareness) ** (1 / self.squareness)
        return box, np.clip((1 + FADE - distance) / FADE, 0, 1)

    def draw(self, canvas: Pixels) -> None:
        """In place, in the mean colour of what it hides. `canvas` has any number of channels."""
        box, opacity = self.opacity(canvas.shape)
        part = canvas[within(box)]
        if opacity.any():
            colour = part[opacity == opacity.max()].mean(axis=0, dtype=np.float64)
            part[:] = np.rint(
                part + opacity[..., None] * (np.rint(colour).astype(np.float32) - part)
            )


def box_of_square(square: Square, picture_shape: tuple[int, ...]) -> Box:
    return box_around(np.array([square.centre_px]), square.side_px / 2, picture_shape)
