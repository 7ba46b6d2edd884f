"""The search of the jobs that hide faces: with YuNet or without it, in flat and 360° pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from facegraft.arrays import Pixels
from facegraft.errors import naming
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box
from facegraft.perception.confirmation import SURE_HUNCH, best_at, look_closely, seated_landmarks
from facegraft.perception.detector import NEAR
from facegraft.perception.faces import Search, search_faces
from facegraft.perception.faint_faces import with_faint_faces
from facegraft.perception.panorama import is_flat, lenses
from facegraft.perception.profiles import face_beside
from facegraft.perception.spots import Spot
from facegraft.perception.sweep import clear_faces, sweep
from facegraft.perception.touching import with_touching

QUICK_SHARE = 1 / 36
"""The smallest face of a quick bundled search, as a share of the shorter side."""
BUNDLED_STRENGTH = 2.0
"""That search has examined what it reports, and does not tell what it turned down."""
LOOSE_SQUARE = 1.2
"""The bundled detectors' square sits on the cheek of a profile, and leaves its nose out."""


def find_spots(
    picture: Picture, *, full: bool, quick: bool = False, panoramas: Sequence[Box] = ()
) -> list[Spot]:
    """The faces, and the places that were turned down.

    `panoramas` are the boxes that are 360°. A `quick` search may miss the very smallest faces.
    """
    search = partial(sweep if full else _bundled, quick=quick)
    with naming(picture.name):
        spots = search(picture.pixels)
        for frame in panoramas:
            spots = _as_viewed(picture.pixels, frame, search, spots)
        # The alpha channel alone can draw a face, as in a picture made of one ink.
        alpha = picture.alpha
        for grey in () if alpha is None or alpha.min() == alpha.max() else (alpha, ~alpha):
            spots += _new(search(np.dstack([grey] * 3)), spots)
    return sorted(spots, key=lambda spot: -spot.strength)


def find_bare(pixels: Pixels, is_bare: Callable[[Spot], bool], *, full: bool) -> list[Spot]:
    """A quick search of a result, for clear faces that nothing has hidden."""
    if full:
        return clear_faces(pixels, is_bare)
    faces = search_faces(pixels, smallest_px=max(pixels.shape) / 15, any_roll=False).faces
    return [spot for face in faces if is_bare(spot := _spot_of(pixels, face))]


def landmarks_at(pixels: Pixels, spot: Spot) -> Landmarks | None:
    """None unless the detector and the landmark network both see this face, and agree on it."""
    hunch = best_at(pixels, spot.square, NEAR, turns=(0.0,), min_score=SURE_HUNCH)
    hunch = hunch or look_closely(pixels, spot.square)
    face = hunch and seated_landmarks(pixels, hunch)
    return face if face and Spot.of_face(face).accounts_for(spot) else None


def _as_viewed(
    pixels: Pixels, frame: Box, search: Callable[[Pixels], list[Spot]], stored: list[Spot]
) -> list[Spot]:
    """At the seam and the poles, a face in a viewer's picture replaces its pieces as stored."""
    is_whole = {spot: bool(spot.lens) or is_flat(spot.box(pixels.shape), frame) for spot in stored}
    spots = [spot for spot in stored if is_whole[spot]]
    for lens in lenses(frame):
        spots += _new([replace(each, lens=lens) for each in search(lens.view(pixels))], spots)
    return spots + _new([spot for spot in stored if not is_whole[spot]], spots)


def _new(seen: list[Spot], known: list[Spot]) -> list[Spot]:
    faces = [each for each in known if each.strength >= 1]
    return [spot for spot in seen if not any(each.accounts_for(spot) for each in faces)]


def _bundled(pixels: Pixels, *, quick: bool) -> list[Spot]:
    smallest_px = QUICK_SHARE * min(pixels.shape[:2]) if quick else None
    search = search_faces(pixels, thorough=True, smallest_px=smallest_px, any_roll=not quick)
    faces = with_touching(pixels, search.faces)
    boxes = with_faint_faces(pixels, Search(faces, search.boxes)).boxes
    spots = [_spot_of(pixels, face) for face in faces]
    spots += (Spot.of_square(box, LOOSE_SQUARE) for box in boxes)
    return [replace(spot, strength=BUNDLED_STRENGTH) for spot in spots]


def _spot_of(pixels: Pixels, face: Landmarks) -> Spot:
    profile = face_beside(pixels, face)
    return Spot.of_square(profile.square, LOOSE_SQUARE) if profile else Spot.of_face(face)
