"""Every place in a photo that may be a face, with what its user said about it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facegraft.errors import InputError, ModelError
from facegraft.jobs.anonymize.outcome import Action, Correction, NearMiss, SearchKind, check_choice
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box, box_around
from facegraft.perception import weights
from facegraft.perception.guided import MIN_SIZE_PX, landmarks_in_box
from facegraft.perception.panorama import is_flat, panoramas_among
from facegraft.perception.spots import Spot
from facegraft.perception.spotting import find_spots, landmarks_at
from facegraft.perception.touching import with_touching

SMALLEST_PX = 28
"""A narrower face can be neither fitted nor recognised."""
SMALLEST_REPLACED_PX = 40
"""In a narrower face, a stranger is a speckle of a few pixels."""
LEAST_SCORE = 0.6
"""Of landmarks that can be trusted."""
# How far an added box may reach from the centre of a face, in its sizes, and be about that face
# alone. If the search had fitted that face, more likely the box is about one that it missed.
HEAD_REACH, KNOWN_FACE_REACH = 0.9, 0.65
# A place that was turned down matters less if it is small, since most pictures have some.
NEAR_MISS_SIDES_PX, NEAR_MISS_DOUBTS = (10, 24), (0.4, 1.0)


@dataclass(frozen=True, eq=False)
class Found:
    """What the search saw in a picture. No correction changes it."""

    picture: Picture
    kind: SearchKind
    spots: list[Spot]
    near_miss: NearMiss | None = None

    @cached_property
    def landmarks(self) -> dict[Spot, Landmarks]:
        """Of the spots that have any. Only a job that replaces or recognises faces asks."""
        pixels, frames = self.picture.pixels, panoramas_of(self.picture)
        fitted: dict[Spot, Landmarks] = {}
        for spot in self.spots:
            is_whole = not spot.lens and all(is_flat(spot.box(pixels.shape), f) for f in frames)
            is_new = (
                is_whole and spot.side_px >= SMALLEST_PX and not is_among(spot, fitted.values())
            )
            if is_new and (face := landmarks_at(pixels, spot)):
                fitted[spot] = face
        # A face that was parted from another gets a spot of its own.
        spots = {face: spot for spot, face in fitted.items()}
        faces = with_touching(pixels, list(spots))
        return {spots.get(face) or Spot.of_face(face): face for face in faces}

    @property
    def faces(self) -> list[Landmarks]:
        return list(self.landmarks.values())


@dataclass(frozen=True, eq=False)
class Finding:
    box: Box
    spot: Spot | None
    """None for a box that a correction drew."""
    face: Landmarks | None = None
    action: Action | None = None
    """That of its correction."""

    @property
    def centre_px(self) -> tuple[float, float]:
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2


def check_search(kind: SearchKind) -> None:
    """Raises `ModelError` if that search needs a network that cannot be had."""
    check_choice("search", kind, SearchKind)
    if kind == "full":
        try:
            weights.path_of(weights.YUNET)
        except ModelError as error:
            raise ModelError(
                f"{error}; or go on without it, and miss more faces, with --search bundled"
            ) from error


def search_hard(picture: Picture, kind: SearchKind = "full") -> Found:
    check_search(kind)
    seen = find_spots(picture, full=kind == "full", panoramas=panoramas_of(picture))
    spots = [each for each in seen if each.strength >= 1]
    turned_down = sorted((each for each in seen if each.strength < 1), key=doubt_of, reverse=True)
    bare = (each for each in turned_down if not any(s.reaches(each.centre_px) for s in spots))
    nearest = next(bare, None)
    near_miss = NearMiss(nearest.box(picture.pixels.shape), doubt_of(nearest)) if nearest else None
    return Found(picture, kind, spots, near_miss)


def panoramas_of(picture: Picture) -> list[Box]:
    height, width = picture.pixels.shape[:2]
    return panoramas_among([(0, 0, width, height)], is_marked=picture.metadata.is_panorama)


def doubt_of(turned_down: Spot) -> float:
    weight = np.interp(turned_down.side_px, NEAR_MISS_SIDES_PX, NEAR_MISS_DOUBTS)
    return round(float(weight * turned_down.strength), 3)


def is_among(spot: Spot, faces: Iterable[Landmarks]) -> bool:
    return any(Spot.of_face(face).accounts_for(spot) for face in faces)


def box_of(face: Landmarks, picture_shape: Sequence[int]) -> Box:
    return box_around(face.points_px, 0, tuple(picture_shape))


def find_all(found: Found, corrections: Sequence[Correction], *, fit: bool) -> list[Finding]:
    """From left to right. They have landmarks only if they are to be `fit`."""
    picture, fitted = found.picture, found.landmarks if fit else {}
    shape = picture.pixels.shape
    for correction in corrections:
        check_box(correction.box, shape, picture.name)
    findings = [
        Finding(spot.box(shape), spot, fitted.get(spot))
        for spot in dict.fromkeys([*fitted, *found.spots])
        if spot in fitted or not is_among(spot, fitted.values())
    ]
    # Sparing comes first, so that a correction which hides has the last word.
    for correction in sorted(corrections, key=lambda each: each.action != "spare"):
        if correction.action == "add":
            findings = _with_added(picture, findings, correction, fit)
        else:
            findings = _overruled(findings, correction)
    return sorted(findings, key=lambda finding: finding.centre_px)


def check_box(box: Box, picture_shape: tuple[int, ...], name: str) -> None:
    (left, top, right, bottom), (height, width) = box, picture_shape[:2]
    if not (max(left, 0) < min(right, width) and max(top, 0) < min(bottom, height)):
        raise InputError(
            f"{name}: the correction at left {left}, top {top} is not on the picture, of "
            f"{width} x {height} px; give pixels of the upright picture"
        )


def _overruled(findings: list[Finding], correction: Correction) -> list[Finding]:
    whole = Finding(correction.box, None, None, "cover")
    inside = [each for each in findings if correction.holds(each.centre_px)]
    meant = min(inside, key=lambda each: math.dist(each.box, whole.box), default=None)
    if correction.action == "spare":
        return [replace(each, action="spare") if each is meant else each for each in findings]
    covered = [
        replace(each, face=None, action="cover") if each in inside else each for each in findings
    ]
    return covered if meant and meant.box == whole.box else [*covered, whole]


def _with_added(
    picture: Picture, findings: list[Finding], added: Correction, fit: bool
) -> list[Finding]:
    """The face that fills the box is replaced. If a second could be in it, all of it is covered."""
    box = left, top, right, bottom = added.box
    whole = Finding(box, None, None, "cover")
    if not fit or min(right - left, bottom - top) < MIN_SIZE_PX:
        return [*findings, whole]
    face = landmarks_in_box(picture.pixels, box)
    spot = Spot.of_face(face)
    same = [each for each in findings if each.spot and each.spot.is_at(spot)]
    x, y = face.centre_px
    reach = max(
        max(x - left, right - x) / spot.size_px[0], max(y - top, bottom - y) / spot.size_px[1]
    )
    allowed = KNOWN_FACE_REACH if any(each.face for each in same) else HEAD_REACH
    if face.score < LEAST_SCORE or reach > allowed or not added.holds(face.centre_px):
        return [
            *(
                replace(e, action=None) if e in same and e.action == "spare" else e
                for e in findings
            ),
            whole,
        ]
    rest = (each for each in findings if each not in same or each.action == "cover")
    return [*rest, Finding(box, None, face, "add")]
