"""The analytic derivatives against finite differences."""

from dataclasses import replace

import numpy as np
import pytest

from facegraft.fitting.synthesis import unknowns
from facegraft.fitting.synthesis.feature_term import feature_rows
from facegraft.fitting.synthesis.image_term import shading_slopes
from facegraft.fitting.synthesis.unknowns import Estimate, as_phong, light_values, stepped
from facegraft.model.landmarks import Landmarks
from facegraft.model.phong import Phong
from facegraft.rendering.normals import unit
from tests.rendered import random_face

STEP = 5e-4
RANDOM = np.random.default_rng(0)
ALBEDO = RANDOM.uniform(40, 200, (50, 3))
NORMALS = unit(RANDOM.normal([0, 0, -1], 0.6, (50, 3)))
LIGHT = Phong(
    0.5, 0.3, *RANDOM.uniform(0.3, 0.8, (2, 3)), 0.8, *RANDOM.uniform(0.8, 2, (2, 3)), 0.2
)


def differences(function, count):
    steps = STEP * np.eye(count)
    return np.stack([(function(step) - function(-step)) / (2 * STEP) for step in steps], axis=-1)


def test_shading_slopes_are_those_of_the_shading():
    by_albedo, by_normal, by_light = shading_slopes(LIGHT, ALBEDO, NORMALS)
    values = light_values(LIGHT)
    expected = [
        differences(lambda step: LIGHT.shade(ALBEDO + step, NORMALS), 3),
        differences(lambda step: LIGHT.shade(ALBEDO, NORMALS + step), 3),
        differences(lambda step: as_phong(values + step).shade(ALBEDO, NORMALS), len(values)),
    ]
    for slopes, numeric in zip((by_albedo, by_normal, by_light), expected, strict=True):
        np.testing.assert_allclose(slopes, numeric, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize("part", ["stray", "camera", "shape", "expression", "flex"])
def test_feature_slopes_predict_a_step(part):
    _, geometry, phong = random_face(0, distance_mm=400)
    model = geometry.model
    none = np.zeros(len(model.landmark_noise))
    estimate = Estimate(geometry, np.zeros(1), phong, none, none)
    landmarks = Landmarks(geometry.pose.project(model.at_landmarks(geometry.vertices_mm)))
    step, run = np.zeros(estimate.layout.count), getattr(estimate.layout, part)
    step[run] = np.random.default_rng(1).normal(0, 0.002, run.stop - run.start)
    step[estimate.layout.camera.start + unknowns.NEARNESS] *= 30
    rows = feature_rows(estimate, landmarks)
    moved = feature_rows(stepped(estimate, step), landmarks).residuals
    predicted = rows.residuals + rows.jacobian @ step[: rows.jacobian.shape[1]]
    assert np.linalg.norm(moved - predicted) < 0.03 * np.linalg.norm(moved)


def test_no_colour_contrast_gives_grey():
    grey = replace(LIGHT, contrast=0, gain=np.ones(3), offset=np.zeros(3))
    assert np.ptp(grey.shade(ALBEDO, NORMALS), axis=1).max() < 1e-9
