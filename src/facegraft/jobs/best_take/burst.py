"""A burst's faces, the plan of what to take from where, and the picture that it makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_high
from typing import Literal, get_args

from facegraft.errors import InputError, NoFaceError, naming
from facegraft.jobs.best_take.choosing import UNIT_BLUR_MM, Fault, choose
from facegraft.jobs.best_take.eyes import Eyes
from facegraft.jobs.best_take.pairing import Signature, pair_faces
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import AUTO
from facegraft.perception.faces import find_faces
from facegraft.pipeline.analyze import Analysis, analyze, numbered
from facegraft.pipeline.compose import compose
from facegraft.pipeline.layer_pictures import with_layers

Region = Literal["eyes", "face"]

# All the photos are held in memory.
MAX_PHOTOS = 30
# What counts against a base: a face that must be mended, one that is found in no other shot and
# may be a passer-by, and one that is missing or stays spoilt.
MENDED_COST, UNKNOWN_COST, SPOILT_COST = 1, 2, 4


@dataclass(frozen=True)
class Take:
    """What becomes of one face of the base. Faces and photos count from 1."""

    face: int
    fault: Fault | None
    photo: int | None
    """Where its `region` is taken from. None if it stays as it is."""
    region: Region
    shown_in: Mapping[int, int]
    """The other photos in which this person was found, with the number of their face in each."""


@dataclass(frozen=True)
class Plan:
    base: int
    takes: tuple[Take, ...]
    """One for each face of the base, from left to right."""


@dataclass(frozen=True, eq=False)
class BestTake(Plan):
    picture: Picture


@dataclass(frozen=True, eq=False)
class _Face:
    number: int
    analysis: Analysis
    eyes: Eyes
    signature: Signature


class Burst:
    """Analyses the photos once. Any number of plans can then be made and drawn."""

    def __init__(self, photos: Sequence[PictureLike]) -> None:
        if not isinstance(photos, list | tuple):
            raise InputError(f"a burst is a list of photos, and not a {type(photos).__name__}")
        count = len(photos)
        if not 2 <= count <= MAX_PHOTOS:
            raise InputError(
                f"a burst is 2 to {MAX_PHOTOS} photos of one group, and this has {count}"
            )
        self.pictures = [load_picture(photo) for photo in photos]
        self._shots = {n: _faces_of(picture) for n, picture in enumerate(self.pictures, 1)}

    def plan(
        self,
        *,
        base: int | None = None,
        takes: Mapping[int, int] | None = None,
        region: Region | None = None,
    ) -> Plan:
        """See `best_take`."""
        if region not in (None, *get_args(Region)):
            raise InputError(f"there is no region {region!r}: choose from eyes, face")
        takes = takes or {}
        for photo in (base, *takes.values()):
            if photo is not None and photo not in self._shots:
                raise InputError(
                    f"there is no photo {photo!r}; they count from 1 to {len(self._shots)}"
                )
        base = base or min(self._shots, key=lambda n: (not self._shots[n], self._cost_as_base(n)))
        name, planned = self.pictures[base - 1].name, []
        if not self._shots[base]:
            raise NoFaceError(f"{name}: no face found; use photos that show the group clearly")
        for own, others in self._people(base):
            fault, photo = choose(own.eyes, {shot: each.eyes for shot, each in others.items()})
            shown_in = {shot: each.number for shot, each in others.items()}
            planned.append(Take(own.number, fault, photo, region or "eyes", shown_in))
        for face, photo in takes.items():
            take = numbered(planned, face, name)
            if photo not in (base, *take.shown_in):
                raise InputError(
                    f"{self.pictures[photo - 1].name}: nobody here is surely face {face} of {name};"
                    " take it from another photo, or name both faces to `facegraft swap`"
                )
            chosen = None if photo == base else photo
            planned[face - 1] = replace(take, photo=chosen, region=region or "face")
        return Plan(base, tuple(planned))

    def draw(self, plan: Plan) -> Picture:
        layers = []
        for take, (own, others) in zip(plan.takes, self._people(plan.base), strict=True):
            if take.photo:
                donor = others[take.photo].analysis
                method = replace(AUTO, region=take.region, expression="source")
                scene = own.analysis.scene
                layers.append(compose(donor.identity, donor.expression, scene, method=method))
        inputs = (path for picture in self.pictures for path in picture.inputs)
        return with_layers(self.pictures[plan.base - 1].made_from(*inputs), layers)

    def _people(self, base: int) -> list[tuple[_Face, dict[int, _Face]]]:
        """Each face of a shot, with that person's faces in the others.

        Every shot is paired with the base itself, so that no chain of pairs can drift.
        """
        people = [(face, dict[int, _Face]()) for face in self._shots[base]]
        signatures = [face.signature for face in self._shots[base]]
        for shot, faces in self._shots.items():
            if shot != base:
                for own, other in pair_faces(signatures, [e.signature for e in faces]).items():
                    people[own][1][shot] = faces[other]
        return people

    def _cost_as_base(self, base: int) -> float:
        people = self._people(base)
        group_size = median_high(map(len, self._shots.values()))
        cost = float(SPOILT_COST * max(group_size - len(people), 0))
        for own, others in people:
            eyes = {shot: each.eyes for shot, each in others.items()}
            fault, photo = choose(own.eyes, eyes)
            is_hidden = not own.eyes.are_seen and any(each.are_seen for each in eyes.values())
            cost += MENDED_COST if photo else SPOILT_COST * bool(fault or is_hidden)
            cost += 0 if others else UNKNOWN_COST
            sharpest_mm = min(each.blur_mm for each in (own.eyes, *eyes.values()))
            cost += (own.eyes.blur_mm - sharpest_mm) / UNIT_BLUR_MM
        return cost


def best_take(
    photos: Sequence[PictureLike],
    *,
    base: int | None = None,
    takes: Mapping[int, int] | None = None,
    region: Region | None = None,
) -> BestTake:
    """The best photo of a burst, in which whoever blinks or looks away has eyes from another.

    Photos and faces count from 1. `base` names the photo to start from. `takes` maps a face of the
    base to the photo that gives it its whole face, or to the base to leave it alone. `region`
    makes every take one of the eyes alone, or of the whole face.
    """
    burst = Burst(photos)
    plan = burst.plan(base=base, takes=takes, region=region)
    return BestTake(plan.base, plan.takes, burst.draw(plan))


def _faces_of(picture: Picture) -> list[_Face]:
    with naming(picture.name):
        found = find_faces(picture.pixels)
    faces = (analyze(picture, face=face) for face in found)
    return [_Face(n, face, Eyes.of(face), Signature.of(face)) for n, face in enumerate(faces, 1)]
