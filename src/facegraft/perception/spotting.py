"""The search of the jobs that hide faces: with YuNet or without it, in flat and 360° pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from facegraft.arrays import Pixels
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box
from facegraft.perception.confirmation import SURE_HUNCH, best_at, look_closely, seated_landmarks
from facegraft.perception.detector import NEAR
from facegraft.perception.faces import Search, search_faces
from facegraft.perception.faint_faces import with_faint_faces
from facegraft.perception.panorama import lenses
from facegraft.perception.profiles import face_beside
from facegraft.perception.spots import Spot
from facegraft.perception.sweep import clear_faces, sweep
from facegraft.perception.touching import touching_faces

LOOSE_SQUARE = 1.2
"""The bundled detectors' square sits on the cheek of a profile, and leaves its nose out."""


def find_spots(pixels: Pixels, *, full: bool, panoramas: Sequence[Box] = ()) -> list[Spot]:
    """The faces, and the places that were turned down. `panoramas` are the boxes that are 360°."""
    search = sweep if full else _bundled
    spots = search(pixels)
    for lens in (lens for frame in panoramas for lens in lenses(frame)):
        seen = (replace(each, lens=lens) for each in search(lens.view(pixels)))
        spots += [
            spot
            for spot in seen
            if not any(each.strength >= 1 and each.accounts_for(spot) for each in spots)
        ]
    return spots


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


def _bundled(pixels: Pixels) -> list[Spot]:
    search = search_faces(pixels, thorough=True)
    faces = search.faces + touching_faces(pixels, search.faces)
    boxes = with_faint_faces(pixels, Search(faces, search.boxes)).boxes
    return [_spot_of(pixels, face) for face in faces] + [
        Spot.of_square(box, LOOSE_SQUARE) for box in boxes
    ]


def _spot_of(pixels: Pixels, face: Landmarks) -> Spot:
    profile = face_beside(pixels, face)
    return Spot.of_square(profile.square, LOOSE_SQUARE) if profile else Spot.of_face(face)
