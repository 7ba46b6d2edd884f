from dataclasses import replace

import cv2
import numpy as np
import pytest

from facegraft import analyze, flatten, load_picture, sample_paths
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.jobs.anonymize.strangers.stranger import KEPT_TRAITS, sample_stranger
from facegraft.model.landmarks import INNER_LIPS
from facegraft.perception.recognition import load_recognizer


@pytest.fixture(scope="module")
def host(heads):
    return analyze(cv2.resize(heads[0], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC))


def disguised(host, pixels=None, seed=0):
    if pixels is not None:
        host = replace(host, picture=load_picture(pixels), own_light=host.light)
    disguise, canvas = Disguise(host, sample_stranger(seed)), host.picture.pixels.copy()
    disguise.wipe(canvas)
    return flatten(canvas, [disguise.layers(load_picture(canvas))]).pixels


def at(host, landmark):
    return host.landmarks.points_px[landmark, :2].astype(int).tolist()


def darkest_left_of(host, mark):
    """How much of a dark mark is left, at its strongest and wherever it has moved to."""
    marked = (host.picture.pixels * (1 - 0.55 * mark[..., None])).astype(np.uint8)
    plain, changed = (each[..., 1] + 12.0 for each in (disguised(host), disguised(host, marked)))
    return 1 - cv2.blur(changed / plain, (3, 3)).min()


@pytest.mark.parametrize("landmark", [50, 425, 199, 195])
def test_a_mole_or_a_scar_does_not_pass(host, landmark):
    (x, y), blank = at(host, landmark), np.zeros(host.picture.pixels.shape[:2], np.float32)
    assert darkest_left_of(host, cv2.circle(blank.copy(), (x, y), 3, 1, -1)) < 0.15
    assert darkest_left_of(host, cv2.line(blank, (x - 8, y - 5), (x + 8, y + 5), 1, 2)) < 0.15


def test_a_gap_in_the_teeth_does_not_pass(host):
    (x, top), (_, bottom) = (at(host, each) for each in INNER_LIPS[:, 6])
    blank = np.zeros(host.picture.pixels.shape[:2], np.float32)
    assert darkest_left_of(host, cv2.line(blank, (x, top + 3), (x, bottom - 3), 1, 2)) < 0.25


def test_no_fine_pattern_of_the_skin_passes(host):
    """A faint pattern on the cheeks is not in the result, however it is filtered."""
    zone = np.zeros(host.picture.pixels.shape[:2], np.uint8)
    for landmark in (50, 280, 205, 425):
        cv2.circle(zone, at(host, landmark), 14, 1, -1)
    mark = np.random.default_rng(0).choice([-10, 10], zone.shape) * zone
    marked = (host.picture.pixels + mark[..., None]).clip(0, 255).astype(np.uint8)
    change = disguised(host, marked)[..., 1].astype(int) - disguised(host)[..., 1]
    assert abs((change * mark).sum() / (mark * mark).sum()) < 0.04


def test_spectacles_do_not_pass():
    host = analyze(sample_paths()[1])
    assert host.spectacles
    assert analyze(disguised(host)).spectacles is None


def test_the_gaze_stays(host):
    before, after = (face.expression.gaze for face in (host, analyze(disguised(host))))
    assert np.abs(after - before).max() < 0.05


def test_the_head_keeps_its_proportions_and_gets_other_features(host):
    old = host.identity
    new = sample_stranger(1).identity(old, host.geometry.model)
    assert np.allclose(new.traits[:KEPT_TRAITS], old.traits[:KEPT_TRAITS])
    assert np.abs(new.traits - old.traits).mean() > 0.2


def test_a_stranger_is_neither_the_person_nor_any_sitter(shared):
    judge = load_recognizer(shared / "judge/mobilefacenet.onnx")
    faces = [analyze(path) for path in sorted(shared.glob("data/london/neutral_front/*"))[:12]]
    sitters = np.array([judge.embed(face.picture.pixels, face.landmarks) for face in faces])
    strangers = [analyze(disguised(face, seed=seed)) for seed, face in enumerate(faces)]
    cosines = (
        np.array([judge.embed(face.picture.pixels, face.landmarks) for face in strangers])
        @ sitters.T
    )
    assert np.diag(cosines).mean() < 0.2
    assert cosines.max() < 0.55
