"""The one runner behind every folder command and evaluation: items in, outcomes out."""

from collections.abc import Callable, Generator, Iterable
from itertools import chain, islice

from facegraft.batch.cores import allowed_cores
from facegraft.batch.outcome import Outcome, attempt
from facegraft.errors import InputError

__all__ = ["Outcome", "run"]


def run[Item, Value](
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[Outcome[Item, Value]]:
    """Call `function` on each item, and yield the outcomes in the order in which they finish.

    Items are drawn as they are needed, and one that fails never stops the others. `workers` is
    the number of processes, by default one for each allowed core; one worker or one item runs in
    this process. `scheduler` is the address of a Dask cluster to use instead.

    `function`, the items and the values must pickle. Each worker gets one copy of `function` for
    all its items, so a callable object can keep what it has loaded.
    """
    if workers is not None and workers < 1:
        raise InputError(f"a batch cannot run on {workers} workers: ask for 1 or more")
    numbered = enumerate(items)
    if scheduler is not None:
        from facegraft.batch.cluster import run_on_cluster

        yield from run_on_cluster(function, numbered, scheduler)
        return
    first = list(islice(numbered, workers or allowed_cores()))
    if len(first) > 1:
        from facegraft.batch.pool import run_in_processes

        yield from run_in_processes(function, chain(first, numbered), len(first))
        return
    for index, item in chain(first, numbered):
        yield Outcome(index, item, *attempt(function, item))
