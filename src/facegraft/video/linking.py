"""From runs to tracks: part a run where its face becomes another, and join one person's stretches.

The landmark network follows whatever face is in its place, across a jump cut too, and loses a face
behind a hand. So neither the start nor the end of a run says who is who: the looks do.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.perception.confirmation import SURE_LANDMARKS
from facegraft.perception.faces import prominence_px
from facegraft.video.following import NOTABLE_CHANGE
from facegraft.video.looks import detail_of, unlikeness
from facegraft.video.store import Store

STEP = 3.0
"""A change of this many times any near it is an edit. A hand makes a series of changes."""
STEP_FRAMES = 6
"""Enough to see the series in a recorded call, which repeats each of its frames."""
STRANGER = 0.5
MAX_GAP_S = 3.0
WIDTHS_A_SECOND = 4.0
"""How fast a hidden face may move."""
MAX_ZOOM = 1.8
GALLERY_FRAMES = np.array([0, 2, 5, 10, 16, 25, 40, 60, 100, 160, 250])
"""From the end of a stretch that faces the other: the looks that are compared."""
# How unlike two stretches of one person may be. It rises with how much they vary themselves.
ALIKE_AT_ONCE, ALIKE_AFTER_GAP, ALIKE_AT_MOST = NOTABLE_CHANGE, 0.12, 0.35
USUAL_VARIETY = 0.05


@dataclass(frozen=True)
class Place:
    centre_px: tuple[float, float]
    width_px: float


@dataclass(frozen=True)
class Stretch:
    """Frames `first` to `last` of a run, which show one person."""

    run: int
    first: int
    last: int
    start: Place
    end: Place
    score: float
    """The landmarks' mean."""
    restlessness: float
    """The mean change of its look from frame to frame."""
    prominence_px: float
    """Summed over the frames."""

    @property
    def frame_count(self) -> int:
        return self.last - self.first + 1


def link(store: Store, size: tuple[int, int], rate: float) -> list[list[Stretch]]:
    """Each person's stretches in a shot, in order of time."""
    stretches = [each for run in range(store.run_count()) for each in _parted(store, run, size)]
    stretches.sort(key=lambda each: each.first)
    groups = {each: [each] for each in stretches}
    for _, earlier, later in sorted(_matches(store, stretches, rate), key=lambda match: match[0]):
        _merge(groups, earlier, later)
    # Half hidden, a face looks like nobody. It is the one that was there before and after.
    for each in stretches:
        if len(groups[each]) == 1 and _is_unclear(each):
            for earlier in _enclosing(groups, each, rate):
                _merge(groups, earlier, each)
                break
    return [group for each, group in groups.items() if group[0] is each]


def _parted(store: Store, run: int, size: tuple[int, int]) -> Iterator[Stretch]:
    width, height = size
    rows = np.array(
        [
            (each.frame, each.change, each.face.score, prominence_px(each.face, height, width))
            for each in store.of_run(run)
        ]
    )
    frames, changes, scores, prominences_px = rows.T
    steps = [
        at for at in np.flatnonzero(changes > NOTABLE_CHANGE).tolist() if _is_step(changes, at)
    ]
    for start, stop in zip([0, *steps], [*steps, len(rows)], strict=True):
        first, last = int(frames[start]), int(frames[stop - 1])
        ends = (next(store.of_run(run, frame, frame)).face for frame in (first, last))
        start_place, end_place = (Place(face.centre_px, face.width_px) for face in ends)
        yield Stretch(
            *(run, first, last, start_place, end_place),
            score=float(scores[start:stop].mean()),
            restlessness=float(changes[start + 1 : stop].sum() / max(last - first, 1)),
            prominence_px=float(prominences_px[start:stop].sum()),
        )


def _is_step(changes: Floats, at: int) -> bool:
    near = [*changes[max(at - STEP_FRAMES, 0) : at], *changes[at + 1 : at + 1 + STEP_FRAMES]]
    # One large change may be near: a stranger can show for as little as a frame.
    usual = sorted([0, 0, *near])[-2]
    return bool(changes[at] > (STEP * usual if usual < NOTABLE_CHANGE else STRANGER))


def _matches(
    store: Store, stretches: list[Stretch], rate: float
) -> Iterator[tuple[float, Stretch, Stretch]]:
    """Pairs that may be one person, each with a cost."""
    cuts, firsts = store.cuts(), [each.first for each in stretches]
    for earlier in stretches:
        start = bisect_right(firsts, earlier.last)
        for later in stretches[start : bisect_right(firsts, earlier.last + MAX_GAP_S * rate + 1)]:
            is_one_shot = bisect_right(cuts, earlier.last) == bisect_right(cuts, later.first)
            if not is_one_shot or (remoteness := _remoteness(earlier, later, rate)) > 1:
                continue
            before = _gallery(store, earlier, earlier.last - GALLERY_FRAMES)
            after = _gallery(store, later, later.first + GALLERY_FRAMES)
            nearest = float(unlikeness(before[:, None], after[None]).min())
            least = ALIKE_AT_ONCE if later.first == earlier.last + 1 else ALIKE_AFTER_GAP
            variety = max(_variety(before), _variety(after))
            if nearest < min(least * max(variety / USUAL_VARIETY, 1), ALIKE_AT_MOST):
                yield nearest + ALIKE_AFTER_GAP * remoteness, earlier, later


def _remoteness(earlier: Stretch, later: Stretch, rate: float) -> float:
    """Past 1, a face cannot have come from the end of one to the start of the other."""
    old, new = earlier.end, later.start
    if abs(math.log(new.width_px / old.width_px)) > math.log(MAX_ZOOM):
        return math.inf
    reach_px = old.width_px * (1 + WIDTHS_A_SECOND * (later.first - earlier.last) / rate)
    return math.dist(old.centre_px, new.centre_px) / reach_px


def _gallery(store: Store, stretch: Stretch, frames: Indices) -> Floats:
    frames = np.unique(np.clip(frames, stretch.first, stretch.last)).tolist()
    return np.stack([detail_of(next(store.of_run(stretch.run, at, at)).look) for at in frames])


def _variety(gallery: Floats) -> float:
    return float(np.median(unlikeness(gallery[:, None], gallery[None])))


def _is_unclear(stretch: Stretch) -> bool:
    return stretch.score < SURE_LANDMARKS or stretch.restlessness > NOTABLE_CHANGE


def _enclosing(
    groups: dict[Stretch, list[Stretch]], middle: Stretch, rate: float
) -> Iterator[Stretch]:
    """The stretches after which their person is hidden while, and about where, `middle` shows."""
    for earlier, group in groups.items():
        if 0 < middle.first - earlier.last <= MAX_GAP_S * rate:
            later = next((each for each in group if each.first > middle.last), None)
            if (
                later
                and max(_remoteness(earlier, middle, rate), _remoteness(middle, later, rate)) < 1
            ):
                yield earlier


def _merge(groups: dict[Stretch, list[Stretch]], first: Stretch, second: Stretch) -> None:
    """Unless that would put one person in two places at once."""
    merged = sorted({*groups[first], *groups[second]}, key=lambda each: each.first)
    if all(earlier.last < later.first for earlier, later in pairwise(merged)):
        groups.update(dict.fromkeys(merged, merged))
