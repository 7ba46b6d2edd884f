"""What anonymization carries between the frames of an animation. Pages have nothing in common."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from facegraft.errors import InputError
from facegraft.jobs.anonymize.finding import Found, box_of
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome, NearMiss
from facegraft.jobs.cast import Cast
from facegraft.media.picture import Picture
from facegraft.perception.spots import Spot

if TYPE_CHECKING:
    from facegraft.jobs.anonymize.strangers.disguise import Disguise
    from facegraft.jobs.anonymize.strangers.stranger import Stranger

# A face that is gone for longer has probably left, as in a slide show.
LONGEST_GAP_MS = 500


def corrections_by_frame(
    corrections: Sequence[Correction], picture: Picture
) -> list[list[Correction]]:
    """Sparing ends with its first frame unless it names a last, as somebody else may come next."""
    count = len(picture.frames)
    if count == 1:
        return [list(corrections)]
    for each in corrections:
        if each.first_frame >= count:
            raise InputError(
                f"{picture.name}: has no frame {each.first_frame} to correct;"
                f" its frames count from 0 to {count - 1}"
            )
    bounded = [
        replace(each, last_frame=each.last_frame or each.first_frame)
        if each.action == "spare"
        else each
        for each in corrections
    ]
    return [[each for each in bounded if each.lasts(number)] for number in range(count)]


def with_gaps_bridged(searches: Sequence[Found]) -> list[Found]:
    """A face that the search loses for a moment is hidden where it was, and where it comes back."""
    cast = Cast()
    sightings: dict[int, list[tuple[int, Spot]]] = defaultdict(list)
    for number, found in enumerate(searches):
        people = cast.identify([spot.box(found.picture.pixels.shape) for spot in found.spots])
        for person, spot in zip(people, found.spots, strict=True):
            sightings[person].append((number, spot))
    spots = [list(found.spots) for found in searches]
    durations_ms = [found.picture.metadata.duration_ms or 0 for found in searches]
    for seen in sightings.values():
        for (lost, before), (back, after) in pairwise(seen):
            if sum(durations_ms[lost + 1 : back]) <= LONGEST_GAP_MS:
                for there in spots[lost + 1 : back]:
                    for spot in before, after:
                        there += [] if any(map(spot.is_at, there)) else [spot]
    return [replace(found, spots=each) for found, each in zip(searches, spots, strict=True)]


class Strangers:
    """Gives each person the stranger that they got first."""

    def __init__(self) -> None:
        self._cast = Cast()
        self._given: dict[int, Stranger] = {}

    def kept_in(self, disguises: "Sequence[Disguise]") -> "list[Disguise]":
        """The disguises of the next frame."""
        hosts = (each.host for each in disguises)
        people = self._cast.identify([box_of(e.landmarks, e.picture.pixels.shape) for e in hosts])
        return [
            replace(each, stranger=self._given.setdefault(person, each.stranger))
            for person, each in zip(people, disguises, strict=True)
        ]


def listed_faces(frames: Sequence[list[FaceOutcome]], *, is_animation: bool) -> list[FaceOutcome]:
    """Every face of every page. Of an animation, each person's most doubtful frame by status."""
    if len(frames) == 1:
        return frames[0]
    if not is_animation:
        return [replace(face, frame=n) for n, faces in enumerate(frames) for face in faces]
    cast, names = Cast(), dict[int, str | None]()
    worst: dict[tuple[int, str], FaceOutcome] = {}
    for number, faces in enumerate(frames):
        for track, seen in zip(cast.identify([each.box for each in faces]), faces, strict=True):
            person = names.setdefault(track, seen.person)
            face = replace(seen, frame=number, track=track, person=person)
            if face.doubt > worst.setdefault((track, face.status), face).doubt:
                worst[track, face.status] = face
    return [worst[key] for key in sorted(worst)]


def nearest_miss(frames: Sequence[NearMiss | None]) -> NearMiss | None:
    if len(frames) == 1:
        return frames[0]
    misses = (replace(miss, frame=number) for number, miss in enumerate(frames) if miss)
    return max(misses, key=lambda miss: miss.doubt, default=None)
