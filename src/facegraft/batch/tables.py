"""Tables in CSV, as spreadsheets save them and people type them.

A row is followed or the table is refused. Only titles, comments and empty rows are passed over.
"""

import csv
import logging
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from facegraft.errors import InputError
from facegraft.media.files import FACE_SUFFIX, PICTURE_SUFFIXES, VIDEO_SUFFIXES, PathLike

MAX_ROWS = 1_048_576
"""As many as a spreadsheet has."""
MAX_BYTES = 512 * 2**20
MAX_LINE = 2**20
HEAD_LINES = 50
"""The header and the separator are looked for in this many lines."""
SEPARATORS = ",;\t|"

type Columns = Mapping[str, Sequence[str]]
"""Each column's name, with the other names that a header may give it, the likeliest first."""

PERSON_TITLES = [
    f"{who} {number}"
    for number in ("", "id", "code", "number", "name")
    for who in ("person", "subject", "identity", "participant", "patient")
]

_FILE_SUFFIXES = (*PICTURE_SUFFIXES, *VIDEO_SUFFIXES, FACE_SUFFIX)
_TITLE_ENDING = re.compile(r"(?<=.)(path|file|filename|photo|image|px)$")
_REMARK_TITLE = re.compile(r"#.*|(note|comment|remark|reason)s?", re.IGNORECASE)
_TEXT_MARK = re.compile(r"^'(?=[-=+@])")

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` holds every column that was asked for, stripped, and empty where the row has none."""

    line: int
    cells: dict[str, str]


def read_table(
    path: PathLike,
    columns: Columns,
    *,
    required: int,
    vital: Collection[str] = (),
    is_data: Callable[[list[str]], bool] = lambda _: False,
) -> Iterator[Row]:
    """The rows that are not empty.

    A header must name the first `required` of `columns`, in any order and letter case. Without
    one, columns count from the left. While a `vital` column is missing, any unknown title may have
    been meant for it, and is refused. A line above the header, or one that starts with #, is a row
    if it has a file's name in it, or if `is_data` says so of its cells.
    """
    try:
        _check_size(Path(path))
        with Path(path).open(encoding="utf-8-sig", newline="") as file:
            head = list(islice(file, HEAD_LINES))
            separator = max(SEPARATORS, key=lambda each: _evidence(head, each, columns))
            header = _find_header(_split(head, separator), columns, required, is_data)
            header.check(path, columns, required, vital)
            for line, cells in _split(chain(head, file), separator, checks_quotes=True):
                if cells == header.titles:
                    continue
                if line < header.line or _is_comment(cells):
                    is_filled = sum(map(bool, cells)) >= required
                    if not (is_filled and (_has_file_name(cells) or is_data(cells))):
                        continue
                elif _is_header(cells, columns, required):
                    raise InputError(
                        f"{path}: line {line} is a header among the rows; keep one, on top"
                    )
                yield header.row(path, line, cells, columns)
    except UnicodeDecodeError as error:
        raise InputError(f'{path}: is not UTF-8 text; save it as "CSV UTF-8"') from error
    except csv.Error as error:
        raise InputError(f"{path}: is not a CSV table ({error}); check its quotes") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def path_in(folder: PathLike, cell: str) -> Path:
    """The file that a cell names, relative to `folder`, with either kind of slash."""
    return Path(folder, cell.replace("\\", "/"))


def folded(text: str) -> str:
    """One spelling for texts that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True)
class _Header:
    """On line 0, and without titles, if the table has none."""

    line: int
    titles: list[str]
    places: dict[str, int]

    def check(
        self, path: PathLike, columns: Columns, required: int, vital: Collection[str]
    ) -> None:
        where = f"{path}: the header on line {self.line}"
        missing = [name for name in columns if name not in self.places]
        if lacking := next((name for name in islice(columns, required) if name in missing), None):
            raise InputError(
                f'{where} has no "{lacking}" column; name the columns {",".join(columns)}'
            )
        used = {_plain(self.titles[at]) for at in self.places.values() if self.titles}
        unknown = []
        for at, title in enumerate(" ".join(each.split()) for each in self.titles):
            if at in self.places.values() or not title or _REMARK_TITLE.fullmatch(title):
                continue
            if _plain(title) in used:
                raise InputError(f'{where} has two "{title}" columns; keep one')
            meant = [name for name in missing if _resembles(title, [name, *columns[name]])]
            if meant := meant or [name for name in missing if name in vital]:
                raise InputError(
                    f'{where} has the unknown title "{title}"; rename it to {" or ".join(meant)}, '
                    f'or to "#{title}" if it is only a remark'
                )
            unknown.append(title)
        if unknown and missing:
            _log.info("%s: these columns are not used: %s", path, ", ".join(unknown))

    def row(self, path: PathLike, line: int, cells: list[str], columns: Columns) -> Row:
        if len(self.places) < len(columns):
            # An index, as pandas writes one, stands before the titles.
            for at in range(min(self.places.values()), len(cells)):
                if cells[at][:1] not in "#" and not any(self.titles[at : at + 1]):
                    raise InputError(
                        f"{path}, line {line}: {cells[at]!r} stands under no title; add its "
                        f"column to the header, from {','.join(columns)}"
                    )
        named = {name: cells[at] for name, at in self.places.items() if at < len(cells)}
        return Row(line, dict.fromkeys(columns, "") | named)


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


def _split(
    lines: Iterable[str], separator: str, *, checks_quotes: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, without empty rows."""
    parse = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    spanned: list[str] = []

    def remembered() -> Iterator[str]:
        # With one more line, a quote that is left open in the last row spans two lines as well.
        for text in chain(lines, ["\n"]):
            spanned.append(text)
            yield text

    line = 1
    for raw in parse(remembered()):
        cells = [_TEXT_MARK.sub("", cell.strip()) for cell in raw]
        if any("\0" in cell for cell in cells):
            raise csv.Error(f"line {line} is not text")
        if checks_quotes and len(spanned) > 1:
            try:
                next(parse(spanned, strict=True))
                is_closed = not any(_has_file_name(each.split(separator)) for each in spanned[1:])
            except csv.Error:
                is_closed = False
            if not is_closed:
                raise csv.Error(f"a quote on line {line} is not closed")
        if any(cells):
            yield line, cells
        line += len(spanned)
        spanned.clear()


def _evidence(head: list[str], separator: str, columns: Columns) -> tuple[int, int]:
    """The right separator lays bare the most column names and file names, or else cells."""
    rows = [cells for _, cells in _split(head, separator)]
    names = sum(len(_places(cells, columns)) + sum(map(_is_file_name, cells)) for cells in rows)
    return names, sum(len(cells) for cells in rows if not _is_comment(cells))


def _find_header(
    head: Iterable[tuple[int, list[str]]],
    columns: Columns,
    required: int,
    is_data: Callable[[list[str]], bool],
) -> _Header:
    """The line that names the most columns. It may lack some, which `check` then tells."""
    candidates = [
        _Header(line, cells, _places(cells, columns))
        for line, cells in head
        if _is_header(cells, columns, required)
        or not (_is_comment(cells) or _has_file_name(cells) or is_data(cells))
    ]
    return max(
        (header for header in candidates if header.places),
        key=lambda header: len(header.places) - _is_comment(header.titles) / 2,
        default=_Header(0, [], {name: at for at, name in enumerate(columns)}),
    )


def _is_header(cells: list[str], columns: Columns, required: int) -> bool:
    return not _has_file_name(cells) and _places(cells, columns).keys() >= {
        *list(columns)[:required]
    }


def _places(cells: list[str], columns: Columns) -> dict[str, int]:
    whole = list(map(_plain, cells))
    short = [_TITLE_ENDING.sub("", title) for title in whole]
    places: dict[str, int] = {}
    for name, other_names in columns.items():
        for titles in (whole, short):
            for title in map(_plain, (name, *other_names)):
                if title in titles:
                    places.setdefault(name, titles.index(title))
    return places


@lru_cache(maxsize=1024)
def _plain(title: str) -> str:
    return re.sub(r"[\s_#().-]", "", folded(title))


def _resembles(title: str, names: list[str]) -> bool:
    """Whether the title, or a word of it, is one of the names, give or take a slip."""
    words = [_plain(title), *re.split(r"[\W_]+", folded(title))]
    return any(get_close_matches(word, list(map(_plain, names)), cutoff=0.8) for word in words)


def _is_comment(cells: list[str]) -> bool:
    """Excel's `sep=` line counts as one."""
    return cells[0].startswith(("#", "sep="))


def _has_file_name(cells: list[str]) -> bool:
    # A comment in prose may mention a file.
    return any(map(_is_file_name, cells[:1] if cells[0].startswith("# ") else cells))


def _is_file_name(cell: str) -> bool:
    return cell.lower().endswith(_FILE_SUFFIXES)
