"""Tables in CSV, as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from facegraft.errors import InputError
from facegraft.media.files import FACE_SUFFIX, PICTURE_SUFFIXES, VIDEO_SUFFIXES, PathLike

MAX_ROWS = 1_048_576
"""As many as a spreadsheet has."""
MAX_BYTES = 512 * 2**20
MAX_LINE = 2**20
HEAD_LINES = 50
"""The header and the separator are looked for in this many lines."""
SEPARATORS = ",;\t|"

Columns: TypeAlias = Mapping[str, Sequence[str]]
"""Each column's name, with the other names that a header may give it."""

_FILE_SUFFIXES = (*PICTURE_SUFFIXES, *VIDEO_SUFFIXES, FACE_SUFFIX)
_PATH_WORD = re.compile(r"(?<=.)[ _-]?(path|file|filename|photo|image)$")
_TEXT_MARK = re.compile(r"^'(?=[-=+@])")


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` holds every column that was asked for, stripped, and empty where the row has none."""

    line: int
    cells: dict[str, str]


def read_table(path: PathLike, columns: Columns, *, required: int) -> Iterator[Row]:
    """The rows that are not empty.

    A header must name the first `required` of `columns`, in any order and letter case; its other
    columns and the lines above it are ignored. Without a header, columns count from the left.
    """
    try:
        _check_size(Path(path))
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            head = list(islice(file, HEAD_LINES))
            separator = max(SEPARATORS, key=lambda each: _evidence(head, each, columns))
            header_line, places = _find_header(path, _split(head, separator), columns, required)
            for line, cells in _split(chain(head, file), separator):
                if line > header_line:
                    named = {name: cells[at] for name, at in places.items() if at < len(cells)}
                    yield Row(line, dict.fromkeys(columns, "") | named)
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: is not UTF-8 text; save it as "CSV UTF-8"') from error
    except csv.Error as error:
        raise InputError(f"{path}: is not a CSV table ({error}); check its quotes") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def path_in(folder: PathLike, cell: str) -> Path:
    """The file that a cell names, relative to `folder`, with either kind of slash."""
    return Path(folder, cell.replace("\\", "/"))


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: is larger than {MAX_BYTES // 2**20} MB; split it")
    if not path.is_file():
        raise InputError(f"{path}: is not a file; name a CSV file")
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE), ""), 1):
            if number > MAX_ROWS:
                raise InputError(f"{path}: has more than {MAX_ROWS:,} rows; split it")
            if len(line) == MAX_LINE:
                raise InputError(f"{path}: line {number} is too long for a row; name a CSV file")


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, without comments, empty rows or Excel's `sep=` line."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for raw in reader:
        cells = [_TEXT_MARK.sub("", cell.strip()) for cell in raw]
        if any("\0" in cell for cell in cells):
            raise csv.Error(f"line {line} is not text")
        is_remark = cells and cells[0].startswith(("#", "sep=")) and not _is_file_name(cells[0])
        if any(cells) and not is_remark:
            yield line, cells
        line = reader.line_num + 1


def _evidence(head: list[str], separator: str, columns: Columns) -> tuple[int, int]:
    """The right separator lays bare the most column names and file names, or else cells."""
    rows = [cells for _, cells in _split(head, separator)]
    names = sum(len(_places(cells, columns)) + sum(map(_is_file_name, cells)) for cells in rows)
    return names, sum(map(len, rows))


def _find_header(
    path: PathLike, head: Iterable[tuple[int, list[str]]], columns: Columns, required: int
) -> tuple[int, dict[str, int]]:
    """The header's line, or 0, and the place of each column."""
    rows = [(line, cells) for line, cells in head if not any(map(_is_file_name, cells))]
    line, cells = max(rows, key=lambda row: len(_places(row[1], columns)), default=(0, []))
    places = _places(cells, columns)
    if not places:
        return 0, {name: at for at, name in enumerate(columns)}
    for name in islice(columns, required):
        if name not in places:
            raise InputError(
                f'{path}: the header on line {line} has no "{name}" column; '
                f"name the columns {','.join(columns)}"
            )
    return line, places


def _places(cells: list[str], columns: Columns) -> dict[str, int]:
    whole = [cell.casefold() for cell in cells]
    short = [_PATH_WORD.sub("", cell) for cell in whole]
    places: dict[str, int] = {}
    for name, other_names in columns.items():
        for titles in (whole, short):
            for title in (name, *other_names):
                if title in titles:
                    places.setdefault(name, titles.index(title))
    return places


def _is_file_name(cell: str) -> bool:
    return cell.lower().endswith(_FILE_SUFFIXES)
