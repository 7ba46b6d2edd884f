import math

import cv2
import numpy as np
import pytest

from facegraft.evaluation import appearance
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.model.landmarks import INNER_LIPS, Landmarks
from facegraft.perception.faces import find_main_face


@pytest.fixture(scope="module")
def face():
    return find_main_face(load_picture(sample_paths()[0]).pixels)


def filled(lightness, a=0, b=0, side=512):
    colour = cv2.cvtColor(np.float32([[[lightness, a, b]]]), cv2.COLOR_Lab2RGB)
    return np.tile(np.rint(255 * colour).astype(np.uint8), (side, side, 1))


def turned(face, axis, degrees):
    rotation, _ = cv2.Rodrigues(np.radians(degrees) * np.asarray(axis, float))
    return Landmarks(np.float32(face.points_px @ rotation.T))


@pytest.mark.parametrize("zoom", [1, 3])
def test_light_is_the_change_in_lightness_on_the_face_alone(face, zoom):
    face = Landmarks(face.points_px * zoom)
    target, darker = filled(60, side=512 * zoom), filled(50, side=512 * zoom)
    assert appearance.light_error(target, darker, face) == pytest.approx(10, abs=0.3)
    darker[: 300 * zoom] = target[: 300 * zoom]
    assert appearance.light_error(target, darker, face) == 0


def test_light_ignores_fine_detail_and_depth(face):
    target = filled(60)
    grain = target + np.uint8(12) * (np.indices(target.shape)[0] % 2).astype(np.uint8) - np.uint8(6)
    assert appearance.light_error(target, grain.astype(np.uint16) * 257, face) < 0.2


def test_skin_tone_is_the_typology_angle_and_grey_has_none(face):
    assert appearance.skin_tone_deg(filled(70, 10, 20), face) == pytest.approx(45, abs=1)
    assert math.isnan(appearance.skin_tone_deg(filled(70), face))


def test_a_turn_is_pose_and_not_expression(face):
    other = turned(face, (0, 1, 0), -25)
    assert appearance.pose_error_deg(face, other) == pytest.approx(25, abs=0.01)
    assert appearance.yaw_deg(other) - appearance.yaw_deg(face) == pytest.approx(25, abs=1)
    assert appearance.expression_error(face, turned(face, (0.6, 0.8, 0), 30)) < 0.01


def test_an_opened_mouth_is_expression_and_not_pose(face):
    points = face.points_px.copy()
    eye_span = math.dist(points[33], points[263])
    points[INNER_LIPS[1, 1:-1]] += 0.2 * eye_span * appearance.head_axes(face)[1]
    assert appearance.expression_error(face, Landmarks(points)) == pytest.approx(20 / 4, abs=0.01)
    assert appearance.pose_error_deg(face, Landmarks(points)) < 0.01
