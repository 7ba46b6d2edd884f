import numpy as np
import pytest

from facegraft.model.landmarks import (
    INNER_LIPS,
    LEFT_EYE,
    LEFT_IRIS,
    NOSE_TIP,
    RIGHT_EYE,
    RIGHT_IRIS,
    Landmarks,
)
from facegraft.perception.landmarker import refine_landmarks


def test_the_points_make_a_face_with_depth(astronaut):
    face = astronaut.face
    assert (face.points_px.shape, face.points_px.dtype) == ((478, 3), np.float32)
    assert face.points_px[234, 2] - face.points_px[NOSE_TIP, 2] > 0.4 * face.width_px


@pytest.mark.parametrize(("iris", "eye"), [(LEFT_IRIS, LEFT_EYE), (RIGHT_IRIS, RIGHT_EYE)])
def test_an_iris_is_the_dark_spot_between_its_lids(astronaut, iris, eye):
    points_px = astronaut.face.points_px
    x, y = points_px[iris, :2]
    assert points_px[eye[0, 0], 0] < x < points_px[eye[0, -1], 0]
    assert points_px[eye[0, 4], 1] < y < points_px[eye[1, 4], 1]
    nose_x, nose_y = points_px[NOSE_TIP, :2].round().astype(int)
    brightness = astronaut.pixels.mean(axis=2)
    column, row = round(x), round(y)
    assert (
        brightness[row - 2 : row + 3, column - 2 : column + 3].mean()
        < 0.5 * brightness[nose_y - 3, nose_x]
    )


def test_a_smile_parts_the_lips(astronaut, hopper):
    def gap(face):
        upper, lower = face.points_px[INNER_LIPS[:, 5], 1]
        return (lower - upper) / face.width_px

    assert gap(astronaut.face) > 0.04 > 0.02 > gap(hopper.face)


def test_a_moving_face_is_followed(astronaut, miss):
    face = None
    for step in range(10):
        pixels = np.full((300, 500, 3), 90, np.uint8)
        expected_px = astronaut.place(pixels, (100 + 25 * step, 150), 90 + 4 * step, 15 * step)
        face = refine_landmarks(pixels, face or Landmarks(np.c_[expected_px, np.zeros(478)]))
        assert miss(face, expected_px) < 0.03


def test_a_face_that_is_gone_is_not_followed(astronaut):
    for pixels in astronaut.pixels * 0, astronaut.pixels[::-1].copy(), astronaut.pixels[:20, :20]:
        assert refine_landmarks(pixels, astronaut.face) is None
