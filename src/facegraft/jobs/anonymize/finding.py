"""Every place in a photo that may be a face, with what its user said about it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facegraft.errors import InputError, ModelError, naming
from facegraft.jobs.anonymize.cover import Cover, box_of_square
from facegraft.jobs.anonymize.outcome import Correction, SearchKind
from facegraft.jobs.anonymize.triage import LEAST_SCORE, box_of
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box
from facegraft.perception import weights
from facegraft.perception.crops import Square, square_around
from facegraft.perception.faces import Search, search_faces
from facegraft.perception.faint_faces import with_faint_faces
from facegraft.perception.guided import MIN_SIZE_PX, landmarks_in_box

# An added box is about one face if its longer side is at most this many of that face's widths.
LOOSEST_BOX = 2.5


@dataclass(frozen=True, eq=False)
class Finding:
    box: Box
    cover: Cover
    """What hides it, should it come to that."""
    face: Landmarks | None = None
    action: str | None = None
    """That of its correction."""

    @property
    def centre_px(self) -> tuple[float, float]:
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2


def check_search(kind: SearchKind) -> None:
    """Raises `ModelError` if that search needs a network that cannot be had."""
    if kind == "full":
        try:
            weights.path_of(weights.YUNET)
        except ModelError as error:
            raise ModelError(
                f"{error}; or go on without it, and miss more faces, with --search bundled"
            ) from error


def search_hard(picture: Picture, kind: SearchKind = "full") -> Search:
    search = _search(picture)
    known = [square_around(face, 1.0) for face in search.faces] + search.boxes
    boxes = search.boxes + _in_transparency(picture, known)
    return with_faint_faces(picture.pixels, Search(search.faces, boxes))


def _search(picture: Picture) -> Search:
    with naming(picture.name):
        return search_faces(picture.pixels, thorough=True)


def find_all(picture: Picture, search: Search, corrections: Sequence[Correction]) -> list[Finding]:
    """From left to right."""
    shape = picture.pixels.shape
    for correction in corrections:
        check_box(correction.box, shape, picture.name)
    findings = [Finding(box_of(face, shape), Cover.of_face(face), face) for face in search.faces]
    findings += (
        Finding(box_of_square(each, shape), Cover.of_square(each)) for each in search.boxes
    )
    # Sparing comes first, so that a correction which hides has the last word.
    for correction in sorted(corrections, key=lambda each: each.action != "spare"):
        findings = _corrected(picture, findings, correction)
    return sorted(findings, key=lambda finding: finding.centre_px)


def check_box(box: Box, picture_shape: tuple[int, ...], name: str) -> None:
    (left, top, right, bottom), (height, width) = box, picture_shape[:2]
    if not (max(left, 0) < min(right, width) and max(top, 0) < min(bottom, height)):
        raise InputError(
            f"{name}: the correction at left {left}, top {top} is not on the picture, of "
            f"{width} x {height} px; give pixels of the upright picture"
        )


def _corrected(picture: Picture, findings: list[Finding], correction: Correction) -> list[Finding]:
    box = left, top, right, bottom = correction.box
    inside = [each for each in findings if correction.holds(each.centre_px)]
    middle_px = (left + right) / 2, (top + bottom) / 2
    meant = min(inside, key=lambda each: math.dist(each.centre_px, middle_px), default=None)
    others = [each for each in findings if each is not meant]
    if correction.action == "spare":
        return [*others, Finding(meant.box, meant.cover, meant.face, "spare")] if meant else others
    whole = Finding(box, Cover.of_box(box), None, "cover")
    if correction.action == "cover":
        covered = (Finding(each.box, each.cover, None, "cover") for each in inside)
        kept = (each for each in findings if each not in inside)
        is_own_box = meant is not None and meant.box == box
        return [*kept, *covered, *([] if is_own_box else [whole])]
    if min(right - left, bottom - top) < MIN_SIZE_PX:
        return [*findings, whole]
    face = landmarks_in_box(picture.pixels, box)
    fills_box = max(right - left, bottom - top) < LOOSEST_BOX * face.width_px
    if face.score < LEAST_SCORE or not fills_box or not correction.holds(face.centre_px):
        return [*findings, whole]
    square = square_around(face, 1.0)
    same = [each for each in findings if square.holds(each.centre_px, face.width_px)]
    rest = (each for each in findings if each not in same or each.action == "cover")
    return [*rest, Finding(box_of(face, picture.pixels.shape), whole.cover, face, "add")]


def _in_transparency(picture: Picture, known: list[Square]) -> list[Square]:
    """Faces that only the alpha channel draws, as in a picture made of one ink."""
    alpha = picture.alpha
    if alpha is None or alpha.min() == alpha.max():
        return []
    found: list[Square] = []
    for grey in (alpha, ~alpha):
        search = _search(Picture(np.dstack([grey] * 3), name=picture.name))
        for square in (square_around(face, 1.0) for face in search.faces):
            if not any(each.holds(square.centre_px, square.side_px) for each in known + found):
                found.append(square)
    return found
