"""Trials as a CSV, which `swap --pairs` or another tool can carry out."""

import re
from collections.abc import Sequence
from pathlib import Path

from facegraft.batch.tables import Row, path_in, read_table
from facegraft.errors import InputError
from facegraft.evaluation.protocols import PROTOCOLS, Comparison, Swap, Trial
from facegraft.jobs.swap.folder import PAIR_COLUMNS
from facegraft.reports.folder import as_csv

COMPARISON_COLUMNS = ("protocol", "fold", "pair", "side", "same", "reference")

_COMPARISON_CELLS = {
    "protocol": ("|".join(PROTOCOLS), f"one of {', '.join(PROTOCOLS)}"),
    "fold": ("[0-9]{1,9}", "a number"),
    "pair": ("[0-9]{1,9}", "a number"),
    "side": ("[12]", "1 or 2"),
    "same": ("[01]", "0 or 1"),
    "reference": (".+", "the path of the pair's other photo"),
}


def pairings_csv(trials: Sequence[Trial]) -> bytes:
    rows = (
        [trial.swap.source, trial.swap.target, _output(trial), *comparison_cells(trial)]
        for trial in trials
    )
    return as_csv([*PAIR_COLUMNS, *COMPARISON_COLUMNS], rows)


def comparison_cells(trial: Trial) -> list[object]:
    """The cells under `COMPARISON_COLUMNS`."""
    if (found := trial.comparison) is None:
        return [""] * len(COMPARISON_COLUMNS)
    return [found.protocol, found.fold, found.pair, found.side, int(found.same), found.reference]


def read_pairings(path: Path) -> list[Trial]:
    """Rows of source, target and output. Either all name their place in a protocol or none."""
    columns = {**PAIR_COLUMNS, **dict.fromkeys(COMPARISON_COLUMNS, ())}
    rows = list(read_table(path, columns, required=len(PAIR_COLUMNS)))
    if not rows:
        raise InputError(f"{path}: has no rows; list a source, a target and an output on each")
    in_protocols = any(row.cells["protocol"] in PROTOCOLS for row in rows)
    return [
        Trial(_swap(path, row), _comparison(path, row) if in_protocols else None) for row in rows
    ]


def _output(trial: Trial) -> Path | str:
    if trial.swap.output or not (found := trial.comparison):
        return trial.swap.output or ""
    return f"results/{found.protocol}-{found.pair:05d}-{found.side}.png"


def _swap(path: Path, row: Row) -> Swap:
    for column in PAIR_COLUMNS:
        if not row.cells[column]:
            raise InputError(
                f"{path}, line {row.line}: has no {column}; give a source, a target and an output"
            )
    return Swap(*(path_in(path.absolute().parent, row.cells[name]) for name in PAIR_COLUMNS))


def _comparison(path: Path, row: Row) -> Comparison:
    cells = row.cells
    for column, (pattern, wanted) in _COMPARISON_CELLS.items():
        if not re.fullmatch(pattern, cells[column]):
            raise InputError(
                f"{path}, line {row.line}: its {column} is {cells[column]!r}; it must be {wanted}"
            )
    fold, pair, side, same = (int(cells[name]) for name in ("fold", "pair", "side", "same"))
    reference = path_in(path.absolute().parent, cells["reference"])
    return Comparison(cells["protocol"], fold, pair, side, bool(same), reference)
