import math

import numpy as np
import pytest

from facegraft.perception import confirmation, faces
from facegraft.perception.crops import Square
from facegraft.perception.faces import MIN_TIP, find_faces
from facegraft.perception.scout import INPUT_SIZE, SMALLEST_PX, scout
from facegraft.perception.views import views


def wall(height, width):
    return np.full((height, width, 3), (110, 120, 100), np.uint8)


@pytest.mark.parametrize("roll_deg", [0, 80, 190, 300])
def test_a_tip_gives_place_size_and_roll(astronaut, roll_deg):
    pixels = wall(400, 900)
    astronaut.place(pixels, (700, 250), 32, roll_deg)
    tip = scout(pixels, Square((300 + 511.5, 100 + 511.5), 2 * INPUT_SIZE), MIN_TIP)[0].square
    assert math.dist(tip.centre_px, (700, 250)) < 8
    assert tip.side_px == pytest.approx(32, rel=0.25)
    assert math.cos(tip.roll_rad - astronaut.face.roll_rad - math.radians(roll_deg)) > 0.85


def test_no_face_is_lost_between_tiles_or_between_octaves(hopper):
    pixels = wall(200, 2400)
    widths_px = [20, 24, 29, 34, 40, 47]
    tiles = [view.square for view in views(200, 2400, 20, any_roll=True) if not view.detector]
    seam_px = tiles[-2].centre_px[0] + tiles[-2].side_px / 2
    assert tiles[-2].side_px == pytest.approx(INPUT_SIZE * 20 / SMALLEST_PX)
    for number, width_px in enumerate(widths_px):
        hopper.place(pixels, (200 + 150 * number, 100), width_px)
    for number in range(5):
        hopper.place(pixels, (seam_px - 15 * number, 22 + 39 * number), 22)
    assert len(faces.search_faces(pixels, smallest_px=20).faces) == len(widths_px) + 5


def test_a_dim_face_beside_a_bright_wall(hopper):
    pixels = wall(900, 1200)
    hopper.place(pixels, (300, 500), 24)
    pixels[440:560, 240:360] //= 8
    (face,) = find_faces(pixels)
    assert face.centre_px == pytest.approx((300, 500), abs=4)


def test_the_detectors_work_does_not_grow_with_the_picture(monkeypatch):
    looks, detect = [], faces.detect
    for module in faces, confirmation:
        monkeypatch.setattr(module, "detect", lambda *given: looks.append(1) or detect(*given))
    assert find_faces(wall(3000, 4000), thorough=True) == []
    assert len(looks) < 50


@pytest.mark.parametrize("shape", [(1, 5000), (5000, 2), (513, 1025)])
def test_strips_and_slivers_of_tiles(shape):
    assert find_faces(wall(*shape), thorough=True) == []
