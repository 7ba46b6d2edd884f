"""Swaps look as they should, and these checks notice when a stage stops working."""

from dataclasses import replace

import pytest

from facegraft import AUTO
from tests.looks.pairs import GROUPS, measure
from tests.looks.references import CASES, departure, draw

# For the mean of each group: the least cosine to the source, and the most light error and seam.
LIMITS = {
    "turns": (0.52, 4.6, 6.4),
    "skin tones": (0.71, 3.2, 4.0),
    "smiles": (0.65, 3.0, 4.8),
    "portraits": (0.39, 5.0, 4.6),
    "occluders": (0.64, 3.2, 5.0),
}
LEAST_KEPT = 0.95
# By this much, on average, a result is more like its source than like its target.
LEAST_MARGIN = 0.28
STAGES_OFF = {
    "pose": {"shape": "target"},
    "paint": {"light": "none"},
    "background": {"background": "keep"},
    "occlusion": {"segment": False},
    "blend": {"blend": "alpha"},
    "detail": {"match_detail": False},
}


def faults(shared, group, method=AUTO):
    """The measures that are past their limits, with each pair's value."""
    values, (likeness, light, seam) = measure(shared, group, method), LIMITS[group]
    passed = {
        "likeness": values["likeness"].mean() > likeness,
        "margin": values["margin"].mean() > LEAST_MARGIN,
        "light": values["light"].mean() < light,
        "seam": values["seam"].mean() < seam,
        "kept": "kept" not in values or values["kept"].mean() > LEAST_KEPT,
    }
    return {name: values[name].round(2).tolist() for name in passed if not passed[name]}


@pytest.mark.parametrize("group", GROUPS)
def test_real_pairs_keep_their_likeness_light_and_seam(shared, group):
    assert faults(shared, group) == {}


@pytest.mark.parametrize(
    ("stage", "group", "expected"),
    [
        ("pose", "skin tones", {"likeness"}),
        ("paint", "skin tones", {"light", "seam"}),
        ("occlusion", "occluders", {"kept"}),
    ],
)
def test_the_limits_notice_a_missing_stage(shared, stage, group, expected):
    assert set(faults(shared, group, replace(AUTO, **STAGES_OFF[stage]))) >= expected


@pytest.mark.parametrize("name", CASES)
def test_the_samples_look_like_their_references(name):
    assert departure(name, draw(name)) < 1, "if it is meant, run: python -m tests.looks.references"


@pytest.mark.parametrize("stage", STAGES_OFF)
def test_the_references_notice_a_missing_stage(stage):
    # Only a relit texture has a seam to blend.
    name = "eyes" if stage == "blend" else "onto-hopper"
    assert departure(name, draw(name, **STAGES_OFF[stage])) > 1
