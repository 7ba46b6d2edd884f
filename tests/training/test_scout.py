import math

import numpy as np
import pytest

from facegraft.media.samples import sample_paths
from facegraft.perception.crops import Square
from facegraft.perception.onnx_session import open_session
from facegraft.perception.scout import INPUT_SIZE, SMALLEST_PX, STRIDE, scout
from facegraft.training.scout import __main__ as recipe
from facegraft.training.scout.collage import Collages, label_photos


def test_the_targets_are_what_the_bundled_scout_answers():
    collages = Collages(label_photos(sample_paths()), np.random.default_rng(0))
    tile = Square(((INPUT_SIZE - 1) / 2,) * 2, INPUT_SIZE)
    turns, octaves = [], []
    for picture, targets in (collages.draw() for _ in range(20)):
        for tip in scout(picture, tile, 0.8):
            column, row = (int((value + 0.5) / STRIDE) for value in tip.square.centre_px)
            is_face, size, cos, sin = targets[row, column]
            if is_face == 1:
                turns.append(math.cos(tip.square.roll_rad - math.atan2(sin, cos)))
                octaves.append(abs(math.log2(tip.square.side_px / SMALLEST_PX) - size))
    assert len(turns) > 30
    assert np.median(turns) == pytest.approx(1, abs=0.1)
    assert np.median(octaves) < 0.2


def test_training_writes_a_network_that_answers_for_each_cell(tmp_path, monkeypatch):
    output = tmp_path / "scout.onnx"
    arguments = [*sample_paths(), "--steps", 2, "-o", output]
    monkeypatch.setattr("sys.argv", ["scout", *map(str, arguments)])
    recipe.main()
    network = open_session(output)
    (answers,) = network.run(None, {network.get_inputs()[0].name: np.zeros((1, 40, 72, 3), "u1")})
    assert answers.shape == (1, 40 // STRIDE, 72 // STRIDE, 4)
    assert list(tmp_path.iterdir()) == [output]
