from dataclasses import replace

import numpy as np
import pytest

from facegraft.model.appearance import PEDESTAL
from facegraft.model.mask import Mask
from facegraft.rendering.painting import Coat, paint
from facegraft.rendering.rasteriser import rasterise

CORNERS = np.array([[-1, -1, 0], [16, -1, 0], [16, 16, 0], [-1, 16, 0]], np.float32)
NOISE = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)


def tone(level):
    return np.full((4, 3), level + PEDESTAL, np.float32)


def coat(pixels, level):
    return Coat(pixels, Mask.everywhere(), CORNERS[:, :2], np.ones(4), tone(level))


def painted(coats, level, dtype=np.uint8):
    fragments = rasterise(CORNERS, np.array([[0, 1, 2], [0, 2, 3]]), (16, 16))
    return paint(fragments, coats, tone(level), np.ones(4), np.dtype(dtype))


def test_the_same_tone_gives_the_texture_back():
    colours, alpha = painted([coat(NOISE, 120)], 120)
    assert np.array_equal(colours, NOISE)
    assert (alpha == 255).all()


def test_a_highlight_on_dark_skin_does_not_blow_out_on_pale_skin():
    skin = np.full((16, 16, 3), 50, np.uint8)
    skin[8, 8] = 170
    colours, _ = painted([coat(skin, 50)], 190)
    assert colours[0, 0, 0] == 190
    assert 210 < colours[8, 8, 0] < 255


def test_a_later_coat_shows_only_where_the_first_is_unsure():
    left_half = np.zeros((18, 18), np.float32)
    left_half[:, :9] = 1
    first = replace(
        coat(NOISE, 120), confidence=Mask(left_half, np.array([[1.0, 0, 1], [0, 1, 1]]))
    )
    colours, _ = painted([first, *[coat(np.full_like(NOISE, 90), 120)] * 4], 120)
    assert colours[:, :8] == pytest.approx(NOISE[:, :8].astype(float), abs=1)
    assert (colours[:, 8:] == 90).all()


def test_a_long_row_of_one_triangle_is_painted_whole():
    pixels = np.random.default_rng(1).integers(0, 256, (3, 900, 3), np.uint8)
    corners = CORNERS * np.array([60, 1, 1], np.float32)
    fragments = rasterise(corners, np.array([[0, 1, 2], [0, 2, 3]]), pixels.shape[:2])
    wide = replace(coat(pixels, 120), coords_px=corners[:, :2])
    colours, _ = paint(fragments, [wide], tone(120), np.ones(4), np.dtype(np.uint8))
    assert colours == pytest.approx(pixels.astype(float), abs=1)


def test_a_texture_of_one_pixel_is_repeated():
    assert (painted([coat(np.full((1, 1, 3), 77, np.uint8), 120)], 120)[0] == 77).all()
