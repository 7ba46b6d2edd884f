import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facegraft.perception.crops import Square, crop, square_around, upright_box
from tests.laws import seeded

squares = st.builds(
    Square, st.tuples(*[st.floats(-500, 5000)] * 2), st.floats(5, 3000), st.floats(-3.2, 3.2)
)


@seeded
@given(squares, st.integers(2, 256))
def test_the_corners_of_a_crop_give_its_square_back(square, size):
    low, high = -0.5, size - 0.5
    corners = np.array([[low, low, 1], [high, low, 1], [high, high, 1], [low, high, 1]])
    corners_px = corners @ square.to_picture(size).T
    centre_px, *sides_px = upright_box(corners_px, square.roll_rad)
    assert centre_px == pytest.approx(square.centre_px, abs=0.01)
    assert sides_px == pytest.approx([square.side_px] * 2, abs=0.01)
    again = np.c_[corners_px, np.ones(4)] @ square.to_crop(size).T
    assert again == pytest.approx(corners[:, :2], abs=1e-6)


@pytest.mark.parametrize("side_px", [20, 45, 130, 900])
@pytest.mark.parametrize("roll_rad", [0, 0.6, 3])
def test_a_crop_shows_what_its_matrix_says(side_px, roll_rad):
    y, x = np.mgrid[:1400, :1400]
    centre_px = (703.3, 690.8)
    slope = 120 / side_px
    ramps = np.dstack([x - centre_px[0], y - centre_px[1], 0 * x]) * slope + 128
    pixels = (ramps.clip(0, 255) * 257).astype(np.uint16)
    square = Square(centre_px, side_px, roll_rad)
    v, u = np.mgrid[:32, :32]
    places_px = np.dstack([u, v, np.ones_like(u)]) @ square.to_picture(32).T
    expected = (places_px - centre_px) * slope + 128
    assert np.abs(crop(pixels, square, 32)[..., :2] - expected).max() < 0.8


@pytest.mark.parametrize("side_px", [110, 200, 333, 700])
def test_fine_stripes_average_out(side_px):
    pixels = np.zeros((1000, 1000, 3), np.uint8)
    pixels[:, ::2] = 254
    assert np.abs(crop(pixels, Square((500, 500), side_px), 64) - 127.0).max() <= 1


@pytest.mark.parametrize("side_px", [10, 500])
def test_beyond_the_picture_is_its_edge_or_black(side_px):
    pixels = np.full((50, 40_000, 3), 200, np.uint8)
    square = Square((-2000, 3000), side_px)
    assert (crop(pixels, square, 16) == 200).all()
    assert (crop(pixels, square, 16, black_border=True) == 0).all()


def test_the_square_around_a_face_levels_and_centres_it(hopper):
    points = np.c_[hopper.face.points_px[:, :2], np.ones(478)]
    inside = points @ square_around(hopper.face, scale=2).to_crop(101).T
    assert inside[33, 1] == pytest.approx(inside[263, 1], abs=0.01)
    assert (inside.min(axis=0) + inside.max(axis=0)) / 2 == pytest.approx([50, 50], abs=0.01)
    assert np.ptp(inside, axis=0).max() == pytest.approx(50.5, abs=0.01)
