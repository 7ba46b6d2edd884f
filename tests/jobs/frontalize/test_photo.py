import numpy as np
import pytest

from facegraft import analyze, frontalize, load_picture, reconstruct, sample_paths
from facegraft.errors import InputError
from facegraft.jobs.frontalize.photo import BUNDLED_PORTRAIT
from facegraft.jobs.try_on.style_checks import mouth_gap_mm
from facegraft.perception.recognition import load_recognizer
from facegraft.training.portrait import SITTERS


@pytest.mark.parametrize("prepare", [analyze, reconstruct])
def test_a_smile_comes_out_frontal_and_closed(prepare):
    photo = sample_paths()[0]
    assert mouth_gap_mm(analyze(photo)) > 4
    result = analyze(frontalize(prepare(photo)))
    pose = result.geometry.pose
    assert max(abs(pose.yaw_deg), abs(pose.roll_deg)) < 3
    assert mouth_gap_mm(result) < 3
    assert np.array_equal(result.picture.pixels[:20], load_picture(BUNDLED_PORTRAIT).pixels[:20])


def test_a_portrait_of_ones_own_gives_the_frame():
    photo, portrait = sample_paths()
    result, frame = frontalize(photo, portrait=portrait).pixels, load_picture(portrait).pixels
    assert np.array_equal(result[-100:], frame[-100:])
    assert not np.array_equal(result, frame)


def test_a_turned_face_is_recognised_in_its_front_view(shared):
    london, judge = shared / "data/london", load_recognizer(shared / "judge/mobilefacenet.onnx")
    names = ("002.jpg", "004.jpg", "025.jpg", "030.jpg")
    fronts = [analyze(frontalize(london / "neutral_left_3quarter" / name)) for name in names]
    known = [analyze(london / "neutral_front" / name) for name in names]
    made, real = ([judge.embed(a.picture.pixels, a.landmarks) for a in s] for s in (fronts, known))
    assert (np.inner(made, real).argmax(axis=1) == range(4)).all()
    assert max(abs(each.geometry.pose.yaw_deg) for each in fronts) < 6


def test_a_turned_portrait_is_refused(shared):
    with pytest.raises(InputError, match=r"004\.jpg: its head is turned"):
        frontalize(sample_paths()[0], portrait=shared / "data/london/neutral_left_3quarter/004.jpg")


def test_the_portrait_is_none_of_its_sitters(shared):
    judge = load_recognizer(shared / "judge/mobilefacenet.onnx")
    paths = [shared / f"data/london/neutral_front/{name}.jpg" for name in SITTERS]
    portrait, *sitters = (
        judge.embed(each.picture.pixels, each.landmarks)
        for each in map(analyze, [BUNDLED_PORTRAIT, *paths])
    )
    assert len(set(SITTERS)) >= 20
    # Two photos of one sitter reach about 0.9.
    assert (np.array(sitters) @ portrait).max() < 0.55
