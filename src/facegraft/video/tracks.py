"""The people of a video, each through one shot."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, product

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.errors import NoFaceError
from facegraft.media.video.reading import Video
from facegraft.model.landmarks import Landmarks
from facegraft.perception.spots import Spot
from facegraft.video.following import Effort, portrait_square
from facegraft.video.linking import Stretch, link
from facegraft.video.occlusions import without_eclipses
from facegraft.video.smoothing import RADIUS_FRAMES, between, smoothed
from facegraft.video.store import PORTRAIT_SIZE, Sighting, Store
from facegraft.video.trails import Trails

MIN_FRAMES = 3
"""What looks like a face for fewer frames seldom is one."""
LINGER_S = 0.5
"""A face that turns away or leaves the picture is lost about this long before it is gone."""
UNSEEN_SCALE = 1.3
"""A face that is not seen is only about where it is taken to be."""


@dataclass(frozen=True, eq=False)
class Track:
    number: int
    """From 1, in order of appearance, and from left to right among those that appear together."""
    stretches: tuple[Stretch, ...]

    @property
    def first(self) -> int:
        return self.stretches[0].first

    @property
    def last(self) -> int:
        return self.stretches[-1].last

    @property
    def seen_count(self) -> int:
        return sum(each.frame_count for each in self.stretches)

    @property
    def prominence_px(self) -> float:
        return sum(each.prominence_px for each in self.stretches)

    def is_seen(self, frame: int) -> bool:
        """Between `first` and `last`, a face that is not seen is hidden or turned away."""
        return any(each.first <= frame <= each.last for each in self.stretches)

    def is_seen_with(self, other: Track) -> bool:
        pairs = product(self.stretches, other.stretches)
        return any(own.first <= its.last and its.first <= own.last for own, its in pairs)


@dataclass(frozen=True)
class Place:
    """Where a face is, or may be, in one frame."""

    spot: Spot
    track: Track | None = None
    face: Landmarks | None = None
    """Those of a track that is seen."""
    is_guess: bool = False
    """Nothing is seen here in this frame, but a face was just before or is just after."""


class Tracks:
    """Reads a finished `Store`, and so serves only the thread that opened that."""

    def __init__(self, video: Video, store: Store, effort: Effort) -> None:
        self.video, self._store, self._effort = video, store, effort
        self._trails = Trails(store)
        self.frame_count, _ = store.progress()
        self._shot_starts = [0, *store.cuts(), self.frame_count]
        fewest = 1 if effort.thorough else min(MIN_FRAMES, self.frame_count)
        rate = float(video.rate)
        groups = [
            without_eclipses(store, group, rate)
            for group in link(store, video.size, rate)
            if sum(each.frame_count for each in group) >= fewest
        ]
        groups.sort(key=lambda group: (group[0].first, group[0].start.centre_px))
        self.all = [Track(number, tuple(group)) for number, group in enumerate(groups, 1)]

    def every(self) -> list[Track]:
        """Like `all`, but there is at least one."""
        if not self.all:
            raise NoFaceError(
                f"{self.video.name}: no face found; use a video that shows one clearly"
            )
        return self.all

    def main(self) -> Track:
        """The face that is largest and most central for longest."""
        return max(self.every(), key=lambda track: track.prominence_px)

    def in_frame(self, frame: int, among: Iterable[Track] | None = None) -> list[Track]:
        tracks = self.all if among is None else among
        return [track for track in tracks if track.first <= frame <= track.last]

    def landmarks(self, track: Track, frame: int) -> Landmarks:
        """Smoothed where the face is seen, and bridged from both sides where it is not."""
        if track.is_seen(frame):
            near = self._sightings(track, frame - RADIUS_FRAMES, frame + RADIUS_FRAMES)
            return smoothed(near, frame)
        before = max(each.last for each in track.stretches if each.last < frame)
        after = min(each.first for each in track.stretches if each.first > frame)
        share = (frame - before) / (after - before)
        return between(self.landmarks(track, before), self.landmarks(track, after), share)

    def clearest(self, track: Track, count: int) -> list[Sighting]:
        """Up to `count` sightings: the better half of twice as many from all along the track."""
        starts = [0, *accumulate(each.frame_count for each in track.stretches)]
        sightings = []
        for position in np.unique(np.linspace(0, starts[-1] - 1, 2 * count).astype(int)).tolist():
            at = bisect_right(starts, position) - 1
            frame = track.stretches[at].first + position - starts[at]
            sightings.append(self._sightings(track, frame, frame)[frame])
        return sorted(sightings, key=lambda each: -each.face.score)[:count]

    def portraits(self, track: Track, count: int = 8) -> list[tuple[Pixels, Landmarks]]:
        """From 1 to `count` small colour crops of the face, each with its landmarks."""
        found = {}
        for sighting in self.clearest(track, count):
            face, pixels = self._store.portrait_near(sighting.run, sighting.frame)
            square = portrait_square(face)
            matrix = np.zeros((3, 4))
            matrix[:2, [0, 1, 3]] = square.to_crop(PORTRAIT_SIZE)
            matrix[2, 2] = PORTRAIT_SIZE / square.side_px
            points_px = cv2.transform(face.points_px[None], matrix)[0]
            found[face.points_px.tobytes()] = pixels, Landmarks(points_px, face.score)
        return list(found.values())

    def places(self, frame: int) -> list[Place]:
        """Wherever a face may be, for the jobs that hide them. Empty without `Effort.spotting`."""
        if not self._effort.spotting:
            return []
        at, reach = bisect_right(self._shot_starts, frame), int(LINGER_S * self.video.rate)
        start, stop = self._shot_starts[at - 1 : at + 1]
        near = range(max(frame - reach, start), min(frame + reach + 1, stop))
        seen, guessed = [], []
        for track in self.all:
            if (nearest := min(max(frame, track.first), track.last)) in near:
                face = self.landmarks(track, nearest)
                if track.is_seen(frame):
                    seen.append(Place(Spot.of_face(face), track, face))
                else:
                    guessed.append(Place(Spot.of_face(face, UNSEEN_SCALE), track, is_guess=True))
        seen += map(Place, self._trails.in_frame(frame))
        guessed += (Place(spot, is_guess=True) for spot in self._trails.lingering(frame, near))
        return seen + guessed

    def _sightings(self, track: Track, first: int, last: int) -> dict[int, Sighting]:
        return {
            sighting.frame: sighting
            for each in track.stretches
            if each.first <= last and first <= each.last
            for sighting in self._store.of_run(
                each.run, max(first, each.first), min(last, each.last)
            )
        }
