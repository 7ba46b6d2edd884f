"""Worker processes that hold one item each, so that a death can be laid at one item's door.

A death breaks the whole of a `ProcessPoolExecutor`, and its workers outlive a parent that is
killed. These end with it.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from typing import cast

from facegraft.batch.outcome import WORKER_DIED, Outcome, attempt, describe_error
from facegraft.batch.startup import BLAS_THREAD_LIMITS, log_to, take_over_process
from facegraft.errors import FacegraftError

# A worker killed from outside loses nothing, and an item that kills its worker is given up.
TRIES = 2
STOP_WITHIN_S = 5.0
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", *BLAS_THREAD_LIMITS)
READY = "ready"


def run_in_processes[Item, Value](
    function: Callable[[Item], Value], numbered: Iterator[tuple[int, Item]], count: int
) -> Iterator[Outcome[Item, Value]]:
    """Run on `count` processes. `numbered` holds at least as many items."""
    workers: list[Worker[Item, Value]] = []
    try:
        workers.extend(Worker(function) for _ in range(count))
        for worker in workers:
            worker.take(next(numbered))
        upcoming = next(numbered, None)
        while busy := {worker.pipe: worker for worker in workers if worker.job}:
            for pipe in wait(list(busy)):
                worker = busy[cast(Connection, pipe)]
                if outcome := worker.receive():
                    # The worker goes on while the caller looks at its outcome.
                    worker.take(upcoming)
                    yield outcome
                    upcoming = next(numbered, None)
    finally:
        for worker in workers:
            worker.stop()
        for worker in workers:
            worker.join()


class Worker[Item, Value]:
    """The parent's side of one process, which is replaced if it dies."""

    def __init__(self, function: Callable[[Item], Value]) -> None:
        self.function = function
        self.job: tuple[int, Item] | None = None
        self.deaths = 0
        self._start()

    def take(self, job: tuple[int, Item] | None) -> None:
        self.job, self.deaths = job, 0
        self._send()

    def receive(self) -> Outcome[Item, Value] | None:
        """Read one message, which may be the outcome of the job in hand."""
        assert self.job is not None
        try:
            message = self.pipe.recv()
        except EOFError, OSError:
            return self._replace(self.job)
        if isinstance(message, logging.LogRecord):
            logging.getLogger(message.name).handle(message)
        elif message == READY:
            self.ready = True
            self._send()
        else:
            return Outcome(*self.job, *message)
        return None

    def stop(self) -> None:
        if self.job:
            self.process.terminate()
        self.pipe.close()

    def join(self) -> None:
        self.process.join(STOP_WITHIN_S)
        self.process.kill()

    def _start(self) -> None:
        # Forking is not safe once the networks' runtimes have started threads.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        level = logging.getLogger("facegraft").getEffectiveLevel()
        self.process = context.Process(
            target=_serve, args=(self.function, far_end, level), daemon=True
        )
        self.ready = False
        with far_end, _inherited_by_workers():
            self.process.start()

    def _send(self) -> None:
        if self.ready and self.job:
            # A dead worker is noticed when its pipe is read.
            with suppress(OSError):
                self.pipe.send(self.job[1])

    def _replace(self, job: tuple[int, Item]) -> Outcome[Item, Value] | None:
        self.pipe.close()
        self.join()
        self.deaths += 1
        if self.deaths == TRIES and not self.ready:
            raise FacegraftError(
                "worker processes cannot start: in a script, run the batch under "
                '`if __name__ == "__main__":`, or ask for one worker'
            )
        self._start()
        return Outcome(*job, error=WORKER_DIED) if self.deaths == TRIES else None


@contextmanager
def _inherited_by_workers() -> Iterator[None]:
    """One thread a worker. Libraries read these as they load, before any code of ours runs."""
    unset = [name for name in THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]


class _PipeHandler(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        cast(Connection, self.queue).send(record)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)


def _serve[Item, Value](
    function: Callable[[Item], Value], pipe: Connection, log_level: int
) -> None:
    # Ctrl-C reaches every process of the terminal, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    take_over_process()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    log_to(_PipeHandler(pipe), log_level)  # type: ignore[arg-type]
    with suppress(EOFError, OSError):
        pipe.send(READY)
        while True:
            result = attempt(function, pipe.recv())
            try:
                pipe.send(result)
            except Exception as error:
                pipe.send((None, describe_error(error)))
    gc.freeze()
