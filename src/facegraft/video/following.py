"""The first pass: search now and then, and follow each face that is found in both directions."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Literal

from facegraft.arrays import Floats
from facegraft.errors import naming
from facegraft.media.video.frame import Frame
from facegraft.media.video.reading import Video
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box
from facegraft.perception.crops import Square, crop, square_around
from facegraft.perception.faces import SAME_PLACE, search_faces
from facegraft.perception.landmarker import refine_landmarks
from facegraft.perception.panorama import panoramas_among
from facegraft.perception.spots import Spot
from facegraft.video.cuts import CutDetector
from facegraft.video.looks import Patch, detail_of, motion_between, unlikeness
from facegraft.video.store import PORTRAIT_SIZE, Sighting, Store
from facegraft.video.streams import mapped
from facegraft.video.trails import extend_trails

CHECKPOINT_FRAMES = 900
SCOUTED_FRAMES = 8
OPEN_FRAMES = 20
"""How far back a face is followed from where it is found."""
PORTRAIT_FRAMES = 15
PORTRAIT_SCALE = 1.7
NOTABLE_CHANGE = 0.06
"""Of a look, from one frame to the next. Any more may mean another person."""


@dataclass(frozen=True)
class Effort:
    """How hard faces are looked for. The first frame of a shot is searched as a photo is."""

    every_frames: int = 15
    """At most `OPEN_FRAMES`."""
    smallest_share: float = 1 / 18
    """The smallest face of the later searches, as a share of the frame's shorter side."""
    thorough: bool = False
    """Accept weaker evidence, and keep even a face that shows for one frame."""
    spotting: Literal["full", "bundled"] | None = None
    """The search that also looks in every frame for all that may be a face. It adds no track."""


USUAL = Effort()
THOROUGH = Effort(every_frames=3, smallest_share=1 / 36, thorough=True)


@dataclass(frozen=True, eq=False)
class _Seen:
    face: Landmarks
    patch: Patch
    detail: Floats

    @staticmethod
    def of(frame: Frame, face: Landmarks) -> _Seen:
        patch = Patch.of(frame.pixels, face)
        return _Seen(face, patch, detail_of(patch.look))


@dataclass(eq=False)
class _Moment:
    frame: Frame
    seen: dict[int, _Seen] = field(default_factory=dict)
    """By run."""
    is_searched: bool = False

    def holds(self, face: Landmarks) -> bool:
        return any(is_same_place(face, other.face) for other in self.seen.values())


def is_same_place(first: Landmarks, second: Landmarks) -> bool:
    reach_px = SAME_PLACE * max(first.width_px, second.width_px)
    return math.dist(first.centre_px, second.centre_px) < reach_px


def portrait_square(face: Landmarks) -> Square:
    return square_around(face, PORTRAIT_SCALE)


def follow_faces(video: Video, store: Store, effort: Effort, pool: Executor) -> Iterator[Frame]:
    """Fill `store` from its last checkpoint on, and yield each frame once it is taken in.

    At each checkpoint all is forgotten but what a new process could read back, so that a pass
    which is resumed sees exactly what an unbroken one does.
    """
    done, _ = store.progress()
    frames = video.frames(max(done - 1, 0))
    previous = next(frames) if done else None
    follower = _Follower(store, effort, previous)
    scouted = partial(_scouted, effort, panoramas_in(video))
    for frame, search, spots in mapped(scouted, frames, pool, ahead=SCOUTED_FRAMES):
        if previous and frame.index % CHECKPOINT_FRAMES == 0 and frame.index > done:
            follower.finish()
            store.checkpoint(frame.index, is_last=False)
            follower = _Follower(store, effort, previous)
        follower.take(frame, search)
        if spots:
            extend_trails(store, frame.index, spots)
        yield (previous := frame)
    follower.finish()
    store.checkpoint(previous.index + 1 if previous else 0, is_last=True)


def panoramas_in(video: Video) -> list[Box]:
    """The parts of a frame that are 360°."""
    return panoramas_among(video.views, is_marked=video.is_panorama)


