"""The 478 points of the landmark network. Left and right are the picture's, for an upright face."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraft.arrays import Floats, Indices

SURFACE_POINT_COUNT = 468
LEFT_IRIS, RIGHT_IRIS = 468, 473
"""Each centre is followed by four points on the rim."""
NOSE_TIP, CHIN = 1, 152

# fmt: off
OUTLINE = np.array([
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
])
# Each opening is an upper and a lower edge, both from its left corner to its right one.
LEFT_EYE = np.array([
    [33, 246, 161, 160, 159, 158, 157, 173, 133], [33, 7, 163, 144, 145, 153, 154, 155, 133],
])
RIGHT_EYE = np.array([
    [362, 398, 384, 385, 386, 387, 388, 466, 263], [362, 382, 381, 380, 374, 373, 390, 249, 263],
])
INNER_LIPS = np.array([
    [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308],
    [78, 95, 88, 178, 87, 14, 317, 402, 318, 324, 308],
])
OUTER_LIPS = np.array([
    [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291],
    [61, 146, 91, 181, 84, 17, 314, 405, 321, 375, 291],
])
BROWS = np.array([
    [70, 63, 105, 66, 107, 55, 65, 52, 53, 46], [300, 293, 334, 296, 336, 285, 295, 282, 283, 276],
])
# fmt: on
# The upper and the lower edges of both eyes and the mouth, in pairs, and which pairs are lids.
UPPER_EDGES, LOWER_EDGES = np.concatenate([LEFT_EYE, RIGHT_EYE, INNER_LIPS], axis=1)
IS_LID = np.arange(len(UPPER_EDGES)) < 2 * LEFT_EYE.shape[1]


def loop(opening: Indices) -> Indices:
    """An opening's two edges as one closed outline."""
    upper, lower = opening
    return np.concatenate([upper, lower[::-1]])


@dataclass(frozen=True, eq=False)
class Landmarks:
    """One face in a picture.

    `points_px` is (478, 3) float32: x right, y down, and depth away from the camera on the same
    scale. The centre of the top left pixel is (0, 0).
    """

    points_px: Floats
    score: float = 1.0

    @cached_property
    def bounds_px(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        x, y = self.points_px[:, 0], self.points_px[:, 1]
        return float(x.min()), float(y.min()), float(x.max()), float(y.max())

    @property
    def centre_px(self) -> tuple[float, float]:
        left, top, right, bottom = self.bounds_px
        return (left + right) / 2, (top + bottom) / 2

    @cached_property
    def width_px(self) -> float:
        """From cheek to cheek in 3D, so it holds as the head turns."""
        return math.dist(self.points_px[234].tolist(), self.points_px[454].tolist())

    @property
    def roll_rad(self) -> float:
        """Clockwise in the picture, from the outer corners of the eyes."""
        if self.in_profile:
            # One eye is behind the other, so the line from brow to chin must tell.
            right, down, _ = (self.points_px[CHIN] - self.points_px[10]).tolist()
            return math.atan2(-right, down)
        across = self.points_px[263] - self.points_px[33]
        return math.atan2(across[1], across[0])

    @property
    def in_profile(self) -> bool:
        """Turned by more than about 63°, which is past what the landmark network can follow."""
        x, y, depth = (self.points_px[263] - self.points_px[33]).tolist()
        return bool(math.hypot(x, y) < abs(depth) / 2)
