"""Finding the faces of a picture."""

import math

from facegraft.arrays import Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import Square
from facegraft.perception.detector import FAR, NEAR, Detector, detect
from facegraft.perception.landmarker import landmarks_in_square


def _look(pixels: Pixels, detector: Detector) -> list[Landmarks]:
    height, width = pixels.shape[:2]
    view = Square(((width - 1) / 2, (height - 1) / 2), max(width, height))
    squares = [each.square for each in detect(pixels, view, detector, 0.5)]
    faces = [
        landmarks_in_square(pixels, Square(each.centre_px, 1.5 * each.side_px, each.roll_rad))
        for each in squares
    ]
    return [face for face in faces if face]


def find_main_face(pixels: Pixels) -> Landmarks | None:
    """The largest and most central face."""
    height, width = pixels.shape[:2]
    return min(
        _look(pixels, NEAR) or _look(pixels, FAR),
        key=lambda face: math.dist(face.centre_px, (width / 2, height / 2)),
        default=None,
    )


def find_faces(pixels: Pixels, *, thorough: bool = False) -> list[Landmarks]:
    """Every face, from left to right."""
    return sorted(_look(pixels, FAR) or _look(pixels, NEAR), key=lambda face: face.centre_px)
