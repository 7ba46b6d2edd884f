"""Anonymize the frames of a video, and leave none of them bare."""

import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from facegraft.jobs.anonymize.checking import FOUND_LATE, LATE_DOUBT, bare_faces, is_hidden
from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.covering import CORRECTED, Covering
from facegraft.jobs.anonymize.finding import box_of, doubt_of
from facegraft.jobs.anonymize.outcome import (
    Correction,
    FaceOutcome,
    NearMiss,
    Pseudonym,
    SearchKind,
)
from facegraft.jobs.anonymize.redrawing import redraw
from facegraft.jobs.anonymize.video_plan import plan_video
from facegraft.jobs.matching import Person
from facegraft.media.picture import Picture
from facegraft.perception.spots import Spot
from facegraft.video.analysis import AnalyzedFrame, TrackedFace
from facegraft.video.editing import Edit
from facegraft.video.following import THOROUGH, USUAL, Effort
from facegraft.video.tracks import Place, Track, Tracks

if TYPE_CHECKING:
    from facegraft.jobs.anonymize.triage import Assessment

OCCLUDED_DOUBT = 0.8


class VideoAnonymizer:
    """`plan` goes to `edit_video`, after which `outcomes` tells what became of each track."""

    def __init__(
        self,
        covering: Covering,
        search: SearchKind,
        seeds: tuple[int, str],
        keep: Sequence[Person],
        corrections: Sequence[Correction],
        pseudonyms: Sequence[Pseudonym],
    ) -> None:
        """`seeds` are the user's, and a digest of the file."""
        self._covering, self._search, self._seeds = covering, search, seeds
        self._keep, self._corrections, self._pseudonyms = keep, corrections, pseudonyms
        self._frames: Counter[tuple[Track, bool]] = Counter()
        self._untracked: dict[str, FaceOutcome] = {}
        self._near_miss: NearMiss | None = None
        self._lock = threading.Lock()

    @property
    def effort(self) -> Effort:
        """A key names tracks by number, so those that get strangers never depend on the search."""
        tracking = THOROUGH if self._covering.style == "replace" else USUAL
        return replace(tracking, spotting=self._search)

    def plan(self, tracks: Tracks) -> Edit:
        self._shape, self._fields = tracks.video.size[::-1], tracks.video.fields_per_frame
        self._plan = plan_video(tracks, self._covering, self._keep, self._corrections)
        self._outcomes = outcomes = dict(self._plan.outcomes)
        replaced = [track for track in outcomes if outcomes[track].status == "replaced"]
        if replaced:
            # The other styles need no fit, and so load none of its code.
            from facegraft.jobs.anonymize.video_strangers import TrackStrangers

            self._strangers = TrackStrangers(tracks, replaced, self._seeds, self._pseudonyms)
            for track in self._strangers.named.keys() & replaced:
                outcomes[track] = replace(
                    outcomes[track], person=self._strangers.named[track].person
                )
        return Edit(replaced, self._draw)

    def outcomes(self) -> list[FaceOutcome]:
        told = []
        for track, outcome in self._outcomes.items():
            covered, replaced = (self._frames[track, each] for each in (False, True))
            if not replaced and covered > track.last - track.first:
                outcome = replace(outcome, status="covered")
            elif covered:
                count = -(-covered // self._fields)
                outcome = replace(outcome, reason=f"{outcome.reason}; {count} frames are covered")
            match = self._plan.matches.get(track)
            told.append(match.noted(outcome) if match else outcome)
        told += (self._untracked[reason] for reason in sorted(self._untracked))
        return [replace(each, frame=(each.frame or 0) // self._fields) for each in told] + [
            FaceOutcome(each.box, "covered", CORRECTED, 0, frame=each.first_frame)
            for each in self._corrections
            if each.action != "spare"
        ]

    def near_miss(self) -> NearMiss | None:
        miss = self._near_miss
        return miss and replace(miss, frame=(miss.frame or 0) // self._fields)

    def _draw(self, frame: AnalyzedFrame) -> Picture:
        index = frame.frame.index
        verdicts = {face: self._strangers.assess(face, index) for face in frame.faces}
        shown = [face for face, each in verdicts.items() if each.can_replace or each.is_occluded]
        result, covers, settled = self._drawn(frame, shown)
        occluded = (face for face in shown if not verdicts[face].can_replace)
        if bare := [face for face in occluded if self._strangers.is_bare(face, result.pixels)]:
            shown = [face for face in shown if face not in bare]
            result, covers, settled = self._drawn(frame, shown)
        for face, verdict in verdicts.items():
            self._note_track(face, index, verdict, face in shown)
        if result is not frame.picture:
            found = bare_faces(result.pixels, self._search, covers, settled)
            late = [spot for spot in found if not self._is_waived(spot, index)]
            for spot in late:
                box = spot.box(self._shape)
                self._note_untracked(FaceOutcome(box, "covered", FOUND_LATE, LATE_DOUBT), index)
            if late:
                result = redraw(result, [], [self._covering.of_spot(each) for each in late], [])
        for spot in (place.spot for place in frame.places if place.spot.strength < 1):
            if not is_hidden(spot, covers, settled):
                self._note_miss(NearMiss(spot.box(self._shape), doubt_of(spot), index))
        return result

    def _drawn(
        self, frame: AnalyzedFrame, replaced: list[TrackedFace]
    ) -> tuple[Picture, list[Cover], list[Spot]]:
        """The frame with those faces replaced, its covers, and the faces that it may show."""
        index, plan, covering = frame.frame.index, self._plan, self._covering
        strangers = [face.analysis.landmarks for face in replaced]
        spared = [each.face for each in frame.places if each.face and plan.is_spared(each.track)]
        settled = [Spot.of_face(face) for face in strangers + spared]
        drawn = (each for each in plan.corrections if each.action != "spare" and each.lasts(index))
        covers = [Cover.of_box(each.box) for each in drawn]
        bridged = (Place(spot, is_guess=True) for frames, spot in plan.bridges if index in frames)
        shown = {face.track for face in replaced}
        for place in (*frame.places, *bridged):
            spot, track = place.spot, place.track
            if spot.strength < 1 or track in shown or plan.is_spared(track):
                continue
            if place.is_guess and any(map(spot.is_at, settled)):
                continue
            if track is None and (self._is_waived(spot, index) or is_hidden(spot, [], settled)):
                continue
            if track is None and not place.is_guess and not is_hidden(spot, covers, []):
                self._note_untracked(covering.outcome(spot, spot.box(self._shape)), index)
            if not (place.is_guess and is_hidden(spot, covers, [], share=1)):
                covers.append(covering.of_spot(spot))
        if not (replaced or covers):
            return frame.picture, covers, settled
        disguises = [self._strangers.disguise(face) for face in replaced]
        result = redraw(frame.picture, disguises, covers, spared, covering.surrounds(strangers))
        return result, covers, settled

    def _is_waived(self, spot: Spot, index: int) -> bool:
        left, top, right, bottom = spot.box(self._shape)
        centre_px = (left + right) / 2, (top + bottom) / 2
        rows = (each for each in self._plan.corrections if each.action == "spare")
        return any(each.lasts(index) and each.holds(centre_px) for each in rows)

    def _note_track(
        self, face: TrackedFace, index: int, verdict: Assessment, is_replaced: bool
    ) -> None:
        doubt = OCCLUDED_DOUBT if is_replaced and not verdict.can_replace else verdict.doubt
        box = box_of(face.analysis.landmarks, self._shape)
        with self._lock:
            self._frames[face.track, is_replaced] += 1
            worst = self._outcomes[face.track]
            this = replace(worst, box=box, reason=verdict.reason, doubt=doubt, frame=index)
            self._outcomes[face.track] = max(worst, this, key=_rank)

    def _note_untracked(self, outcome: FaceOutcome, index: int) -> None:
        """One entry stands for all the places that are covered for one reason."""
        this = replace(outcome, frame=index)
        with self._lock:
            earlier = self._untracked.get(this.reason, this)
            self._untracked[this.reason] = max(earlier, this, key=_rank)

    def _note_miss(self, miss: NearMiss) -> None:
        with self._lock:
            self._near_miss = max(self._near_miss or miss, miss, key=_rank)


def _rank(entry: FaceOutcome | NearMiss) -> tuple[float, int]:
    """The most doubtful frame wins, and of equals the first, whichever thread is quicker."""
    return entry.doubt, -(entry.frame or 0)
