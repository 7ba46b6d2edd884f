import numpy as np
import pytest

from facegraft.rendering.membrane import membrane


def held_at_both_ends(**options):
    weights = np.zeros((9, 32), np.float32)
    weights[:, [0, -1]] = 5
    values = np.linspace(20, 80, 32)[None, :, None]
    return membrane(values * weights[..., None], weights, **options)[..., 0]


def test_it_is_a_ramp_between_two_ends_right_up_to_the_free_edges():
    assert held_at_both_ends() == pytest.approx(np.tile(np.linspace(20, 80, 32), (9, 1)), abs=4)


def test_a_short_reach_leaves_the_middle_alone():
    field = held_at_both_ends(reach_cells=2)
    assert field[4, [0, 16, 31]] == pytest.approx([20, 0, 80], abs=1)
