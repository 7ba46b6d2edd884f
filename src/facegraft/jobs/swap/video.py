"""Which tracks of a video get which source."""

import logging
from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from facegraft.jobs.matching import Person
from facegraft.jobs.swap.photo import Donor, swap_layers
from facegraft.media.picture import Picture
from facegraft.method import Method
from facegraft.perception.recognition import SAME_PERSON_COSINE
from facegraft.pipeline.analyze import numbered
from facegraft.pipeline.flatten import flatten
from facegraft.video.analysis import AnalyzedFrame
from facegraft.video.editing import Edit
from facegraft.video.tracks import Track, Tracks

_log = logging.getLogger(__name__)


def swap_edit(donors: Mapping[Track, Donor], method: Method) -> Edit:
    def draw(frame: AnalyzedFrame) -> Picture:
        layers = [swap_layers(donors[face.track], face.analysis, method) for face in frame.faces]
        return flatten(frame.picture, layers) if layers else frame.picture

    return Edit(donors.keys(), draw)


def choose_tracks(tracks: Tracks, face: int | Literal["all"] | Person | None) -> list[Track]:
    """By number, all of them, those of a person, or by default the main one."""
    if isinstance(face, Person):
        return tracks_of(face, tracks)
    if face == "all":
        return tracks.every()
    if face is not None:
        return [numbered(tracks.every(), face, tracks.video.name)]
    main = tracks.main()
    if main.seen_count < tracks.frame_count and len(tracks.all) > 1:
        _log.info(
            "%s: swapping face %d of %d, in frames %d to %d; --face and --match choose others",
            *(tracks.video.name, main.number, len(tracks.all), main.first, main.last),
        )
    return [main]


def tracks_of(person: Person, tracks: Tracks) -> list[Track]:
    """The person's tracks in all shots."""
    likenesses = [likeness_of(person, tracks, track) for track in tracks.all]
    person.best_of(likenesses, tracks.video.name)
    return list(likeliest(dict(zip(tracks.all, likenesses, strict=True)), SAME_PERSON_COSINE))


def likeliest(likenesses: Mapping[Track, float], least: float) -> dict[Track, float]:
    """Those of `least` or more. Of two that show at once, only the likelier is one person's."""
    chosen: dict[Track, float] = {}
    for track, likeness in sorted(likenesses.items(), key=lambda pair: -pair[1]):
        if likeness >= least and not any(map(track.is_seen_with, chosen)):
            chosen[track] = likeness
    return chosen


def likeness_of(person: Person, tracks: Tracks, track: Track) -> float:
    """The mean over the better half of its portraits, since a hand or a turn only lowers it."""
    ranked = sorted(person.likeness(*portrait) for portrait in tracks.portraits(track))
    return fmean(ranked[len(ranked) // 2 :])
