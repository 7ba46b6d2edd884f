from copy import deepcopy
from dataclasses import replace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from facegraft import analyze, compose, flatten, sample_paths
from facegraft.fitting.spectacles import find_spectacles


@pytest.mark.parametrize("method", ["auto", "nirkin", "blanz"])
def test_copies_of_the_arrays_draw_the_same_picture(method):
    source, target = (analyze(path, method=method) for path in sample_paths())
    own = target.expression
    copy = replace(own, coefficients=own.coefficients.copy(), residual_mm=deepcopy(own.residual_mm))
    for identity in (source.identity, target.identity):
        first, second = (
            flatten(target.picture, [compose(identity, each, target.scene, method=method)]).pixels
            for each in (own, copy)
        )
        assert np.array_equal(first, second)


def test_spectacles_are_found_once_and_only_when_needed(monkeypatch):
    finder = Mock(wraps=find_spectacles)
    monkeypatch.setattr("facegraft.pipeline.analyze.find_spectacles", finder)
    wearer = analyze(sample_paths()[1])
    assert finder.call_count == 0
    for _ in range(2):
        compose(wearer.identity, wearer.expression, wearer.scene)
    assert finder.call_count == 1
    assert wearer.scene.occluders.frames.values.max() == 255


def test_an_analysis_shows_itself_in_a_line_and_in_a_picture():
    face = analyze(sample_paths()[0])
    assert "astronaut.jpg" in repr(face)
    assert len(repr(face).replace(face.picture.name, "")) < 80
    shown = cv2.imdecode(np.frombuffer(face._repr_png_(), np.uint8), cv2.IMREAD_COLOR_RGB)
    assert max(shown.shape) == 320
    assert (shown == (80, 255, 120)).all(axis=2).sum() > 400
