import numpy as np

from facegraft import analyze
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.jobs.anonymize.strangers.mimicry import impersonal
from facegraft.jobs.anonymize.strangers.skin import sample_skin
from facegraft.jobs.anonymize.strangers.skin_map import SkinMap
from facegraft.model.face import Expression
from facegraft.model.morphable import default_model


def skin(seed, side):
    return SkinMap(128).fitted(sample_skin(np.random.default_rng(seed), SkinMap(side)))


def test_a_stranger_is_one_person_at_every_size():
    small = skin(1, 256)
    assert np.abs(small - skin(1, 512)).mean() < np.abs(small - skin(2, 256)).mean() / 3


def moves_mm(shape=0.0, **units):
    model = default_model()
    shape = np.broadcast_to(np.float32(shape), len(model.shape_basis))
    coefficients = np.array([units.get(name, 0) for name in model.expression_names], np.float32)
    own = Expression(coefficients, np.zeros((468, 3), np.float32), shape, np.zeros(2), None)
    passed, smile = impersonal(model, own)
    had = landmarks_of(model, shape, coefficients)
    has = landmarks_of(model, passed.shape, passed.coefficients) + passed.residual_mm
    return (had - model.mean_landmarks_mm)[:, :2], (has - model.mean_landmarks_mm)[:, :2], smile


def test_an_expression_passes_and_a_shape_does_not():
    had, has, smile = moves_mm(mouthSmileLeft=0.5, mouthSmileRight=0.5, jawOpen=0.3)
    assert np.linalg.norm(has - had) < 0.3 * np.linalg.norm(had)
    assert smile > 0.4
    had, has, _ = moves_mm(np.random.default_rng(0).normal(0, 1, 99))
    assert np.linalg.norm(has) < 0.45 * np.linalg.norm(had)


def test_only_the_mouth_of_the_old_face_is_at_hand(heads):
    from facegraft.jobs.anonymize.strangers.mouth import mouth_alone

    host = analyze(heads[0])
    mouth = mouth_alone(host.expression.patches, host.geometry, 1.0)
    model = host.geometry.model
    at_hand = mouth.confidence.at(mouth.coords_px)
    assert not at_hand[model.region("eyes") > 0].any()
    assert at_hand[model.region("mouth") > 0.9].mean() > 0.8
