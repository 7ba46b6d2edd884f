from dataclasses import replace

import pytest

from facegraft.errors import InputError
from facegraft.method import AUTO, BLANZ, NIRKIN, as_method


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("skin", "Target", "'target', 'source'"),
        ("shape", "sorce", "'generic', 'target', 'source'"),
        ("region", None, "'face', 'eyes', 'mouth'"),
        ("pin", "no", "True, False"),
        ("strength", 1.5, "0 to 1"),
        ("strength", -0.1, "0 to 1"),
        ("strength", float("nan"), "0 to 1"),
        ("strength", "half", "0 to 1"),
        ("model", 3, "path"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_choices(name, value, advice):
    with pytest.raises(InputError, match=f"{name} cannot be .*{advice}"):
        replace(AUTO, **{name: value})


def test_a_preset_takes_the_changes_that_are_given():
    assert as_method("nirkin", strength=0, skin=None) == replace(NIRKIN, strength=0.0)


def test_settings_of_composing_leave_the_analysis_alone():
    drawn = replace(BLANZ, skin="source", region="mouth", strength=0.5, blend="alpha")
    assert drawn.for_analysis() == BLANZ.for_analysis() != AUTO.for_analysis()
