"""What the search of every frame finds, linked from frame to frame and judged as a whole.

A face that is clear in one frame vouches for its faint views before and after it. A hand that looks
a little like a face for one frame is turned down by its neighbours.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from facegraft.perception.spots import Spot
from facegraft.video.store import Store

FAINT = 0.5
"""The strength from which a place continues a trail."""


@dataclass(frozen=True)
class Trail:
    first: int
    last: int
    strength: float
    """The mean of its two best frames."""


def extend_trails(store: Store, frame: int, spots: list[Spot]) -> None:
    """`spots` are those of the next frame, the strongest first."""
    open_trails = {trail: spot for trail, _, spot in store.spots(frame - 1, frame - 1)}
    for spot in spots:
        if spot.strength >= FAINT:
            trail = next((each for each, last in open_trails.items() if last.is_at(spot)), None)
            if trail is not None:
                del open_trails[trail]
            store.add_spot(frame, spot, trail)


class Trails:
    """Reads a finished `Store`."""

    def __init__(self, store: Store) -> None:
        self._store, self._trails = store, {}
        for number, rows in groupby(store.strengths_by_trail(), key=lambda row: row[0]):
            _, frames, strengths = zip(*rows, strict=True)
            strength = sum(sorted([FAINT, *strengths])[-2:]) / 2
            self._trails[number] = Trail(min(frames), max(frames), strength)

    def in_frame(self, frame: int) -> Iterator[Spot]:
        """Each with the strength of its trail."""
        for number, _, spot in self._store.spots(frame, frame):
            yield replace(spot, strength=self._trails[number].strength)

    def lingering(self, frame: int, near: range) -> Iterator[Spot]:
        """The ends of the faces' trails in the `near` frames. A brief trail lingers briefly."""
        for number, at, spot in self._store.spots(near.start, near.stop - 1):
            trail = self._trails[number]
            is_end = at == trail.last < frame or at == trail.first > frame
            if is_end and trail.strength >= 1 and abs(at - frame) <= trail.last - trail.first + 1:
                yield replace(spot, strength=trail.strength)
