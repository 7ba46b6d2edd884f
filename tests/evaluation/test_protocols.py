from pathlib import Path

import pytest

from facegraft.errors import InputError
from facegraft.evaluation.lfw_files import Pair, Photo
from facegraft.evaluation.pairings import pairings_csv, read_pairings
from facegraft.evaluation.protocols import (
    CONTEXT_PRESERVING,
    FACE_PRESERVING,
    INTRA_SUBJECT,
    draw_trials,
)

ALBUM = {
    subject: {n: Photo(subject, n, Path(f"{subject}/{n}.jpg").absolute()) for n in range(count)}
    for subject, count in {"a": 3, "b": 2, "c": 1, "d": 1, "e": 5, "f": 2}.items()
}
PAIRS = [
    Pair(1, ALBUM[first][i], ALBUM[second][j])
    for first, i, second, j in [
        ("a", 0, "a", 1),
        ("a", 0, "a", 2),
        ("b", 0, "b", 1),
        ("b", 0, "e", 3),
        ("c", 0, "a", 0),
        ("c", 0, "d", 0),
    ]
]


def of(protocol, seed):
    return [t for t in draw_trials(PAIRS, ALBUM, seed) if t.comparison.protocol == protocol]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("protocol", [FACE_PRESERVING, CONTEXT_PRESERVING])
def test_each_photo_of_each_pair_meets_a_stranger_to_both(protocol, seed):
    trials = of(protocol, seed)
    assert len(trials) == 2 * len(PAIRS)
    for trial in trials:
        pair = PAIRS[trial.comparison.pair - 1]
        swapped, other = (pair.first, pair.second)[:: 1 if trial.comparison.side == 1 else -1]
        kept, stranger = trial.swap.source, trial.swap.target
        if protocol == CONTEXT_PRESERVING:
            kept, stranger = stranger, kept
        assert (kept, trial.original) == (swapped.path, swapped.path)
        assert trial.comparison.reference == other.path
        assert stranger.parent.name not in (swapped.subject, other.subject)


@pytest.mark.parametrize("seed", range(8))
def test_intra_subject_targets_never_leak_and_single_photos_are_replaced(seed):
    trials = of(INTRA_SUBJECT, seed)
    assert [trial.comparison.pair for trial in trials] == [1, 1, 2, 2, 4, 4, 5, 5, 6, 6]
    for trial in trials:
        source, target, reference = trial.swap.source, trial.swap.target, trial.comparison.reference
        assert target.parent == source.parent
        assert target not in (source, reference)
        assert trial.comparison.same == (source.parent == reference.parent)
    for first, second in zip(trials[::2], trials[1::2], strict=True):
        assert first.swap.source == second.comparison.reference


def test_the_seed_alone_decides_the_draws():
    assert draw_trials(PAIRS, ALBUM, 1) == draw_trials(PAIRS, ALBUM, 1)
    assert draw_trials(PAIRS, ALBUM, 1) != draw_trials(PAIRS, ALBUM, 2)


def test_two_subjects_leave_no_stranger():
    with pytest.raises(InputError, match="3 or more"):
        draw_trials(PAIRS[:1], {name: ALBUM[name] for name in "ab"}, 0)


def test_pairings_come_back_from_their_csv_with_an_output_each(tmp_path):
    trials = draw_trials(PAIRS, ALBUM, 0)
    path = tmp_path / "pairings.csv"
    path.write_bytes(pairings_csv(trials))
    read = read_pairings(path)
    assert [(t.swap.source, t.swap.target, t.comparison) for t in read] == [
        (t.swap.source, t.swap.target, t.comparison) for t in trials
    ]
    assert len({trial.swap.output for trial in read}) == len(trials)
    path.write_text(path.read_text().replace("face_preserving,1,1,2", "face_preserving,1,1,3"))
    with pytest.raises(InputError, match="line 3: its side is '3'"):
        read_pairings(path)
