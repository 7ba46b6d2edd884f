import cv2
import numpy as np
import pytest

from facegraft.compositing.matte import crop_box, soft_matte
from facegraft.model.segmentation import Part, Segmentation

SIDE, CELLS = 480, 48
WHOLE = 0, 0, SIDE, SIDE
TO_CELLS = np.array([[0.1, 0, -0.45], [0, 0.1, -0.45]])


def disc(radius):
    return cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (240, 240), radius, 1, -1).astype(bool)


def coarse(face):
    probabilities = np.zeros((CELLS, CELLS, len(Part)), np.float32)
    small = cv2.resize(face.astype(np.float32), (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    probabilities[..., Part.FACE] = cv2.blur(small, (2, 2), anchor=(0, 0)) / 2
    probabilities[..., Part.FACE] += cv2.blur(small, (2, 2), anchor=(1, 1)) / 2
    probabilities[..., Part.HAIR] = 1 - probabilities[..., Part.FACE]
    return Segmentation(probabilities, TO_CELLS)


def painted(face):
    return np.where(face[..., None], (220, 170, 150), (40, 60, 90)).astype(np.uint8)


def test_the_edge_moves_to_the_picture_s():
    truth, seen = disc(150), coarse(disc(152))
    guided = soft_matte(painted(truth), seen, [Part.FACE], WHOLE)
    blind = soft_matte(painted(disc(999)), seen, [Part.FACE], WHOLE)
    assert ((guided > 0.5) != truth).sum() < 0.5 * ((blind > 0.5) != truth).sum()


def test_it_is_exact_away_from_the_edge_and_soft_on_it():
    matte = soft_matte(painted(disc(999)), coarse(disc(150)), [Part.FACE], WHOLE)
    assert (matte[disc(130)] == 1).all()
    assert (matte[~disc(170)] == 0).all()
    assert ((matte > 0.1) & (matte < 0.9)).sum() > 1000


def test_sixteen_bits_give_the_matte_of_eight():
    pixels, seen = painted(disc(150)), coarse(disc(152))
    mattes = [soft_matte(p, seen, [Part.FACE], WHOLE) for p in (pixels, pixels * np.uint16(257))]
    np.testing.assert_allclose(*mattes, atol=1e-3)


@pytest.mark.parametrize("box", [(83, 201, 130, 275), (240, 240, 241, 241), (5, 5, 5, 9)])
def test_a_box_is_that_part_of_the_whole(box):
    pixels, seen = painted(disc(150)), coarse(disc(150))
    left, top, right, bottom = box
    whole = soft_matte(pixels, seen, [Part.FACE], WHOLE)[top:bottom, left:right]
    np.testing.assert_allclose(soft_matte(pixels, seen, [Part.FACE], box), whole, atol=0.35)


def test_a_higher_level_keeps_further_in():
    pixels, seen = painted(disc(999)), coarse(disc(150))
    low, high = (soft_matte(pixels, seen, [Part.FACE], WHOLE, level=v) for v in (0.3, 0.7))
    assert (high <= low).all()
    assert high.sum() < 0.95 * low.sum()


def test_beyond_the_crop_everything_is_other():
    pixels, seen = np.zeros((600, 700, 3), np.uint8), coarse(disc(999))
    assert crop_box(seen, pixels.shape) == (0, 0, 485, 485)
    beyond = 520, 0, 700, 600
    assert not soft_matte(pixels, seen, [Part.FACE], beyond).any()
    assert soft_matte(pixels, seen, [Part.OTHER], beyond).all()
