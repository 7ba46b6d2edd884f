from collections import Counter

import numpy as np
import pytest

from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE
from facegraft.model.morphable import default_model, load_model, save_model


@pytest.fixture(scope="module")
def model():
    return default_model()


def gap_mm(model, rims, unit, strength=1.0):
    vertices = model.vertices(np.zeros(99), (model.expression_names == unit) * strength)
    upper, lower = model.at_landmarks(vertices)[rims[:, rims.shape[1] // 2]]
    return lower[1] - upper[1]


def test_the_mirror_map_reflects_the_mesh_and_its_texture(model):
    assert model.mean_mm[model.mirror] * [-1, 1, 1] == pytest.approx(model.mean_mm, abs=0.01)
    assert model.uv[model.mirror, 0] == pytest.approx(1 - model.uv[:, 0], abs=1e-5)


def test_the_texture_map_has_no_fold(model):
    a, b, c = model.uv[model.triangles.T].astype(float)
    areas = (b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0]
    assert min(areas.max(), -areas.min()) < 1e-7


def test_the_only_border_is_behind_the_face(model):
    _, first, welded = np.unique(model.uv, axis=0, return_index=True, return_inverse=True)
    corners = welded[model.triangles]
    edges = np.sort(np.stack([corners, np.roll(corners, 1, axis=1)], axis=-1).reshape(-1, 2))
    border = [edge for edge, uses in Counter(map(tuple, edges.tolist())).items() if uses == 1]
    assert model.region("face")[first[border]].max() < 0.05


def test_units_move_the_landmarks_that_they_name(model):
    assert gap_mm(model, INNER_LIPS, "jawOpen") > gap_mm(model, INNER_LIPS, "jawOpen", 0) + 20
    assert gap_mm(model, LEFT_EYE, "eyeBlinkRight") < gap_mm(model, LEFT_EYE, "jawOpen") - 6


def test_a_residual_parts_the_lips_exactly(model):
    residual_mm = np.zeros((468, 3), np.float32)
    residual_mm[INNER_LIPS[1, 1:-1], 1] = 2
    moved = model.at_landmarks(model.vertices(np.zeros(99), None, residual_mm) - model.mean_mm)
    assert moved[INNER_LIPS[:, 5], 1] == pytest.approx([0, 2], abs=0.25)


def test_a_saved_model_comes_back(model, tmp_path):
    save_model(model, tmp_path / "model.npz")
    shape = np.random.default_rng(0).normal(size=99)
    assert np.array_equal(load_model(tmp_path / "model.npz").vertices(shape), model.vertices(shape))
