import math

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from facegraft.cli import invoke
from facegraft.errors import InputError, ModelError, OutputError
from facegraft.model.segmentation import Part
from facegraft.perception.segmenter import move_points, segment
from facegraft.training import labels
from facegraft.training.networks import small_segmenter
from facegraft.training.segmenter.lesson import partial_label_loss
from facegraft.training.segmenter.recipe import train_segmenter
from facegraft.training.segmenter.vgg import pretrained_fcn8s

QUICK = {"batch_size": 2, "objects": False, "solids": False}


def stop_after(last):
    def report(done, total):
        if done == last:
            raise KeyboardInterrupt

    return report


@pytest.fixture
def vgg_folder(tmp_path):
    """VGG-16's layers under timm's names, four channels wide."""
    shapes = {f"features.{n}": (4, 4, 3, 3) for n in (2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)}
    shapes |= {"features.0": (4, 3, 3, 3), "pre_logits.fc1": (8, 4, 7, 7)}
    shapes |= {"pre_logits.fc2": (8, 8, 1, 1)}
    weights = {f"{name}.weight": torch.full(shape, 0.02) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": torch.zeros(shape[0]) for name, shape in shapes.items()}
    save_file(weights, tmp_path / "model.safetensors")
    return tmp_path


def test_the_loss_asks_only_for_what_a_label_knows():
    logits = torch.zeros(1, len(Part), 1, 1)
    logits[0, Part.HAIR] = 20

    def loss(bits):
        return partial_label_loss(logits, torch.full((1, 1, 1), bits, dtype=torch.uint8)).item()

    for bits in labels.HAIR, labels.NOT_FACE, labels.ANYTHING:
        assert math.isclose(loss(bits), 0, abs_tol=1e-4)
    assert loss(labels.FACE) > loss(labels.SKIN) > 10


def test_a_short_run_learns_its_face(label_set, example, tmp_path):
    model = tmp_path / "mine.onnx"
    options = ["--steps", "60", "--batch-size", "4", "--no-objects", "--no-3d"]
    assert invoke(["train", "segmenter", str(label_set.folder), "-o", str(model), *options]) == 0
    assert not list(tmp_path.glob("*.checkpoint"))
    seen = segment(example.pixels, example.landmarks, model=model)
    places = np.array([example.landmarks.points_px[6, :2], (25, 112), (200, 112)])
    x, y = move_points(places, seen.crop_from_picture).astype(int).T
    assert (seen.probabilities[y, x, Part.FACE] > 0.5).tolist() == [True, False, False]


def test_a_stopped_run_goes_on_with_the_same_data_only(label_set, tmp_path):
    sets, model, steps = [label_set.folder], tmp_path / "mine.onnx", []
    with pytest.raises(KeyboardInterrupt):
        train_segmenter(sets, model, steps=5, progress=stop_after(3), **QUICK)
    assert not model.exists()
    with pytest.raises(InputError, match="other data or options"):
        train_segmenter(sets, model, steps=6, **QUICK)
    train_segmenter(sets, model, steps=5, progress=lambda done, _: steps.append(done), **QUICK)
    assert steps == [4, 5]


def test_only_an_earlier_segmenter_is_replaced(label_set, tmp_path):
    model = tmp_path / "mine.onnx"
    model.write_bytes(b"someone's work")
    with pytest.raises(OutputError, match="--force"):
        train_segmenter([label_set.folder], model, steps=1, **QUICK)
    train_segmenter([label_set.folder], model, steps=1, force=True, **QUICK)
    first = model.read_bytes()
    train_segmenter([label_set.folder], model, steps=1, seed=1, **QUICK)
    assert model.read_bytes() != first


def test_both_networks_answer_at_half_the_size(vgg_folder):
    for network in small_segmenter(), pretrained_fcn8s(str(vgg_folder)):
        assert network(torch.zeros(2, 4, 192, 192)).shape == (2, len(Part), 96, 96)


def test_the_paper_s_network_starts_from_the_folder_s_weights(vgg_folder, label_set, example):
    assert (pretrained_fcn8s(str(vgg_folder)).head[0].weight == 0.02).all()
    model = vgg_folder / "fcn.onnx"
    options = {"architecture": "fcn8s-vgg", "vgg_weights": str(vgg_folder), "steps": 3}
    train_segmenter([label_set.folder], model, **options, **QUICK)
    assert np.ptp(segment(example.pixels, example.landmarks, model=model).probabilities) > 0


def test_weights_of_another_network_are_refused(tmp_path):
    save_file({"conv1.weight": torch.zeros(1)}, tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match="no VGG-16 weights"):
        pretrained_fcn8s(str(tmp_path))
