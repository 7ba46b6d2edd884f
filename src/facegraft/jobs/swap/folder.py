"""Batches of swaps: from a table of pairs, or from files and folders."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from facegraft.batch.files import BatchOptions, Summary, run_batch
from facegraft.batch.plan import Task, check_folder, mirror, names_in
from facegraft.batch.tables import MAX_ROWS, path_in, read_table
from facegraft.errors import InputError
from facegraft.jobs.swap.files import SwapJob, SwapSettings
from facegraft.media.files import FACE_SUFFIX, PICTURE_SUFFIXES, PathLike, output_suffix_for

PAIR_COLUMNS = {
    "source": ["src"],
    "target": ["tgt", "dst"],
    "output": ["out", "result"],
}


def swap_pairs(
    table: PathLike,
    folder: PathLike | None = None,
    *,
    settings: SwapSettings | None = None,
    **options: Unpack[BatchOptions],
) -> Summary:
    """Swap each row of a CSV of source, target and output, whose paths are relative to it.

    With `folder`, outputs are relative to that instead, and rows need not name them.
    """
    if folder is not None:
        check_folder(folder)
    return run_swaps(read_pairs(table, folder), folder or table, settings, **options)


def swap_many(
    source: PathLike | None,
    targets: PathLike | Sequence[PathLike],
    folder: PathLike,
    *,
    settings: SwapSettings | None = None,
    **options: Unpack[BatchOptions],
) -> Summary:
    """Put `source` onto each file and folder of `targets`, under the same names in `folder`.

    If `source` is a folder, each of its photos gets a folder of results, named after it.
    """
    tasks = mirror(targets, folder)
    if source is not None and Path(source).is_dir():
        tasks = _from_each(Path(source), tasks, Path(folder))
    elif source is not None:
        if not Path(source).exists():
            raise InputError(f"{source}: no such file; check the path")
        tasks = [Task.of(source, *task.inputs, output=task.output) for task in tasks]
    return run_swaps(tasks, folder, settings, **options)


def run_swaps(
    tasks: Iterable[Task],
    place: PathLike,
    settings: SwapSettings | None,
    **options: Unpack[BatchOptions],
) -> Summary:
    """Each source's swaps run together, so a worker needs to keep only one source at a time."""
    settings = settings or SwapSettings()
    by_source: dict[tuple[str, ...], list[Task]] = {}
    for task in tasks:
        by_source.setdefault(task.inputs[:-1], []).append(task)
    ordered = [task for group in by_source.values() for task in group]
    settings.check_source(given=any(by_source))
    return run_batch(SwapJob(settings), ordered, place, **options)


def read_pairs(table: PathLike, folder: PathLike | None = None) -> list[Task]:
    """A task for each row. A row that lacks a cell gets a task with a fault."""
    tasks = list(_read_rows(Path(table), folder))
    if not tasks:
        raise InputError(f"{table}: has no rows; write one for each swap: source,target,output")
    if folder is None and not any(task.output for task in tasks):
        raise InputError(f"{table}: names no outputs; add a third column, or give -o DIR")
    return tasks if folder is None else _with_outputs(tasks, Path(folder))


def _read_rows(table: Path, folder: PathLike | None) -> Iterator[Task]:
    needed = list(PAIR_COLUMNS) if folder is None else ["source", "target"]
    for row in read_table(table, PAIR_COLUMNS, required=2):
        source, target, output = (row.cells[name] for name in PAIR_COLUMNS)
        task = Task.of(
            *(path_in(table.parent, cell) for cell in (source, target) if cell),
            output=output and path_in(folder or table.parent, output),
            origin=f"{table.name} line {row.line}",
        )
        if missing := " and no ".join(name for name in needed if not row.cells[name]):
            cells = ",".join(row.cells.values())
            task = replace(task, fault=f"{cells!r} has no {missing}; fill it in")
        yield task


def _with_outputs(tasks: list[Task], folder: Path) -> list[Task]:
    """Name the outputs SOURCE_on_TARGET, with the inputs' folders too where that is not enough."""

    def name(inputs: tuple[str, ...], *, long: bool = False) -> str:
        source, target = (
            f"{path.parent.name}-{path.stem}".lstrip(".-") if long else path.stem
            for path in map(Path, inputs)
        )
        return f"{source}_on_{target}{output_suffix_for(inputs[1])}"

    uses = Counter(map(name, {task.inputs for task in tasks if not (task.output or task.fault)}))
    return [
        task
        if task.output or task.fault
        else replace(task, output=str(folder / name(task.inputs, long=uses[name(task.inputs)] > 1)))
        for task in tasks
    ]


def _from_each(sources: Path, tasks: list[Task], folder: Path) -> list[Task]:
    names = names_in(sources, apart_from=folder, suffixes=PICTURE_SUFFIXES | {FACE_SUFFIX})
    if len(names) * len(tasks) > MAX_ROWS:
        raise InputError(
            f"{sources}: {len(names):,} sources onto {len(tasks):,} targets is more than "
            f"{MAX_ROWS:,} swaps; choose with --pairs, or at random with `facegraft augment`"
        )
    return [
        Task.of(
            sources / name,
            *task.inputs,
            output=folder / name.with_suffix("") / Path(task.output).relative_to(folder),
        )
        for name in names
        for task in tasks
    ]
