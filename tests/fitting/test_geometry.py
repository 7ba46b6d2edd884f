import numpy as np
import pytest

from facegraft.fitting.geometry import fit_geometry
from facegraft.method import ABLATIONS, AUTO, NIRKIN
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE, Landmarks
from facegraft.model.morphable import default_model
from facegraft.model.pose import Pose, rotation_from_angles
from facegraft.perception.faces import find_main_face
from tests.rendered import angle_deg, random_face


def posed(seed, jaw=0.0):
    """A face of the model, and the landmarks that a perfect network would give."""
    random, model = np.random.default_rng(seed), default_model()
    rotation = rotation_from_angles(*random.uniform(-1, 1, 3) * [50, 25, 180])
    pose = Pose(rotation, np.array([0, 0, 1000.0]), random.uniform(500, 4000), (900.0, 300.0))
    expression = ((model.expression_names == "jawOpen") * jaw).astype(np.float32)
    geometry = Geometry(model, pose, random.normal(size=99).astype(np.float32), expression)
    points = model.at_landmarks(geometry.vertices_px) * [1, 1, pose.px_per_mm]
    return geometry, Landmarks(np.vstack([points, points[:10]]).astype(np.float32))


@pytest.mark.parametrize("seed", range(8))
def test_exact_landmarks_give_pose_and_shape_back(seed):
    truth, landmarks = posed(seed)
    fitted = fit_geometry(landmarks)
    assert angle_deg(fitted.pose.rotation, truth.pose.rotation) < 3
    at_landmarks, mean_mm = truth.model.at_landmarks, truth.model.mean_landmarks_mm
    true_mm = at_landmarks(truth.vertices_mm)
    missed_mm = at_landmarks(truth.model.vertices(fitted.shape)) - true_mm
    assert missed_mm.std() < 0.8 * (mean_mm - true_mm).std()


@pytest.mark.parametrize("method", [AUTO, NIRKIN])
def test_a_rendered_face_gives_its_pose_back(method):
    errors_deg = []
    for picture, truth, _ in map(random_face, range(6)):
        fitted = fit_geometry(find_main_face(picture.pixels), method=method)
        errors_deg.append(angle_deg(fitted.pose.rotation, truth.pose.rotation))
    assert np.median(errors_deg) < 5


@pytest.mark.parametrize("seed", range(3))
def test_lids_and_lips_are_pinned_to_their_landmarks(seed):
    truth, landmarks = posed(seed, jaw=0.4)
    landmarks.points_px[LEFT_EYE[0, 1:-1], 1] -= 1.5 * truth.pose.px_per_mm
    fitted = fit_geometry(landmarks)
    rims = np.concatenate([LEFT_EYE, INNER_LIPS], axis=None)
    misses_px = (fitted.model.at_landmarks(fitted.vertices_px) - landmarks.points_px[:468])[
        rims, :2
    ]
    assert np.abs(misses_px).max() < 0.6 * truth.pose.px_per_mm


@pytest.mark.parametrize("method", ABLATIONS[:2])
def test_the_papers_fit_finds_an_open_jaw_within_bounds(method):
    truth, landmarks = posed(1, jaw=0.5)
    fitted = fit_geometry(landmarks, method=method)
    assert 0 <= fitted.expression.min() <= fitted.expression.max() <= 1
    assert fitted.expression[truth.expression > 0] > 0.2
    assert fitted.shape.any() == (method.shape != "generic")
    assert fitted.residual_mm is None
