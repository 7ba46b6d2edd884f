"""Anonymize the tracks of a video, and leave no frame bare."""

import threading
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from facegraft.errors import InputError
from facegraft.jobs.anonymize import triage
from facegraft.jobs.anonymize.consent import Match, match_consenting
from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.covering import BOX_DOUBT, CORRECTED, NO_LANDMARKS
from facegraft.jobs.anonymize.finding import SMALLEST_PX, box_of, check_box
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome, Pseudonym
from facegraft.jobs.anonymize.redrawing import redraw
from facegraft.jobs.anonymize.strangers.disguise import Disguise
from facegraft.jobs.anonymize.strangers.stranger import Stranger, sample_stranger
from facegraft.jobs.matching import Person
from facegraft.media.picture import Picture
from facegraft.method import AUTO
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import Square, square_around
from facegraft.perception.spots import Spot
from facegraft.pipeline.analyze import numbered
from facegraft.video.analysis import AnalyzedFrame, TrackedFace, track_shape
from facegraft.video.editing import Edit
from facegraft.video.following import is_same_place
from facegraft.video.tracks import Track, Tracks

# A face that is not seen is only about where it is taken to be.
UNSEEN_SCALE = 1.3
BRIDGED_DOUBT = 0.6
BRIDGE_S = 1.0
STRANGERS_HELD = 32


