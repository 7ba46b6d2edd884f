"""The runner on a Dask cluster whose machines have facegraft and see the same files."""

import io
import logging
import pickle
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import Any, cast

from facegraft.batch.outcome import WORKER_DIED, Outcome, attempt, describe_error
from facegraft.errors import FacegraftError, MissingExtraError

try:
    import distributed
except ImportError as error:
    raise MissingExtraError("a cluster", "cluster") from error

log = logging.getLogger(__name__)
dask: Any = distributed  # Most of its functions have no types.

CONNECT_WITHIN_S = 10
# Enough items wait on the scheduler to hide the round trip, and memory stays flat.
ITEMS_PER_THREAD = 8
RECOUNT_THREADS_S = 5.0
_GONE = "the scheduler went away; run the batch again to resume it"


def run_on_cluster[Item, Value](
    function: Callable[[Item], Value], numbered: Iterator[tuple[int, Item]], address: str
) -> Iterator[Outcome[Item, Value]]:
    """Dask itself gives the items of a worker that dies to the others."""
    with _connect(address) as client, _installed(client, function) as name:
        suspects = []
        for outcome in _stream(client, name, numbered):
            if outcome.error == WORKER_DIED:
                suspects.append((outcome.index, outcome.item))
            else:
                yield outcome
        # Dask also blames the items that only waited on a worker that died: try each alone.
        for suspect in suspects:
            yield from _stream(client, name, iter([suspect]))


def _stream[Item](
    client: Any, name: str, numbered: Iterator[tuple[int, Item]]
) -> Iterator[Outcome[Item, Any]]:
    pending: dict[str, tuple[int, Item]] = {}
    finished = dask.as_completed(loop=client.loop, with_results=True, raise_errors=False)
    threads, counted_at = sum(client.nthreads().values()), monotonic()
    if not threads:
        log.info("Waiting for a worker to join the cluster.")
    while True:
        if monotonic() - counted_at > RECOUNT_THREADS_S:
            threads, counted_at = sum(client.nthreads().values()), monotonic()
        room = max(threads, 1) * ITEMS_PER_THREAD - len(pending)
        for index, item in islice(numbered, max(room, 0)):
            key = f"facegraft-{uuid.uuid4().hex}"
            pending[key] = index, item
            # Inside a partial, Dask does not search the item for keys and tasks of its own.
            finished.add(client.submit(partial(_call, name, item), key=key))
        if not pending:
            return
        future, result = next(finished)
        # Not by the future's status, which turns to "lost" if its worker dies after the fetch.
        if isinstance(result, dask.CancelledError):
            raise FacegraftError(_GONE)
        if len(result) == 3:  # As `sys.exc_info()` gives it.
            died = isinstance(result[1], dask.KilledWorker)
            result = None, WORKER_DIED if died else describe_error(result[1])
        yield Outcome(*pending.pop(future.key), *result)


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        client = dask.Client(address, timeout=CONNECT_WITHIN_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FacegraftError(
            f"{address}: no Dask scheduler answers there; give an address such as tcp://HOST:8786"
        ) from error
    with client:
        try:
            yield client
        except Exception as error:
            if client.status == "running":
                raise
            raise FacegraftError(_GONE) from error


@contextmanager
def _installed[Item, Value](client: Any, function: Callable[[Item], Value]) -> Iterator[str]:
    """Give each worker, and each that joins later, one copy of `function`."""
    name = f"facegraft-{uuid.uuid4().hex}"
    content = io.BytesIO()
    _AbsolutePickler(content).dump(function)
    try:
        client.register_plugin(_Holder(content.getvalue()), name=name)
    except ImportError as error:
        raise FacegraftError(
            f"the cluster lacks {error.name}; install the same facegraft on all its machines"
        ) from error
    try:
        yield name
    finally:
        # A worker that has just joined may not have the copy yet, and the scheduler may be gone.
        with suppress(Exception):
            client.unregister_worker_plugin(name)


class _AbsolutePickler(pickle.Pickler):
    """The cluster's workers were started in other folders."""

    def reducer_override(self, value: object) -> Any:
        return (Path, (str(value.absolute()),)) if isinstance(value, Path) else NotImplemented


class _Holder(distributed.WorkerPlugin):
    def __init__(self, pickled_function: bytes) -> None:
        self.pickled_function = pickled_function

    def setup(self, worker: object) -> None:
        self.function = pickle.loads(self.pickled_function)


def _call(name: str, item: object) -> tuple[object, str | None]:
    return attempt(cast(_Holder, dask.get_worker().plugins[name]).function, item)
