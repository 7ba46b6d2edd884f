import cv2
import numpy as np
import pytest

from facegraft.compositing.matte import soft_matte
from facegraft.errors import ModelError
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.model.landmarks import CHIN, NOSE_TIP
from facegraft.model.segmentation import Part
from facegraft.perception.faces import find_main_face
from facegraft.perception.hidden_face import find_hidden_face
from facegraft.perception.segmenter import MODEL_VARIABLE, move_points, segment

UNDER_EYES, BROW_TOP = [145, 374], 10


def sample(index):
    pixels = load_picture(sample_paths()[index]).pixels
    return pixels, find_main_face(pixels)


def parts_at(pixels, face, points_px):
    seen = segment(pixels, face)
    x, y = np.rint(move_points(np.array(points_px), seen.crop_from_picture)).astype(int).T
    return seen.probabilities[y, x].argmax(axis=1).tolist()


def face_mask(pixels, face):
    box = 0, 0, *pixels.shape[1::-1]
    return soft_matte(pixels, segment(pixels, face), [Part.FACE], box) > 0.5


def test_face_hair_and_neck_are_told_apart():
    pixels, face = sample(0)
    points = face.points_px
    up = points[BROW_TOP] - points[CHIN]
    places = [*points[[NOSE_TIP, 13, *UNDER_EYES]], points[BROW_TOP] + 0.28 * up]
    places.append(points[CHIN] - 0.06 * up)
    assert parts_at(pixels, face, places) == [Part.FACE] * 4 + [Part.HAIR, Part.SKIN]


def test_eyes_behind_spectacles_are_lens_and_a_cap_is_not_face():
    pixels, face = sample(1)
    points = face.points_px
    cap = points[BROW_TOP] + 0.25 * (points[BROW_TOP] - points[CHIN])
    places = [*points[UNDER_EYES], points[NOSE_TIP], cap]
    assert parts_at(pixels, face, places) == [Part.LENS, Part.LENS, Part.FACE, Part.OTHER]


def test_probabilities_sum_to_one_and_a_large_face_gets_more_of_them():
    small, large = (segment(*sample(index)).probabilities for index in (0, 1))
    assert len(large) > len(small)
    for probabilities in small, large:
        np.testing.assert_allclose(probabilities.sum(axis=2), 1, atol=1e-4)


def test_a_piece_of_the_photo_laid_on_the_face_is_left_out():
    pixels, face = sample(0)
    covered, patch = pixels.copy(), np.s_[120:160, 225:265]
    covered[patch] = pixels[380:420, 60:100]
    before, after = face_mask(pixels, face), face_mask(covered, face)
    assert before[patch].mean() > 0.8
    assert after[patch].mean() < 0.1
    before[patch] = False
    assert after[before].mean() > 0.9


def test_the_mask_turns_with_the_picture():
    pixels, face = sample(0)
    turned = np.ascontiguousarray(np.rot90(pixels))
    upright, back = face_mask(pixels, face), np.rot90(face_mask(turned, find_main_face(turned)), -1)
    assert (upright & back).sum() > 0.96 * (upright | back).sum()


def test_the_environment_names_another_model(monkeypatch, tmp_path):
    monkeypatch.setenv(MODEL_VARIABLE, str(tmp_path / "mine.onnx"))
    with pytest.raises(ModelError, match=r"mine\.onnx: no such model"):
        segment(*sample(0))


def test_another_kind_of_network_is_refused(shared):
    with pytest.raises(ModelError, match="is not a segmenter"):
        segment(*sample(0), model=shared / "judge" / "mobilefacenet.onnx")


def test_the_second_look_finds_a_covered_face_and_none_in_a_flag():
    pixels, face = sample(0)
    portrait = cv2.circle(pixels[:256, 100:356].copy(), (135, 145), 28, (30, 90, 160), -1)
    found = find_hidden_face(portrait)
    assert np.abs(np.add(found.centre_px, (100, 0)) - face.centre_px).max() < 12
    assert find_hidden_face(pixels[:, :120].copy()) is None
