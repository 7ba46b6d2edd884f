import numpy as np
import pytest

from facegraft.model.mask import Mask, box_around

RAMP = Mask(np.tile(np.arange(11, dtype=np.float32) / 10, (11, 1)), np.eye(2, 3) / 2)


def test_points_and_boxes_read_the_same_values():
    assert RAMP.at(np.array([[5.0, 4], [12, 4], [40, 4]])) == pytest.approx(
        [0.25, 0.6, 0], abs=0.01
    )
    assert RAMP.over((5, 4, 13, 6))[0, [0, 7]] == pytest.approx([0.25, 0.6], abs=0.01)


def test_a_moved_mask_follows_its_picture():
    cropped = RAMP.moved(np.array([[1.0, 0, 6], [0, 1, 2]]))
    assert cropped.at(np.array([[2.0, 2]])) == pytest.approx([0.4])


@pytest.mark.parametrize("point", [(-50, -50), (500, 10), (10, 10)])
def test_a_box_is_within_the_picture_and_never_empty(point):
    left, top, right, bottom = box_around(np.array([point], float), 3, (20, 30))
    assert 0 <= left < right <= 30
    assert 0 <= top < bottom <= 20
