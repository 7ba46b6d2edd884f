import numpy as np

from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.perception import weights
from facegraft.perception.faces import find_main_face
from facegraft.training import labels
from facegraft.training.examples import cut_example
from facegraft.training.segmenter.public_data import PublicData
from facegraft.training.segmenter.self_labels import drop_disputed, label_portrait

TEACHER = weights.path_of(weights.SEGMENTER)


def label_at(example, landmark):
    x, y = np.rint(example.landmarks.points_px[landmark, :2]).astype(int)
    return example.allowed[y, x]


def test_what_is_measured_on_is_not_trained_on(shared):
    data = PublicData(shared / "data")
    for paths in data.hand_paths, data.lfw_parts_paths:
        trained, held_out = set(paths()), set(paths(held_out=True))
        assert len(trained) > len(held_out) > 20
        assert not trained & held_out


def test_the_teacher_cuts_spectacles_out_of_the_face():
    for path, eye in zip(sample_paths(), (labels.FACE, labels.LENS), strict=True):
        pixels = load_picture(path).pixels
        labelled = label_portrait(cut_example(pixels, find_main_face(pixels)), TEACHER)
        assert (label_at(labelled, 468), label_at(labelled, 1)) == (eye, labels.FACE)


def test_a_label_that_the_teacher_disputes_teaches_nothing(portrait):
    everywhere = np.full(portrait.shape[:2], labels.FACE, np.uint8)
    reviewed = drop_disputed(cut_example(portrait, find_main_face(portrait), everywhere), TEACHER)
    assert label_at(reviewed, 1) == labels.FACE
    assert reviewed.allowed[112, 20] == labels.ANYTHING
