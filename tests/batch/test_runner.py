import logging
import os
import subprocess
import sys
from itertools import count, islice
from pathlib import Path

import pytest

from facegraft.batch.outcome import WORKER_DIED
from facegraft.batch.runner import run
from facegraft.errors import InputError


def invert(number):
    if number < 0:
        raise InputError(f"{number}: is negative")
    return 1 / number


def process_id(_):
    return os.getpid()


def count_inner_processes(items):
    return len({os.getpid(), *(o.value for o in run(process_id, range(items)))})


def die_on_three(number):
    if number == 3:
        os._exit(1)
    return number


def die_once(marker):
    if not Path(marker).exists():
        Path(marker).touch()
        os._exit(1)
    return "lived"


def warn(text):
    logging.getLogger("facegraft.test").warning("about %s", text)


def unpicklable_if_odd(number):
    return (lambda: None) if number % 2 else number


class Counter:
    calls = 0

    def __call__(self, _):
        self.calls += 1
        return os.getpid(), self.calls


def in_order(outcomes):
    return sorted(outcomes, key=lambda outcome: outcome.index)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failing_item_is_named_and_the_others_finish(workers):
    outcomes = in_order(run(invert, [1, 0, -1, 4], workers=workers))
    assert [(o.item, o.value, o.error) for o in outcomes] == [
        (1, 1.0, None),
        (0, None, "ZeroDivisionError: division by zero"),
        (-1, None, "-1: is negative"),
        (4, 0.25, None),
    ]


@pytest.mark.parametrize(("workers", "items"), [(1, 5), (4, 1)])
def test_one_worker_or_one_item_starts_no_process(workers, items):
    assert {o.value for o in run(process_id, range(items), workers=workers)} == {os.getpid()}


def test_each_worker_keeps_one_copy_of_the_function():
    values = [o.value for o in run(Counter(), range(40), workers=2)]
    assert len({pid for pid, _ in values} - {os.getpid()}) == 2
    assert len(set(values)) == 40


@pytest.mark.parametrize("workers", [1, 2])
def test_items_are_drawn_only_as_needed(workers):
    items = count(1)
    outcomes = run(invert, items, workers=workers)
    assert len(list(islice(outcomes, 20))) == 20
    outcomes.close()
    assert next(items) < 26


def test_an_item_that_kills_its_worker_fails_alone():
    outcomes = in_order(run(die_on_three, range(8), workers=2))
    assert [o.value for o in outcomes] == [0, 1, 2, None, 4, 5, 6, 7]
    assert outcomes[3].error == WORKER_DIED


def test_a_worker_that_dies_by_chance_loses_nothing(tmp_path):
    markers = [tmp_path / "a", tmp_path / "b"]
    assert [o.value for o in run(die_once, markers, workers=2)] == ["lived", "lived"]


def test_a_value_that_cannot_be_sent_back_fails_alone():
    outcomes = in_order(run(unpicklable_if_odd, range(3), workers=2))
    assert [o.error is None for o in outcomes] == [True, False, True]


def test_workers_have_one_thread_and_the_caller_keeps_its_environment(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    assert {o.value for o in run(os.getenv, ["OPENBLAS_NUM_THREADS"] * 2, workers=2)} == {"1"}
    assert "OPENBLAS_NUM_THREADS" not in os.environ


def test_a_batch_inside_a_worker_stays_in_that_worker():
    assert [o.value for o in run(count_inner_processes, [3, 3], workers=2)] == [1, 1]


def test_messages_of_workers_reach_the_caller(caplog):
    list(run(warn, "ab", workers=2))
    assert sorted(caplog.messages) == ["about a", "about b"]


def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("from facegraft.batch.runner import run\nlist(run(abs, [1, 2], workers=2))\n")
    result = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert "worker processes cannot start" in result.stderr.splitlines()[-1]
