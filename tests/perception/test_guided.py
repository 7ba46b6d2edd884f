import math

import numpy as np
import pytest

from facegraft.errors import InputError
from facegraft.perception.guided import NAMED_POINTS, landmarks_from_points, landmarks_in_box


def named_points(points_px):
    return {name: tuple(points_px[index, :2]) for name, index in NAMED_POINTS.items()}


@pytest.mark.parametrize("reach_px", [40, 60, 95])
def test_a_tight_or_loose_box_picks_its_own_face(astronaut, hopper, miss, reach_px):
    pixels = np.full((300, 400, 3), 90, np.uint8)
    hopper.place(pixels, (270, 150), 130)
    expected_px = astronaut.place(pixels, (120, 150), 90, roll_deg=100)
    box_px = (120 - reach_px, 150 - reach_px, 120 + reach_px, 150 + reach_px)
    assert miss(landmarks_in_box(pixels, box_px), expected_px) < 0.03


def test_a_box_on_nothing_gives_a_low_score():
    face = landmarks_in_box(np.zeros((300, 300, 3), np.uint8), (100, 100, 200, 200))
    assert face.score < 0.5
    assert math.dist(face.centre_px, (150, 150)) < 50


@pytest.mark.parametrize(
    "box_px", [(600, 10, 700, 90), (5, 5, 6, 6), (0, 0, math.nan, 9), (0, 0, math.inf, 9)]
)
def test_a_senseless_box_is_refused(astronaut, box_px):
    with pytest.raises(InputError, match="the box must"):
        landmarks_in_box(astronaut.pixels, box_px)


def test_landmarks_pass_through_the_points_and_the_network_does_the_rest(hopper, miss):
    given_px = hopper.face.points_px + np.random.default_rng(0).normal(0, 2, (478, 3))
    face = landmarks_from_points(hopper.pixels, named_points(given_px))
    indices = list(NAMED_POINTS.values())
    assert face.points_px[indices, :2] == pytest.approx(given_px[indices, :2], abs=0.01)
    assert face.score > 0.9
    assert miss(face, hopper.face.points_px) < 0.03


@pytest.mark.parametrize("roll_deg", [0, 130])
def test_points_place_a_face_that_the_network_cannot_see(astronaut, miss, roll_deg):
    pixels = np.zeros((300, 300, 3), np.uint8)
    expected_px = astronaut.place(pixels.copy(), (150, 150), 120, roll_deg)
    face = landmarks_from_points(pixels, named_points(expected_px))
    assert face.score == 0
    assert miss(face, expected_px) < 0.06


@pytest.mark.parametrize(
    ("points_px", "message"),
    [
        ({"ear": (1, 1)}, "no point is called 'ear'"),
        ({"tip of the nose": (1, 1)}, "too few"),
        (dict.fromkeys(NAMED_POINTS, (50, 50)), "must span"),
    ],
)
def test_senseless_points_are_refused(astronaut, points_px, message):
    with pytest.raises(InputError, match=message):
        landmarks_from_points(astronaut.pixels, points_px)
