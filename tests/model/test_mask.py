import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facegraft.model.mask import Mask, box_around
from tests.laws import seeded

RAMP = Mask(np.tile(np.arange(11, dtype=np.float32) / 10, (11, 1)), np.eye(2, 3) / 2)


def test_points_and_boxes_read_the_same_values():
    assert RAMP.at(np.array([[5.0, 4], [12, 4], [40, 4]])) == pytest.approx(
        [0.25, 0.6, 0], abs=0.01
    )
    assert RAMP.over((5, 4, 13, 6))[0, [0, 7]] == pytest.approx([0.25, 0.6], abs=0.01)


def test_a_moved_mask_follows_its_picture():
    cropped = RAMP.moved(np.array([[1.0, 0, 6], [0, 1, 2]]))
    assert cropped.at(np.array([[2.0, 2]])) == pytest.approx([0.4])


@seeded
@given(st.lists(st.tuples(*[st.floats(-20, 50)] * 2), min_size=1), st.floats(0, 9))
def test_a_box_is_within_the_picture_and_holds_the_points_that_are(points, margin_px):
    left, top, right, bottom = box_around(np.array(points), margin_px, (20, 30))
    assert 0 <= left < right <= 30
    assert 0 <= top < bottom <= 20
    on_picture = [(x, y) for x, y in points if 0 <= x <= 29 and 0 <= y <= 19]
    assert all(left <= x <= right - 1 and top <= y <= bottom - 1 for x, y in on_picture)
