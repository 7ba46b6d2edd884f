"""The corrections file: a table of faces that a run missed or misjudged."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from facegraft.batch.tables import Columns, read_table
from facegraft.errors import InputError
from facegraft.jobs.anonymize.listing import Listing, whole_number
from facegraft.jobs.anonymize.outcome import ACTIONS, Correction
from facegraft.reports.folder import as_csv

COLUMNS: Columns = {
    "file": ["path", "image", "photo", "filename", "input"],
    "left": ["x"],
    "top": ["y"],
    "width": ["w"],
    "height": ["h"],
    "action": [],
    "first_frame": ["first frame"],
    "last_frame": ["last frame"],
}


def read_corrections(table: Path, listing: Listing) -> dict[str, list[Correction]]:
    """By input. A row that cannot be followed stops the run, or its face would stay bare."""
    corrections: dict[str, list[Correction]] = {}
    for row in read_table(table, COLUMNS, required=5):
        where = f"{table}, line {row.line}"
        files = listing.named_by(row.cells["file"], table)
        if not files:
            raise InputError(
                f"{where}: {row.cells['file']!r} is none of the inputs; give its path within IN"
            )
        correction = _parse(row.cells, where)
        for file in files:
            corrections.setdefault(file, []).append(correction)
    return corrections


def corrections_table(corrections: Mapping[str, Iterable[Correction]]) -> bytes:
    """The file that `read_corrections` reads, for inputs by their paths."""
    rows = []
    for file, own in corrections.items():
        for each in own:
            left, top, right, bottom = each.box
            frames = each.first_frame or None, each.last_frame
            rows.append([file, left, top, right - left, bottom - top, each.action, *frames])
    return as_csv(list(COLUMNS), rows)


def _parse(cells: dict[str, str], where: str) -> Correction:
    left, top, width, height = (
        whole_number(cells, column, where) for column in ("left", "top", "width", "height")
    )
    first, last = (
        whole_number(cells, column, where) if cells[column] else None
        for column in ("first_frame", "last_frame")
    )
    first = max(first or 0, 0)
    action = next((each for each in ACTIONS if each == (cells["action"].lower() or "add")), None)
    if action is None:
        raise InputError(
            f"{where}: there is no action {cells['action']!r}; use add, cover or spare"
        )
    if width < 1 or height < 1:
        raise InputError(f"{where}: the box is empty; give a width and a height of 1 px or more")
    if last is not None and last < first:
        raise InputError(f"{where}: last_frame is before first_frame; exchange them")
    return Correction((left, top, left + width, top + height), action, first, last)
