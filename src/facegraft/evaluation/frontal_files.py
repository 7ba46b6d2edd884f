"""Who is in each photo of a gallery and its probes, from their paths or from a table."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from facegraft.batch.tables import path_in, read_table
from facegraft.errors import InputError
from facegraft.media.files import PICTURE_SUFFIXES, list_media

COLUMNS = {
    "path": ["file", "image", "photo", "filename"],
    "person": ["subject", "name", "id", "identity"],
    "angle": ["pan", "yaw", "pose"],
}
_POINTING = re.compile(r"(person(?:ne)?\d\d)\d{3}([+-]\d+)([+-]\d+)")


@dataclass(frozen=True)
class Photo:
    path: Path
    person: str
    angle: str = ""
    """The row of the report that it counts in; if empty, its angle is measured."""


def read_photos(gallery: Path, probes: Path) -> tuple[list[Photo], list[Photo]]:
    """Each is a folder or a CSV. Raises unless there are both true and false matches to make."""
    known = _read(gallery, ())
    people = {photo.person for photo in known}
    if len(people) < 2:
        raise InputError(f"{gallery}: shows one person, so no false accept can occur; add others")
    enrolled = {photo.path.resolve() for photo in known}
    asked = [photo for photo in _read(probes, people) if photo.path.resolve() not in enrolled]
    if not any(photo.person in people for photo in asked):
        raise InputError(
            f"{probes}: shows nobody of {gallery}; name each probe or its folder after its"
            " gallery photo, or give CSV files of path, person"
        )
    return known, asked


def _read(place: Path, people: Collection[str]) -> list[Photo]:
    if place.is_file():
        photos = []
        for row in read_table(place, COLUMNS, required=2):
            path, person, angle = (row.cells[name] for name in COLUMNS)
            if not (path and person):
                raise InputError(f"{place}: line {row.line} lacks a path or a person; fill it in")
            photos.append(Photo(path_in(place.parent, path), person, angle))
    else:
        paths = list_media(place, suffixes=PICTURE_SUFFIXES)
        photos = [_named(path, path.relative_to(place), people) for path in paths]
    if not photos:
        raise InputError(f"{place}: holds no photos; check the path")
    return photos


def _named(path: Path, name: Path, people: Collection[str]) -> Photo:
    if pointing := _POINTING.fullmatch(name.stem):
        return Photo(path, pointing[1], str(abs(int(pointing[3]))))
    folders = list(reversed(name.parts[:-1]))
    starts = [name.stem[: gap.start()] for gap in re.finditer(r"[\W_]", name.stem)]
    candidates = [*folders, name.stem, *reversed(starts)]
    return Photo(path, next((each for each in candidates if each in people), candidates[0]))