def _scouted(
    effort: Effort, panoramas: list[Box], frame: Frame
) -> tuple[Frame, list[Landmarks] | None, list[Spot]]:
    """The work that needs no other frame: the conversion to RGB, and the searches that are due."""
    picture, spots = frame.picture, []
    if effort.spotting:
        from facegraft.perception.spotting import find_spots

        spots = find_spots(picture, full=effort.spotting == "full", quick=True, panoramas=panoramas)
    is_due = frame.index % effort.every_frames == 0
    return frame, _search(frame, effort, as_photo=frame.index == 0) if is_due else None, spots


def _search(frame: Frame, effort: Effort, *, as_photo: bool = False) -> list[Landmarks]:
    pixels, thorough = frame.pixels, effort.thorough
    smallest_px = None if as_photo else effort.smallest_share * min(pixels.shape[:2])
    with naming(frame.picture.name):
        search = search_faces(pixels, thorough=thorough, smallest_px=smallest_px, any_roll=False)
        if as_photo and (thorough or not search.faces):
            search = search_faces(pixels, thorough=thorough)
    return search.faces


class _Follower:
    """Holds the last few frames, since a new face may have been in them too."""

    def __init__(self, store: Store, effort: Effort, previous: Frame | None) -> None:
        self._store, self._effort = store, effort
        self._runs = count(store.run_count())
        self._cuts = CutDetector()
        self._open: deque[_Moment] = deque()
        self._written: dict[int, _Seen] = {}
        self._last: dict[int, _Seen] = {}
        if previous:
            self._cuts.starts_shot(previous.pixels)
            for sighting in store.in_frame(previous.index):
                self._last[sighting.run] = _Seen.of(previous, sighting.face)
            self._written = self._last

    def take(self, frame: Frame, search: list[Landmarks] | None) -> None:
        is_cut = self._cuts.starts_shot(frame.pixels)
        if is_cut:
            self.finish()
            self._store.add_cut(frame.index)
            self._last = {}
        moment = _Moment(frame, self._followed(frame))
        if self._open:
            self._open[-1].frame.release()
        self._open.append(moment)
        if is_cut or (search is None and len(moment.seen) < len(self._last)):
            search = _search(frame, self._effort, as_photo=is_cut)
        if search is not None:
            self._adopt(search)
        self._last = moment.seen
        while len(self._open) > OPEN_FRAMES:
            self._write(self._open.popleft())

    def finish(self) -> None:
        if self._open and not self._open[-1].is_searched:
            self._adopt(_search(self._open[-1].frame, self._effort))
        while self._open:
            self._write(self._open.popleft())

    def _followed(self, frame: Frame) -> dict[int, _Seen]:
        found = {
            run: _Seen.of(frame, face)
            for run, last in self._last.items()
            if (face := refine_landmarks(frame.pixels, last.face))
        }
        if len(found) < 2:
            return found
        # Where people cross, two runs land on the face in front. It belongs to the steadier.
        kept = _Moment(frame)
        changes = {
            run: float(unlikeness(found[run].detail, self._last[run].detail)) for run in found
        }
        for run in sorted(found, key=changes.__getitem__):
            if not kept.holds(found[run].face):
                kept.seen[run] = found[run]
        return dict(sorted(kept.seen.items()))

    def _adopt(self, faces: list[Landmarks]) -> None:
        moment = self._open[-1]
        moment.is_searched = True
        for face in faces:
            if not moment.holds(face):
                self._start_run(face)

    def _start_run(self, face: Landmarks) -> None:
        run = next(self._runs)
        newest, *earlier = reversed(self._open)
        newest.seen[run] = _Seen.of(newest.frame, face)
        for moment in earlier:
            found = refine_landmarks(moment.frame.pixels, face)
            if found is None or moment.holds(found):
                return
            face = found
            moment.seen[run] = _Seen.of(moment.frame, face)

    def _write(self, moment: _Moment) -> None:
        frame = moment.frame
        for run, seen in moment.seen.items():
            before = self._written.get(run)
            change = float(unlikeness(before.detail, seen.detail)) if before else 0.0
            motion = motion_between(before.patch, seen.patch) if before else None
            portrait = None
            # Wherever another person may begin, so that the last portrait is always the right one.
            if not before or change > NOTABLE_CHANGE or frame.index % PORTRAIT_FRAMES == 0:
                portrait = crop(frame.pixels, portrait_square(seen.face), PORTRAIT_SIZE)
            sighting = Sighting(run, frame.index, seen.face, seen.patch.look, change, motion)
            self._store.add(sighting, portrait)
        self._written = moment.seen
