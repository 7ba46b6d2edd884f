"""What is to become of each track of a video, which is decided before any frame is drawn."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from facegraft.errors import InputError
from facegraft.jobs.anonymize.consent import Match, match_consenting
from facegraft.jobs.anonymize.covering import CORRECTED, CORRECTED_DOUBT, COVER_DOUBT, Covering
from facegraft.jobs.anonymize.finding import SMALLEST_PX, box_of, check_box
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome
from facegraft.jobs.matching import Person
from facegraft.perception.spots import Spot
from facegraft.video.following import is_same_place
from facegraft.video.occlusions import MAX_ECLIPSE_S, MAX_SHIFT
from facegraft.video.tracks import UNSEEN_SCALE, Track, Tracks

BRIDGE_S = 1.0
CLEAR_VIEWS = 8


@dataclass(frozen=True, eq=False)
class VideoPlan:
    """Its frames are those of `Video.frames`, of which an interlaced frame has two."""

    outcomes: dict[Track, FaceOutcome]
    matches: dict[Track, Match]
    corrections: list[Correction]
    bridges: list[tuple[range, Spot]]
    """Places to cover between two tracks."""

    def is_spared(self, track: Track | None) -> bool:
        return track is not None and self.outcomes[track].status == "spared"


def plan_video(
    tracks: Tracks, covering: Covering, keep: Sequence[Person], corrections: Sequence[Correction]
) -> VideoPlan:
    corrections = [_checked(each, tracks) for each in corrections]
    large = [track for track in tracks.all if keep and is_large(tracks, track)]
    portraits = {track: tracks.portraits(track) for track in large}
    matches = match_consenting(keep, portraits, Track.is_seen_with)
    outcomes = {}
    for track in tracks.all:
        actions = {each.action for each in corrections if _is_about(each, tracks, track)}
        clearest = tracks.clearest(track, CLEAR_VIEWS)[0]
        box = box_of(clearest.face, tracks.video.size[::-1])
        if actions == {"spare"}:
            outcome = FaceOutcome(box, "spared", CORRECTED, CORRECTED_DOUBT)
        elif "cover" in actions:
            outcome = FaceOutcome(box, "covered", CORRECTED, 0)
        elif not actions and track in matches and matches[track].is_spared:
            outcome = FaceOutcome(box, "spared", "", 0)
        elif covering.style == "replace":
            outcome = FaceOutcome(box, "replaced", "", 0)
        else:
            outcome = FaceOutcome(box, "covered", "", COVER_DOUBT)
        if actions:
            matches.pop(track, None)
        outcomes[track] = replace(outcome, frame=clearest.frame, track=track.number)
    plan = VideoPlan(outcomes, matches, corrections, [])
    return replace(plan, bridges=list(_bridges(tracks, plan)))


def is_large(tracks: Tracks, track: Track) -> bool:
    """Whether a recogniser has enough to go by."""
    widths_px = [sighting.face.width_px for sighting in tracks.clearest(track, CLEAR_VIEWS)]
    return bool(np.median(widths_px) >= SMALLEST_PX)


def still_gaps(tracks: Tracks, track: Track) -> Iterator[range]:
    """The short gaps after which the face is where it was, as when a hand passes it."""
    for earlier, later in pairwise(track.stretches):
        gap = range(earlier.last + 1, later.first)
        if 0 < len(gap) <= MAX_ECLIPSE_S * tracks.video.rate:
            before, after = (tracks.landmarks(track, at) for at in (earlier.last, later.first))
            if math.dist(before.centre_px, after.centre_px) <= MAX_SHIFT * before.width_px:
                yield gap


def _checked(correction: Correction, tracks: Tracks) -> Correction:
    video, step = tracks.video, tracks.video.fields_per_frame
    first, last = correction.first_frame, correction.last_frame
    check_box(correction.box, video.size[::-1], video.name)
    if first * step >= tracks.frame_count:
        raise InputError(
            f"{video.name}: a correction starts at frame {first}, "
            f"and the last is {tracks.frame_count // step - 1}; count frames from 0"
        )
    last = None if last is None else (last + 1) * step - 1
    return replace(correction, first_frame=first * step, last_frame=last)


def _is_about(correction: Correction, tracks: Tracks, track: Track) -> bool:
    """Whether the track's face is in the box, in the first frame that the two share."""
    frame = max(correction.first_frame, track.first)
    if frame > track.last or not correction.lasts(frame):
        return False
    # A later face in the same place may be somebody who has not consented.
    if (
        correction.action == "spare"
        and frame - correction.first_frame >= tracks.video.fields_per_frame
    ):
        return False
    return correction.holds(tracks.landmarks(track, frame).centre_px)


def _bridges(tracks: Tracks, plan: VideoPlan) -> Iterator[tuple[range, Spot]]:
    """A flash or a passing board is taken for two cuts, and no track crosses those."""
    firsts = [track.first for track in tracks.all]
    for track in tracks.all:
        ends = track.last + 1, track.last + 1 + BRIDGE_S * float(tracks.video.rate)
        for later in tracks.all[slice(*(bisect_right(firsts, end) for end in ends))]:
            faces = tracks.landmarks(track, track.last), tracks.landmarks(later, later.first)
            if is_same_place(*faces) and not all(map(plan.is_spared, (track, later))):
                for face in faces:
                    yield range(track.last + 1, later.first), Spot.of_face(face, UNSEEN_SCALE)
