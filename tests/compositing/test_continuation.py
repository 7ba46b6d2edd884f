import numpy as np

from facegraft.compositing.continuation import continue_background, continue_neck

Y, X = np.indices((80, 80))


def test_the_background_is_mirrored_across_the_contour():
    old_face = X >= 40
    pixels = np.dstack([np.where(old_face, 255, 4 * X)] * 3).astype(np.uint8)
    filled = continue_background(pixels, old_face, 1.0)
    np.testing.assert_array_equal(filled[:, :40], pixels[:, :40])
    np.testing.assert_allclose(filled[:, 42:60], pixels[:, 37:19:-1], atol=5)


def test_none_of_the_old_face_is_reflected_in_a_hollow():
    old_face = (np.hypot(X - 40, Y - 40) < 30) & ~((abs(Y - 40) < 3) & (X < 40))
    pixels = np.dstack([np.where(old_face, 60000, 100)] * 3).astype(np.uint16)
    filled = continue_background(pixels, old_face, 1.0)
    assert filled.dtype == np.uint16
    assert (filled == 100).all()


def test_the_neck_goes_straight_up_behind_the_jaw():
    old_face = np.hypot(X - 40, Y - 10) < 38
    neck = (abs(X - 40) < 20) & ~old_face & (Y > 20)
    pixels = np.dstack([np.select([old_face, neck], [255, 150], 10)] * 3).astype(np.uint8)
    filled, reached = continue_neck(pixels, old_face, old_face, neck, np.array([0.0, 1]), 1.0)
    assert (filled[30:40, 21:60] == 150).all()
    assert not reached[:, :15].any()
