"""Labeled Faces in the Wild as it is published: a list of pairs, and photos named by subject."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from facegraft.errors import InputError
from facegraft.media.files import PICTURE_SUFFIXES, list_media, read_text

MAX_PAIRS_FILE_BYTES = 16 * 2**20

_PHOTO_STEM = re.compile(r"(.+)_([0-9]+)")
_HEADER = re.compile(r"(?:0*([1-9][0-9]{0,8})\s+)?0*([1-9][0-9]{0,8})")
_NUMBER = re.compile(r"[0-9]{1,9}")


@dataclass(frozen=True, order=True)
class Photo:
    subject: str
    number: int
    path: Path


@dataclass(frozen=True)
class Pair:
    fold: int
    """From 1."""
    first: Photo
    second: Photo

    @property
    def same(self) -> bool:
        return self.first.subject == self.second.subject


Album = dict[str, dict[int, Photo]]
"""Each subject's photos by their numbers, both in order."""


def read_album(images: Path) -> Album:
    """The photos called `Name_0001.jpg`, in the subjects' folders or beside them."""
    paths = list_media(images, suffixes=PICTURE_SUFFIXES, recursive=False)
    for folder in images.iterdir():
        if folder.is_dir() and not folder.name.startswith("."):
            paths += list_media(folder, suffixes=PICTURE_SUFFIXES)
    named = (
        Photo(_composed(match[1]), int(match[2]), path.absolute())
        for path in paths
        if (match := _PHOTO_STEM.fullmatch(path.stem))
    )
    album: Album = defaultdict(dict)
    for photo in sorted(named):
        twin = album[photo.subject].setdefault(photo.number, photo)
        if twin is not photo:
            raise InputError(
                f"{photo.path}: has the subject and number of {twin.path}; "
                "give a folder that holds each photo once"
            )
    return dict(album)


def read_pairs(path: Path, album: Album, images: Path) -> list[Pair]:
    """The official format: `FOLDS N`, or `N` for one fold, then 2N pairs for each fold.

    A pair is `Name 1 2` for one subject, and `Name 1 Other 2` for two.
    """
    (header_line, header), *lines = _filled_lines(path)
    counts = _HEADER.fullmatch(header)
    if not counts:
        raise InputError(
            f"{path}, line {header_line}: {header[:60]!r} is not the header of a list of pairs; "
            "start with the number of folds and of same pairs in each, such as '10 300'"
        )
    folds, fold_size = int(counts[1] or 1), 2 * int(counts[2])
    pairs = []
    for index, (number, line) in enumerate(lines):
        where = f"{path}, line {number}"
        first, second = (_find(album, images, *key, where) for key in _parse_pair(line, where))
        pairs.append(Pair(index // fold_size + 1, first, second))
    if len(pairs) != folds * fold_size:
        raise InputError(
            f"{path}, line {header_line}: promises {folds * fold_size} pairs ({folds} x "
            f"{fold_size}), but {len(pairs)} follow; correct the header or the list"
        )
    for start in range(0, len(pairs), fold_size):
        if len({pair.same for pair in pairs[start : start + fold_size]}) == 1:
            raise InputError(
                f"{path}, line {lines[start][0]}: the fold that starts here has pairs of one "
                "kind only; each fold needs same and not-same pairs"
            )
    return pairs


def _filled_lines(path: Path) -> list[tuple[int, str]]:
    text = read_text(path, MAX_PAIRS_FILE_BYTES, "a list of pairs")
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path}: is empty; give LFW's pairs.txt")
    return lines


def _parse_pair(line: str, where: str) -> list[tuple[str, int]]:
    fields = line.split()
    one_subject = len(fields) == 3
    if one_subject:
        fields.insert(2, fields[0])
    if len(fields) != 4 or not all(map(_NUMBER.fullmatch, fields[1::2])):
        raise InputError(
            f"{where}: {line[:80]!r} is not a pair; write 'Name 1 2' or 'Name 1 Other_Name 2'"
        )
    if fields[0] == fields[2] and not one_subject:
        raise InputError(f"{where}: names {fields[0]} twice; write one subject as 'Name 1 2'")
    return [(_composed(fields[0]), int(fields[1])), (_composed(fields[2]), int(fields[3]))]


def _find(album: Album, images: Path, subject: str, number: int, where: str) -> Photo:
    if photo := album.get(subject, {}).get(number):
        return photo
    expected = images / subject / f"{subject}_{number:04d}.jpg"
    raise InputError(f"{expected}: no such image, which {where} needs; check the folder")


def _composed(name: str) -> str:
    """Some file systems store an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)
