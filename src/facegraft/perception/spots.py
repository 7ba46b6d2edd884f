"""A place that looks like a face, whether or not landmarks can be had there."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box, box_around
from facegraft.perception.crops import Square, upright_box
from facegraft.perception.panorama import Lens

# A square from brows to chin lacks the forehead. These are in its sides.
SQUARE_SIZE, SQUARE_RISE = (0.98, 1.2), 0.1
# The eyes, the nose, the mouth and the chin, in widths and heights from the centre.
FEATURES = (
    (-0.22, -0.12),
    (0.22, -0.12),
    (0, -0.1),
    (0, 0.08),
    (-0.16, 0.25),
    (0.16, 0.25),
    (0, 0.35),
)
SHARED_FEATURES = 6
RIM_OFFSET = 1.1


@dataclass(frozen=True)
class Spot:
    """A box from hairline to chin, turned clockwise by `roll_rad` about its centre."""

    centre_px: tuple[float, float]
    size_px: tuple[float, float]
    """Its width and its height."""
    roll_rad: float = 0.0
    strength: float = 1.0
    """The evidence for a face, over what is asked of it. Below 1 the place is turned down."""
    lens: Lens | None = None
    """The view of a panorama that its pixels are those of."""

    @classmethod
    def of_square(cls, square: Square, scale: float = 1.0) -> Spot:
        (x, y), side_px, roll = square.centre_px, square.side_px, square.roll_rad
        rise_px = SQUARE_RISE * side_px
        centre_px = x + rise_px * math.sin(roll), y - rise_px * math.cos(roll)
        return cls(
            centre_px, (scale * SQUARE_SIZE[0] * side_px, scale * SQUARE_SIZE[1] * side_px), roll
        )

    @classmethod
    def of_face(cls, face: Landmarks, scale: float = 1.0) -> Spot:
        centre_px, width_px, height_px = upright_box(face.points_px, face.roll_rad)
        return cls(centre_px, (scale * width_px, scale * height_px), face.roll_rad)

    @property
    def side_px(self) -> float:
        """Of a square with the same area."""
        return math.sqrt(self.size_px[0] * self.size_px[1])

    @property
    def square(self) -> Square:
        return Square(self.centre_px, self.side_px, self.roll_rad)

    def point(self, across: float, down: float) -> tuple[float, float]:
        """The point that lies so many widths and heights from the centre."""
        cos, sin = math.cos(self.roll_rad), math.sin(self.roll_rad)
        x, y = across * self.size_px[0], down * self.size_px[1]
        return self.centre_px[0] + cos * x - sin * y, self.centre_px[1] + sin * x + cos * y

    def offset(self, point_px: tuple[float, float]) -> float:
        """From the centre: 1 on the ellipse that fills the box."""
        cos, sin = math.cos(self.roll_rad), math.sin(self.roll_rad)
        x, y = point_px[0] - self.centre_px[0], point_px[1] - self.centre_px[1]
        return 2 * math.hypot(
            (cos * x + sin * y) / self.size_px[0], (cos * y - sin * x) / self.size_px[1]
        )

    def reaches(self, point_px: tuple[float, float]) -> bool:
        """Whether the point lies on the face or at its rim."""
        return self.offset(point_px) < RIM_OFFSET

    def is_at(self, other: Spot) -> bool:
        """Whether the two are one face. Faces that touch do not hold each other's centres."""
        is_alike = self.lens == other.lens and 0.5 < self.side_px / other.side_px < 2
        return is_alike and self.offset(other.centre_px) + other.offset(self.centre_px) < 1.6

    def accounts_for(self, other: Spot) -> bool:
        """Whether the other's features lie on this face. A small face in front of it is another."""
        points_px = other.features_px()
        if self.lens:
            points_px = np.column_stack(self.lens.to_view(*points_px.T))
        inside = sum(self.offset(point) < 1 for point in points_px.tolist())
        return inside >= SHARED_FEATURES and other.side_px > self.side_px / 2

    def features_px(self) -> Floats:
        """(n, 2) points of the picture."""
        return self._in_picture(FEATURES)

    def grid_px(self) -> Floats:
        """(n, 2) points of the picture that span the box."""
        steps = np.linspace(-0.5, 0.5, 9 if self.lens else 2).tolist()
        return self._in_picture(product(steps, repeat=2))

    def box(self, picture_shape: tuple[int, ...]) -> Box:
        """Of a face across a panorama's seam, the part that holds its centre."""
        points_px = self.grid_px()
        if self.lens:
            left, _, right, _ = self.lens.frame
            distances_px = np.abs(points_px[:, 0] - self._in_picture([(0, 0)])[0, 0])
            points_px = points_px[distances_px < (right - left) / 2]
        return box_around(points_px, 0, picture_shape)

    def _in_picture(self, places: Iterable[Sequence[float]]) -> Floats:
        points_px = np.array([self.point(*place) for place in places])
        return self.lens.to_picture(points_px) if self.lens else points_px