class VideoAnonymizer:
    """`plan` goes to `edit_video`, after which `outcomes` tells what became of each track."""

    def __init__(
        self,
        seeds: tuple[int, str],
        keep: Sequence[Person],
        corrections: Sequence[Correction],
        pseudonyms: Sequence[Pseudonym],
    ) -> None:
        """`seeds` are the user's, and a digest of the file."""
        self._seeds, self._keep = seeds, keep
        self._corrections, self._pseudonyms = corrections, pseudonyms
        self._outcomes: dict[Track | None, FaceOutcome] = {}
        self._strangers: dict[Track, Stranger] = {}
        self._frames: Counter[tuple[Track, bool]] = Counter()
        self._bridges: list[tuple[range, Square]] = []
        self._lock = threading.Lock()
        # A stranger keeps the maps that it has drawn, so only the latest are held.
        self._drawable = lru_cache(STRANGERS_HELD)(lambda track: self._strangers[track].undrawn())

    def plan(self, tracks: Tracks) -> Edit:
        self._shape = tracks.video.size[::-1]
        for correction in self._corrections:
            check_box(correction.box, self._shape, tracks.video.name)
            if correction.first_frame >= tracks.frame_count:
                raise InputError(
                    f"{tracks.video.name}: a correction starts at frame {correction.first_frame}, "
                    f"and the last is {tracks.frame_count - 1}; count frames from 0"
                )
        named = {_meant(each, tracks): each for each in self._pseudonyms if tracks.all}
        large = [track for track in tracks.all if self._keep and is_large(tracks, track)]
        portraits = {track: tracks.portraits(track) for track in large}
        self._matches = match_consenting(self._keep, portraits, Track.is_seen_with)
        for track in tracks.all:
            outcome = self._settle(tracks, track, self._matches.get(track), named.get(track))
            self._outcomes[track] = replace(outcome, track=track.number)
        self._bridges = list(self._bridges_between(tracks))
        return Edit(tracks.all, self._draw)

    def outcomes(self) -> list[FaceOutcome]:
        told = []
        for track, outcome in self._outcomes.items():
            covered, replaced = (
                self._frames[track, each] if track else 0 for each in (False, True)
            )
            if track and not replaced and covered > track.last - track.first:
                outcome = replace(outcome, status="covered")
            elif covered:
                outcome = replace(outcome, reason=f"{outcome.reason}; {covered} frames are covered")
            told.append(self._matches[track].noted(outcome) if track in self._matches else outcome)
        for each in self._corrections:
            if each.action != "spare":
                told.append(FaceOutcome(each.box, "covered", CORRECTED, 0, frame=each.first_frame))
        return told

    def _settle(
        self, tracks: Tracks, track: Track, match: Match | None, pseudonym: Pseudonym | None
    ) -> FaceOutcome:
        clearest = tracks.clearest(track, 8)
        box, frame = box_of(clearest[0].face, self._shape), clearest[0].frame
        actions = {each.action for each in self._corrections if _is_about(each, tracks, track)}
        if actions == {"spare"}:
            return FaceOutcome(box, "spared", CORRECTED, 0.5, frame=frame)
        if "cover" in actions:
            return FaceOutcome(box, "covered", CORRECTED, 0, frame=frame)
        if match and match.is_spared and not actions:
            return FaceOutcome(box, "spared", "", 0, frame=frame)
        person = pseudonym.person if pseudonym else None
        if pseudonym:
            self._strangers[track] = sample_stranger(self._seeds[0], pseudonym.secret)
        else:
            unlike = track_shape(tracks, track, AUTO)
            self._strangers[track] = sample_stranger(*self._seeds, track.number, unlike=unlike)
        return FaceOutcome(box, "replaced", "", 0, person, frame)

    def _bridges_between(self, tracks: Tracks) -> Iterator[tuple[range, Square]]:
        """A flash or a passing board is taken for two cuts, and no track crosses those."""
        firsts = [track.first for track in tracks.all]
        for track in tracks.all:
            ends = track.last + 1, track.last + 1 + BRIDGE_S * float(tracks.video.rate)
            for later in tracks.all[slice(*(bisect_right(firsts, end) for end in ends))]:
                faces = tracks.landmarks(track, track.last), tracks.landmarks(later, later.first)
                if is_same_place(*faces) and not all(map(self._is_spared, (track, later))):
                    for face in faces:
                        yield range(track.last + 1, later.first), square_around(face, 1.0)

    def _draw(self, frame: AnalyzedFrame) -> Picture:
        index = frame.frame.index
        disguises, spared = [], []
        covers = [
            Cover.of_box(each.box)
            for each in self._corrections
            if each.action != "spare" and each.lasts(index)
        ]
        for face in frame.faces:
            landmarks = face.analysis.landmarks
            if self._is_spared(face.track):
                spared += [landmarks] if face.is_seen else []
            elif face.track in self._strangers and self._can_replace(face, index):
                disguises.append(Disguise(face.analysis, self._drawable(face.track)))
            else:
                covers.append(
                    Cover.of_spot(Spot.of_face(landmarks, 1 if face.is_seen else UNSEEN_SCALE))
                )
        settled = [*spared, *(disguise.host.landmarks for disguise in disguises)]
        bridged = [(None, square) for frames, square in self._bridges if index in frames]
        waived = [c for c in self._corrections if c.action == "spare" and c.lasts(index)]
        for track, square in (*frame.loose_places, *bridged):
            if track is None and any(each.holds(square.centre_px) for each in waived):
                continue
            if not (track and self._is_spared(track)) and not _is_among(square, settled):
                covers.append(Cover.of_spot(Spot.of_square(square, UNSEEN_SCALE)))
                if track is None:
                    self._note_loose(square, index)
        if not (disguises or covers):
            return frame.picture
        return redraw(frame.picture, disguises, covers, spared)

    def _is_spared(self, track: Track) -> bool:
        return self._outcomes[track].status == "spared"

    def _can_replace(self, face: TrackedFace, index: int) -> bool:
        can_replace, reason, doubt = (
            triage.assess(face.analysis)
            if face.is_seen
            else (False, "lost from sight for a while", BRIDGED_DOUBT)
        )
        box = box_of(face.analysis.landmarks, self._shape)
        with self._lock:
            self._frames[face.track, can_replace] += 1
            worst = self._outcomes[face.track]
            if (doubt, -index) > (worst.doubt, -(worst.frame or 0)):
                worst = replace(worst, box=box, reason=reason, doubt=doubt, frame=index)
                self._outcomes[face.track] = worst
        return can_replace

    def _note_loose(self, square: Square, index: int) -> None:
        box = Spot.of_square(square).box(self._shape)
        outcome = FaceOutcome(box, "covered", NO_LANDMARKS, BOX_DOUBT, frame=index)
        with self._lock:
            if index <= (self._outcomes.setdefault(None, outcome).frame or 0):
                self._outcomes[None] = outcome


def _is_among(square: Square, faces: Sequence[Landmarks]) -> bool:
    return any(square.holds(face.centre_px, face.width_px) for face in faces)


def _is_about(correction: Correction, tracks: Tracks, track: Track) -> bool:
    """Whether the track's face is in the box, in the first frame that the two share."""
    frame = max(correction.first_frame, track.first)
    if frame > track.last or not correction.lasts(frame):
        return False
    # A later face in the same place may be somebody who has not consented.
    if correction.action == "spare" and frame != correction.first_frame:
        return False
    return correction.holds(tracks.landmarks(track, frame).centre_px)


def is_large(tracks: Tracks, track: Track) -> bool:
    """Whether a recogniser has enough to go by."""
    widths_px = [sighting.face.width_px for sighting in tracks.clearest(track, 8)]
    return bool(np.median(widths_px) >= SMALLEST_PX)


def _meant(pseudonym: Pseudonym, tracks: Tracks) -> Track:
    if pseudonym.number is None:
        return tracks.main()
    return numbered(tracks.all, pseudonym.number, tracks.video.name)
