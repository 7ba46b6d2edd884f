import numpy as np
import pytest

from facegraft.training.morphable.variation import split_variation


def test_what_people_own_is_told_from_what_photos_add():
    random = np.random.default_rng(0)
    people = np.repeat(np.arange(400), 3)
    samples = random.normal(size=(len(people), 4)) * [0.05, 2, 0.05, 0.05]
    samples[:, 0] += random.normal(0, 3, 400)[people]
    between, within, _ = split_variation(samples, [str(each) for each in people], rank=3)
    assert np.abs(between[0]) == pytest.approx([3, 0, 0, 0], abs=0.3)
    assert np.abs(within[0]) == pytest.approx([0, 2, 0, 0], abs=0.3)
