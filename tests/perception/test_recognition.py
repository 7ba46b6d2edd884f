import pickle

import cv2
import numpy as np
import onnx
import pytest

from facegraft.errors import ModelError
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.perception import weights
from facegraft.perception.faces import find_main_face
from facegraft.perception.recognition import TEMPLATE_PX, align, five_points, load_recognizer


@pytest.fixture(scope="module")
def astronaut():
    pixels = load_picture(sample_paths()[0]).pixels
    return pixels, find_main_face(pixels)


def network(path, shape="N,3,112,112", operator="GlobalAveragePool"):
    text = f"""<ir_version: 8, opset_import: ["" : 13]>
    network (float[{shape}] data) => (float[?,?,?,?] vector) {{ vector = {operator}(data) }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def test_alignment_puts_the_five_points_on_the_template_at_any_roll(astronaut):
    pixels = cv2.warpAffine(astronaut[0], cv2.getRotationMatrix2D((225, 200), 30, 1.3), (512, 512))
    aligned = align(pixels, find_main_face(pixels))
    assert np.abs(five_points(find_main_face(aligned)) - TEMPLATE_PX).max() < 6


def test_the_network_is_fed_rgb_planes(astronaut, tmp_path):
    recognizer = pickle.loads(pickle.dumps(load_recognizer(network(tmp_path / "mean.onnx"))))
    orange = np.full_like(astronaut[0], (200, 150, 0))
    np.testing.assert_allclose(recognizer.embed(orange, astronaut[1]), (0.8, 0.6, 0), atol=1e-5)


def test_the_default_comes_from_the_table_of_models(tmp_path, monkeypatch):
    path = network(tmp_path / "sface.onnx")
    monkeypatch.setattr(weights, "path_of", {weights.RECOGNISER: path}.get)
    assert load_recognizer().path == path


def test_a_wrong_file_is_named_quietly(tmp_path, capfd):
    (tmp_path / "text.onnx").write_text("version 1 of a pointer to a large file")
    faults = {
        tmp_path / "absent.onnx": "no such model",
        tmp_path / "text.onnx": "is not an ONNX model",
        network(tmp_path / "large.onnx", "1,3,224,224"): r"takes .*224, 224",
        network(tmp_path / "picture.onnx", operator="Relu"): r"gives .*112, 112",
    }
    for path, fault in faults.items():
        with pytest.raises(ModelError, match=f"{path.name}: {fault}") as raised:
            load_recognizer(path)
        assert "\n" not in str(raised.value)
    assert not capfd.readouterr().err
