"""The corrections file: a table of faces that a run missed or misjudged."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import ClassVar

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
    "first_frame": ["start frame", "from frame"],
    "last_frame": ["end frame", "to frame"],
    "sha256": [],
}
# A box that is drawn by hand and the box of the face in it overlap by about this much, or more.
SAME_PLACE_IOU = 0.3

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lift:
    """Takes back an `add` or a `cover` of that place, and leaves what lies there to the search."""

    box: tuple[int, int, int, int]
    first_frame: int = 0
    last_frame: int | None = None
    action: ClassVar[str] = "lift"


def read_corrections(table: Path, listing: Listing) -> dict[str, list[Correction | Lift]]:
    """By input. A row that cannot be followed stops the run, or its face would stay bare."""

    def is_data(cells: list[str]) -> bool:
        return sum(map(str.isdigit, cells)) >= 4 or listing.has_any(cells, table)

    vital = "action", "first_frame", "last_frame"
    corrections: dict[str, list[Correction | Lift]] = {}
    for row in read_table(table, COLUMNS, required=5, vital=vital, is_data=is_data):
        where, name, sha256 = f"{table}, line {row.line}", row.cells["file"], row.cells["sha256"]
        files = listing.with_content(name, sha256) if sha256 else listing.named_by(name, table)
        if not files:
            advice = "its sha256 is another file's" if sha256 else "give its path within IN"
            raise InputError(f"{where}: {name!r} is none of the inputs; {advice}")
        correction = _parse(row.cells, where)
        for file in files:
            corrections.setdefault(file, []).append(correction)
    return corrections


def standing(
    file: str, earlier: Iterable[Correction], rows: Sequence[Correction | Lift]
) -> list[Correction]:
    """What holds for `file`: its rows, and what `earlier` ones hid that no row takes back.

    An earlier `spare` does not last, since consent can be withdrawn.
    """
    new = [row for row in rows if isinstance(row, Correction)]
    spares = [row for row in new if row.action == "spare"]
    hiding = [row for row in new if row.action != "spare"]
    lasting = [each for each in earlier if each.action != "spare"]
    for lift in (row for row in rows if isinstance(row, Lift)):
        before = [*lasting, *hiding]
        lasting, hiding = list(_without(lasting, lift)), list(_without(hiding, lift))
        if before == [*lasting, *hiding]:
            _log.info("%s: has no cover at left %d, top %d to lift", file, *lift.box[:2])
    for spare in spares:
        if any(each.lasts(spare.first_frame) and _is_same_place(each, spare) for each in hiding):
            raise InputError(
                f"{file}: one row spares the face at left {spare.box[0]}, top {spare.box[1]}, "
                "and another hides it; delete one of them"
            )
        lasting = list(_without(lasting, spare))
    # In a fixed order, so that the same rows from another table redo nothing.
    return sorted({*spares, *hiding, *lasting}, key=lambda each: repr(astuple(each)))


def corrections_table(
    corrections: Mapping[str, Iterable[Correction | Lift]]
    | Mapping[tuple[str, str], Iterable[Correction | Lift]],
) -> bytes:
    """The file that `read_corrections` reads, for inputs by path, or by name and SHA-256."""
    rows = []
    for file, own in corrections.items():
        name, sha256 = (file, "") if isinstance(file, str) else file
        for each in own:
            left, top, right, bottom = each.box
            place = left, top, right - left, bottom - top
            frames = each.first_frame or None, each.last_frame
            rows.append([name, *place, each.action, *frames, sha256])
    width = len(COLUMNS) - (not any(row[-1] for row in rows))
    return as_csv(list(COLUMNS)[:width], (row[:width] for row in rows))


def _without(covers: Iterable[Correction], row: Correction | Lift) -> Iterator[Correction]:
    """The covers, less the frames of `row` from those in its place."""
    for cover in covers:
        if not _is_same_place(cover, row):
            yield cover
            continue
        if cover.first_frame < row.first_frame:
            is_cut = cover.lasts(row.first_frame)
            yield replace(cover, last_frame=row.first_frame - 1) if is_cut else cover
        if row.last_frame is not None:
            first = max(cover.first_frame, row.last_frame + 1)
            if cover.lasts(first):
                yield replace(cover, first_frame=first)


def _is_same_place(cover: Correction, row: Correction | Lift) -> bool:
    """Not merely overlapping: to spare one face must not bare its neighbour, or a whole crowd."""
    (left, top, right, bottom), other = cover.box, row.box
    width = max(min(right, other[2]) - max(left, other[0]), 0)
    height = max(min(bottom, other[3]) - max(top, other[1]), 0)
    areas = (right - left) * (bottom - top) + (other[2] - other[0]) * (other[3] - other[1])
    middle_px = (other[0] + other[2]) / 2, (other[1] + other[3]) / 2
    return cover.holds(middle_px) and width * height >= SAME_PLACE_IOU * (areas - width * height)


def _parse(cells: dict[str, str], where: str) -> Correction | Lift:
    left, top, width, height = (
        whole_number(cells, column, where) for column in ("left", "top", "width", "height")
    )
    first, last = (
        whole_number(cells, column, where) if cells[column] else None
        for column in ("first_frame", "last_frame")
    )
    first = max(first or 0, 0)
    if width < 1 or height < 1:
        raise InputError(f"{where}: the box is empty; give a width and a height of 1 px or more")
    if last is not None and last < first:
        raise InputError(f"{where}: last_frame is before first_frame; exchange them")
    box, word = (left, top, left + width, top + height), cells["action"].lower() or "add"
    if word == Lift.action:
        return Lift(box, first, last)
    action = next((each for each in ACTIONS if each == word), None)
    if action is None:
        raise InputError(
            f"{where}: there is no action {cells['action']!r}; use add, cover, spare or lift"
        )
    return Correction(box, action, first, last)
