"""Finding the input that a table's cell names."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from facegraft.batch.tables import path_in
from facegraft.errors import InputError

_PERHAPS_THOUSANDS = re.compile(r"[1-9][0-9]?\.[0-9]{3}")


class Listing:
    """The files of a run. A cell is a path from the input folder, or else from its table."""

    def __init__(self, given: Path, files: Iterable[str]) -> None:
        self._root = given if given.is_dir() else given.parent
        self.files = list(files)
        self._under: dict[Path, list[str]] = {}
        for file in self.files:
            for path in (whole := absolute(file), *whole.parents):
                self._under.setdefault(path, []).append(file)

    def named_by(self, cell: str, table: Path) -> list[str]:
        """The file, or all those of the folder. Empty if the run has none such."""
        paths = (absolute(path_in(folder, cell)) for folder in (self._root, table.parent) if cell)
        return next(filter(None, map(self._under.get, paths)), [])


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
    except (ValueError, OverflowError):
        number = None
    if number is None or abs(number) > 2**31 or _PERHAPS_THOUSANDS.fullmatch(cell):
        raise InputError(f"{where}: {column} is {cell!r}; give a whole number, in digits alone")
    return number
