"""Finding the input that a table's cell names."""

import os
import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from facegraft.batch.fingerprint import digest_file
from facegraft.batch.tables import folded, path_in
from facegraft.errors import InputError

_PERHAPS_THOUSANDS = re.compile(r"[1-9][0-9]?\.[0-9]{3}")


class Listing:
    """The files of a run. A cell is a path from the input folder, or else from its table."""

    def __init__(self, given: Path, files: Iterable[str]) -> None:
        self._root = given if given.is_dir() else given.parent
        self.files = list(files)
        self._digest = cache(digest_file)
        self._under: dict[Path, list[str]] = {}
        for file in self.files:
            for path in (whole := absolute(file), *whole.parents):
                self._under.setdefault(path, []).append(file)
        self._spellings: dict[str, list[Path]] = {}
        for path in self._under:
            self._spellings.setdefault(folded(str(path)), []).append(path)

    def named_by(self, cell: str, table: Path) -> list[str]:
        """The file, or all those of the folder. Empty if the run has none such.

        Letter case and Unicode form count only where they tell two files apart.
        """
        paths = self.places_of(cell, table)
        if exact := next((path for path in paths if path in self._under), None):
            return self._under[exact]
        for path in paths:
            alike = self._spellings.get(folded(str(path)), [])
            if len(alike) > 1:
                raise InputError(
                    f"{table}: {cell!r} may be {alike[0]} or {alike[1]}; spell it as one of them"
                )
            # A file that is really there, outside the run, is no misspelling of another.
            if alike and (not path.exists() or path.samefile(alike[0])):
                return self._under[alike[0]]
        return []

    def places_of(self, cell: str, table: Path) -> list[Path]:
        return [absolute(path_in(folder, cell)) for folder in (self._root, table.parent) if cell]

    def has_any(self, cells: Iterable[str], table: Path) -> bool:
        return any(self.named_by(cell, table) for cell in cells)

    def with_content(self, cell: str, sha256: str) -> list[str]:
        """The files with that digest and the cell's name, in whichever folder they lie."""
        alike = self._by_name.get(folded(path_in("", cell).name), [])
        return [file for file in alike if self._digest(file) == sha256.lower()]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for file in self.files:
            by_name.setdefault(folded(Path(file).name), []).append(file)
        return by_name


def absolute(path: str | Path) -> Path:
    """One spelling for a file. Its own name stays, so that two links to one photo are two files."""
    folder, name = os.path.split(os.path.abspath(path))  # noqa: PTH100
    return Path(os.path.realpath(folder), name)


def is_within(path: str | Path, folder: Path) -> bool:
    """As it is spelt, or where its links lead."""
    spellings = os.path.abspath, os.path.realpath
    return any(Path(spell(path)).is_relative_to(spell(folder)) for spell in spellings)


def whole_number(cells: dict[str, str], column: str, where: str) -> int:
    cell = cells[column]
    try:
        number = round(float(cell))
    except ValueError, OverflowError:
        number = None
    if number is None or abs(number) > 2**31 or _PERHAPS_THOUSANDS.fullmatch(cell):
        raise InputError(f"{where}: {column} is {cell!r}; give a whole number, in digits alone")
    return number
