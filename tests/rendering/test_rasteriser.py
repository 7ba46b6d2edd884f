import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from facegraft.rendering.rasteriser import rasterise
from tests.laws import seeded


def sheet(seed):
    """Triangles that tile more than the picture; some corners lie exactly on pixels."""
    random = np.random.default_rng(seed)
    inner = random.uniform(0, 40, (150, 2))
    inner[::2] = inner[::2].round()
    points = np.vstack([inner, [[-5, -5], [45, -5], [-5, 45], [45, 45]]])
    return np.column_stack([points, np.zeros(len(points))]), Delaunay(points).simplices


@pytest.mark.parametrize("seed", range(10))
def test_a_sheet_has_no_crack_and_interpolates_its_own_places(seed):
    points, triangles = sheet(seed)
    fragments = rasterise(points, triangles, (40, 40))
    assert fragments.covered.all()
    places = np.dstack(np.meshgrid(np.arange(40), np.arange(40)))
    assert fragments.interpolate(points[:, :2]) == pytest.approx(places, abs=0.01)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_nearer_surface_wins_on_each_side_of_a_crossing(order):
    flat = [[-9, -9, 10], [60, -9, 10], [-9, 60, 10]]
    sloping = [[x, y, x] for x, y, _ in flat]
    fragments = rasterise(np.array(flat + sloping), np.arange(6).reshape(2, 3)[order], (20, 20))
    assert fragments.depth[5] == pytest.approx(np.minimum(np.arange(20), 10), abs=1e-4)


@seeded
@given(st.lists(st.tuples(*[st.floats(-10, 30, width=32)] * 2), min_size=3, max_size=3))
def test_a_triangle_covers_the_pixels_inside_it_and_none_outside(corners):
    points = np.c_[corners, np.zeros(3)]
    covered = rasterise(points, np.array([[0, 1, 2]]), (20, 20)).covered
    outline = np.array(corners, np.float32)
    depth_px = np.array(
        [[cv2.pointPolygonTest(outline, (x, y), True) for x in range(20)] for y in range(20)]
    )
    assert covered[depth_px > 0.01].all()
    assert not covered[depth_px < -0.01].any()


def test_flat_and_distant_triangles_draw_nothing():
    points = np.array([[1, 1, 0], [5, 5, 0], [9, 9, 0], [90, 0, 0], [99, 0, 0], [90, 9, 0]])
    assert not rasterise(points, np.arange(6).reshape(2, 3), (12, 12)).covered.any()
