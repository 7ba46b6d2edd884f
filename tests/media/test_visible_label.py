import numpy as np
import pytest

from facegraft.media.picture import Picture
from facegraft.media.visible_label import add_visible_label


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize("shape", [(250, 250), (900, 1600), (400, 60)])
def test_the_mark_shows_on_black_and_on_white_and_stays_in_its_corner(shape, level, dtype):
    white = np.iinfo(dtype).max
    picture = Picture(np.full((*shape, 3), level * white, dtype))
    marked = add_visible_label(picture).pixels
    rows, columns = np.nonzero((marked != picture.pixels).any(axis=2))
    assert rows.min() > 0.85 * shape[0]
    mark = marked[rows.min() : rows.max(), columns.min() : columns.max()]
    assert np.ptp(mark) > 0.5 * white


def test_the_mark_shows_on_a_cut_out_and_uncovers_nothing():
    hidden = np.full((200, 200, 3), [255, 0, 0], np.uint8)
    marked = add_visible_label(Picture(hidden, np.zeros((200, 200), np.uint8)))
    shown = marked.pixels[marked.alpha == 255]
    assert shown.max() > 200
    np.testing.assert_array_equal(shown[:, 0], shown[:, 1])


@pytest.mark.parametrize("shape", [(1, 1), (3, 90), (90, 3)])
def test_a_tiny_picture_is_marked_too(shape):
    assert add_visible_label(Picture(np.full((*shape, 3), 255, np.uint8))).pixels.min() < 255
