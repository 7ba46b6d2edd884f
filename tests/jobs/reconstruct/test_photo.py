import cv2
import numpy as np
import pytest

from facegraft import analyze, load_face, load_picture, reconstruct, render_head, sample_paths, swap
from facegraft.errors import InputError
from facegraft.perception.recognition import load_recognizer
from facegraft.storage.face_file import encode_face

CHEEK, OTHER_CHEEK = 50, 280


@pytest.fixture(scope="module")
def host():
    """The astronaut's head, large enough to show a mole."""
    pixels = load_picture(sample_paths()[0]).pixels[20:230, 130:320]
    return analyze(cv2.resize(pixels, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC))


def changed(host, pixels, **options):
    return analyze(pixels, face=host.landmarks, segmentation=host.segmentation, **options)


def at(face, landmark, image=None):
    x, y = np.rint(face.model.at_landmarks(face.identity.texture.coords_px)[landmark]).astype(int)
    return float((face.identity.texture.pixels if image is None else image)[y, x].mean())


def with_mole(host, landmark):
    pixels = host.picture.pixels.copy()
    centre = np.rint(host.landmarks.points_px[landmark, :2]).astype(int).tolist()
    return cv2.circle(pixels, centre, 4, (60, 35, 25), -1)


def test_a_mole_survives_on_its_own_side(host):
    face = reconstruct(changed(host, with_mole(host, CHEEK)))
    assert at(face, CHEEK) < 0.55 * at(face, OTHER_CHEEK)
    assert face.identity.texture.px_per_mm >= host.geometry.pose.px_per_mm


def test_side_light_is_taken_out(host):
    x = host.landmarks.points_px[[CHEEK, OTHER_CHEEK], 0]
    gain = np.interp(np.arange(host.picture.pixels.shape[1]), x, (0.5, 1))
    lit = (host.picture.pixels * gain[:, None]).astype(np.uint8)
    even, face = reconstruct(host), reconstruct(changed(host, lit))
    balance = [at(each, CHEEK) / at(each, OTHER_CHEEK) for each in (even, face)]
    assert balance[1] > 0.8 * balance[0]


def test_what_is_covered_is_mirrored_until_another_photo_shows_it(host):
    mask = np.full(host.picture.pixels.shape[:2], 255, np.uint8)
    mask[:, : int(host.landmarks.centre_px[0])] = 0
    half = changed(host, with_mole(host, OTHER_CHEEK), mask=mask)
    alone, both = reconstruct(half), reconstruct([half, host])
    assert at(alone, CHEEK) < 0.6 * at(both, CHEEK)
    assert 60 < at(alone, CHEEK, alone.confidence) < 135 < at(both, CHEEK, both.confidence)
    assert alone.confidence[0, 0] == 0


def test_the_head_turns_the_way_it_is_told(host):
    face = reconstruct(host)
    left, right = (render_head(face, yaw_deg=yaw, size_px=256) for yaw in (-25, 25))
    assert analyze(left).geometry.pose.yaw_deg < -10 < 10 < analyze(right).geometry.pose.yaw_deg
    assert (right.alpha[0, 0], right.alpha[128, 128]) == (0, 255)


def test_the_number_of_photos_is_limited():
    for count in (0, 51):
        with pytest.raises(InputError, match="1 to 50"):
            reconstruct(["missing.jpg"] * count)


def test_side_photos_make_side_views_more_like_the_person(shared):
    london, judge = shared / "data/london", load_recognizer(shared / "judge/mobilefacenet.onnx")
    views = ("neutral_front", "neutral_left_3quarter", "neutral_right_3quarter")
    host, gains = analyze(london / views[2] / "012.jpg"), []

    def embed(picture):
        found = analyze(picture)
        return judge.embed(found.picture.pixels, found.landmarks)

    for name in ("002.jpg", "008.jpg", "030.jpg", "063.jpg"):
        photos = [analyze(london / view / name) for view in views]
        faces = (load_face(encode_face(reconstruct(each))) for each in (photos[:1], photos))
        one, three = (embed(swap(face, host)) for face in faces)
        gains.append((three - one) @ embed(london / "smiling_front" / name))
    assert np.mean(gains) > 0.02
