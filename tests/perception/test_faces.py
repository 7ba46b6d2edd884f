import math
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from facegraft.errors import InputError
from facegraft.media.reading import load_picture
from facegraft.perception import faces
from facegraft.perception.faces import find_faces, find_main_face, prominence_px, search_faces


def wall(height, width):
    return np.full((height, width, 3), (110, 120, 100), np.uint8)


@pytest.mark.parametrize("roll_deg", range(0, 360, 30))
def test_any_roll(astronaut, miss, roll_deg):
    pixels = wall(300, 400)
    expected_px = astronaut.place(pixels, (190, 160), 90, roll_deg)
    assert miss(find_main_face(pixels), expected_px) < 0.03


@pytest.mark.parametrize(("centre_px", "roll_deg"), [((3970, 35), 0), ((1234, 2345), 250)])
def test_a_40_px_face_in_12_megapixels(astronaut, miss, centre_px, roll_deg):
    pixels = wall(3000, 4000)
    expected_px = astronaut.place(pixels, centre_px, 40, roll_deg)
    assert miss(find_main_face(pixels), expected_px) < 0.04


@pytest.mark.parametrize(
    ("centre_px", "width_px"), [((150, 150), 360), ((25, 150), 110), ((150, 265), 110)]
)
def test_a_face_that_the_frame_cuts(astronaut, miss, centre_px, width_px):
    pixels = wall(300, 300)
    expected_px = astronaut.place(pixels, centre_px, width_px)
    assert miss(find_main_face(pixels), expected_px) < 0.06


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: pixels[..., [1, 1, 1]].copy(),
        lambda pixels: pixels.astype(np.uint16) * 257,
        lambda pixels: pixels // 16,
    ],
    ids=["grey", "16-bit", "dim"],
)
def test_tone_does_not_move_the_landmarks(hopper, miss, change):
    assert miss(find_main_face(change(hopper.pixels)), hopper.face.points_px) < 0.02


def test_faces_cheek_to_cheek_stay_apart(astronaut, hopper, miss):
    pixels = wall(260, 360)
    right_px = astronaut.place(pixels, (228, 125), 100)
    left_px = hopper.place(pixels, (128, 135), 100)
    left, right = find_faces(pixels)
    assert miss(left, left_px) < 0.04
    assert miss(right, right_px) < 0.04


@pytest.fixture(scope="module")
def crowd(astronaut, hopper):
    pixels = wall(600, 1100)
    centres_px = [(60 + 19 * i, 60 + 115 * (i % 5)) for i in range(50)]
    for number, centre_px in enumerate(centres_px):
        (astronaut, hopper)[number % 2].place(pixels, centre_px, 40 + 5 * (number % 4))
    return pixels, centres_px


def test_a_crowd_is_numbered_from_left_to_right(crowd):
    pixels, centres_px = crowd
    found_px = np.array([face.centre_px for face in find_faces(pixels)])
    assert found_px == pytest.approx(np.array(centres_px), abs=5)


def test_too_many_faces_are_refused(crowd, monkeypatch):
    monkeypatch.setattr(faces, "MAX_FACES", 10)
    with pytest.raises(InputError, match="more than 10 faces"):
        find_faces(crowd[0])


@pytest.mark.parametrize(("side_width_px", "main_x_px"), [(110, 400), (260, 660)])
def test_the_main_face_is_large_and_central(astronaut, hopper, side_width_px, main_x_px):
    pixels = wall(500, 800)
    hopper.place(pixels, (660, 250), side_width_px)
    astronaut.place(pixels, (400, 250), 80)
    main = find_main_face(pixels)
    best = max(find_faces(pixels), key=lambda face: prominence_px(face, 500, 800))
    assert main.centre_px[0] == pytest.approx(main_x_px, abs=8)
    assert main.centre_px == pytest.approx(best.centre_px, abs=2)


def test_a_clear_portrait_takes_one_look(hopper, monkeypatch):
    looks = []
    detect = faces.detect
    monkeypatch.setattr(faces, "detect", lambda *given: looks.append(1) or detect(*given))
    assert find_main_face(hopper.pixels)
    assert len(looks) == 1


def test_no_face_where_there_is_none(astronaut, hopper):
    noise = np.random.default_rng(0).integers(0, 256, (200, 300, 3), np.uint8)
    below_the_chins = [each.pixels[int(each.face.bounds_px[3]) :] for each in (astronaut, hopper)]
    blobs = cv2.resize(noise[:12, :18], (450, 300), interpolation=cv2.INTER_CUBIC)
    for pixels in [noise, blobs, noise * 0, wall(1, 1), wall(3, 900), *below_the_chins]:
        assert find_main_face(pixels) is None
        assert find_faces(pixels) == []


def test_a_thorough_search_finds_smaller_faces(astronaut):
    pixels = wall(200, 2400)
    astronaut.place(pixels, (1700, 90), 20)
    assert find_faces(pixels) == []
    (face,) = find_faces(pixels, thorough=True)
    assert face.centre_px == pytest.approx((1700, 90), abs=3)


def test_threads_get_the_same_answers(astronaut, hopper):
    portraits = [astronaut, hopper] * 12
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda each: find_main_face(each.pixels), portraits)
    for face, portrait in zip(found, portraits, strict=True):
        assert np.array_equal(face.points_px, portrait.face.points_px)


@pytest.mark.parametrize(
    "convert", [lambda rgb: rgb / 255, lambda rgb: rgb[..., 1], lambda rgb: rgb.astype(np.int64)]
)
def test_any_array_that_is_a_picture_is_searched(astronaut, miss, convert):
    (face,) = find_faces(convert(astronaut.pixels[:256, 100:356]))
    assert miss(face, astronaut.face.points_px[:, :2] - (100, 0)) < 0.03


def test_faces_that_touch_are_two(shared):
    pixels = load_picture(shared / "faults/cheek-to-cheek.jpg").pixels
    first, second = find_faces(pixels)
    noses_px = sorted(face.points_px[1, 0] for face in (first, second))
    assert noses_px == pytest.approx([335, 385], abs=25)


def test_the_subject_of_an_lfw_photo_is_the_main_face(shared):
    paths = sorted((shared / "data/lfw").rglob("*.jpg"))[::10]
    found = [find_main_face(load_picture(path).pixels) for path in paths]
    assert len(found) > 300
    assert all(face and math.dist(face.centre_px, (125, 125)) < 40 for face in found)


@pytest.mark.parametrize(("pan", "sign"), [("+60", 1), ("-60", -1)])
def test_sixty_degrees_of_yaw(shared, pan, sign):
    paths = sorted((shared / "data/pointing04").glob(f"*+0{pan}.jpg"))
    assert len(paths) >= 10
    for path in paths:
        face = find_main_face(load_picture(path).pixels)
        deeper_px = face.points_px[234, 2] - face.points_px[454, 2]
        assert sign * deeper_px > 0.4 * face.width_px


def test_a_full_profile_gets_landmarks_or_a_box(shared):
    box_count = 0
    for path in sorted((shared / "data/london/neutral_left_profile").glob("*.jpg"))[:6]:
        search = search_faces(load_picture(path).pixels, thorough=True, smallest_px=60)
        places = [*search.faces, *search.boxes]
        assert any(math.dist(place.centre_px, (337, 350)) < 130 for place in places)
        box_count += len(search.boxes)
    assert box_count
