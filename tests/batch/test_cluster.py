"""A real scheduler and real workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from facegraft.batch import cluster
from facegraft.batch.files import run_batch
from facegraft.batch.plan import Task
from facegraft.batch.runner import run
from facegraft.errors import FacegraftError

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass(frozen=True)
class Append:
    ending: Path

    def __call__(self, text, output):
        time.sleep(0.02)
        output.write_text(text.read_text() + self.ending.read_text())
        return os.getpid()


@pytest.fixture
def dask(tmp_path_factory):
    """The scheduler's address, its process, and its two workers' processes by their ids."""
    home = tmp_path_factory.mktemp("cluster")
    contact = ["--scheduler-file", home / "scheduler.json"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, *contact]
            environment = os.environ | {"PYTHONPATH": str(ROOT)}
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=environment))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", home]
        workers = [start(*worker) for _ in range(2)]
        with cluster.dask.Client(scheduler_file=contact[1], timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        address = json.loads(contact[1].read_text())["address"]
        yield address, scheduler, {worker.pid: worker for worker in workers}


def test_a_killed_worker_loses_nothing_and_a_killed_scheduler_is_reported(
    dask, tmp_path, monkeypatch
):
    address, scheduler, workers = dask
    monkeypatch.chdir(tmp_path)
    Path("ending").write_text("!")
    for number in range(1, 60):
        Path(f"{number}.in").write_text(str(number))
    tasks = [Task.of(f"{number}.in", output=f"{number}.out") for number in range(60)]
    seen = set()

    def kill_one_once_both_have_worked(entries, total):
        for entry in entries:
            if entry.status == "done" and entry.details not in seen:
                seen.add(entry.details)
                if len(seen) == 2:
                    workers[entry.details].kill()
            yield entry

    job = Append(Path("ending"))
    options = {"record": "record", "scheduler": address}
    summary = run_batch(job, tasks, ".", progress=kill_one_once_both_have_worked, **options)
    assert sorted(worker.poll() is None for worker in workers.values()) == [False, True]
    assert (summary.done, [Path(entry.output).name for entry in summary.failures]) == (
        59,
        ["0.out"],
    )
    assert all(Path(f"{number}.out").read_text() == f"{number}!" for number in range(1, 60))
    assert run_batch(job, tasks, ".", **options).skipped == 59

    outcomes = run(time.sleep, [0.02] * 1000, scheduler=address)
    next(outcomes)
    scheduler.kill()
    with pytest.raises(FacegraftError, match="scheduler went away"):
        list(outcomes)


def test_results_in_hand_outlive_their_workers(dask):
    """Dask marks a result as lost with its worker, even after it has been fetched."""
    address, _, workers = dask
    outcomes = run(abs, range(0, -12, -1), scheduler=address)
    values = [next(outcomes).value]
    time.sleep(1)
    for worker in workers.values():
        worker.kill()
    time.sleep(1)
    values += (outcome.value for outcome in outcomes)
    assert sorted(values) == list(range(12))


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_WITHIN_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(FacegraftError, match=f"{address}: no Dask scheduler"):
            list(run(abs, [1], scheduler=address))
