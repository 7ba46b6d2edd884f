"""Set aside the landmarks of the frames in which a hand hides most of a face.

The network still answers there, but is pushed aside by up to a fifth of the face's width. If the
head is where it was once the hand has gone, a bridge over the whole passage is much nearer.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from facegraft.arrays import Flags
from facegraft.model.landmarks import Landmarks
from facegraft.video.linking import Stretch
from facegraft.video.store import Store

# Below the track's usual score: where an eclipse begins, and how deep it must get.
DIMMED, DARK = 0.03, 0.15
MAX_ECLIPSE_S = 1.5
MAX_SHIFT = 0.25
"""In face widths. A face that moved more was more likely blurred than hidden."""


def without_eclipses(store: Store, stretches: list[Stretch], rate: float) -> list[Stretch]:
    """One person's stretches, less those frames."""
    first = stretches[0].first
    scores = np.zeros(stretches[-1].last + 1 - first, np.float32)
    for each in stretches:
        for sighting in store.of_run(each.run, each.first, each.last):
            scores[sighting.frame - first] = sighting.face.score

    def face_in(frame: int) -> Landmarks:
        run = next(each.run for each in stretches if each.first <= frame <= each.last)
        return next(store.of_run(run, frame, frame)).face

    usual, is_kept = np.median(scores[scores > 0]), np.ones(len(scores), bool)
    for start, stop in _spans(scores < usual - DIMMED):
        is_enclosed = start > 0 and stop < len(scores) and stop - start <= MAX_ECLIPSE_S * rate
        if is_enclosed and scores[start:stop].min() < usual - DARK:
            before, after = face_in(first + start - 1), face_in(first + stop)
            shift_px = math.dist(before.centre_px, after.centre_px)
            is_kept[start:stop] = shift_px > MAX_SHIFT * before.width_px
    return [
        replace(
            each,
            first=each.first + start,
            last=each.first + stop - 1,
            prominence_px=each.prominence_px * (stop - start) / each.frame_count,
        )
        for each in stretches
        for start, stop in _spans(is_kept[each.first - first : each.last + 1 - first])
    ]


def _spans(flags: Flags) -> Iterator[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return zip(edges[::2], edges[1::2], strict=True)
