import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from facegraft.batch.files import run_batch
from facegraft.batch.plan import Task
from facegraft.batch.record import read_record
from facegraft.errors import InputError, ModelError, OutputError
from facegraft.media.files import atomic_write

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Sign:
    """Copies a text and adds a signature to it."""

    mark: str = "!"
    signature: Path | None = None
    force: bool = field(default=False, compare=False)

    def __call__(self, text, output):
        content = text.read_text()
        if content == "bad":
            raise InputError(f"{text}: is bad")
        if content == "needs a model":
            raise ModelError("the model is missing")
        with atomic_write(output) as partial:
            partial.write_text(content + self.mark)
            while content == "5" and Path("hold").exists():
                Path("held").touch()
                time.sleep(0.01)
        return {"length": len(content)}


@pytest.fixture(autouse=True)
def _texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(8):
        Path(f"{number}.txt").write_text(str(number))


def sign_all(job=None, workers=1, record="record.jsonl"):
    tasks = [Task.of(f"{number}.txt", output=f"out/{number}.txt") for number in range(8)]
    summary = run_batch(job or Sign(), tasks, "out", record=record, workers=workers)
    return summary.done, summary.skipped, len(summary.failures)


def written():
    return {path.name: path.read_text() for path in Path("out").iterdir()}


@pytest.mark.parametrize("workers", [1, 2])
def test_each_outcome_is_recorded_and_only_failures_are_tried_again(workers):
    Path("2.txt").write_text("bad")
    Path("3.txt").unlink()
    assert sign_all(workers=workers) == (6, 0, 2)
    lines = map(json.loads, Path("record.jsonl").read_text().splitlines())
    entries = {Path(line["output"]).stem: line for line in lines}
    assert len(entries) == 8
    assert (entries["1"]["status"], entries["1"]["details"]) == ("done", {"length": 1})
    assert entries["2"]["error"].endswith("2.txt: is bad")
    assert entries["3"]["error"].endswith("3.txt: No such file or directory")
    Path("2.txt").write_text("good")
    assert sign_all(workers=workers) == (1, 6, 1)


def test_an_input_counts_by_its_content_and_not_by_its_date():
    sign_all()
    before = Path("1.txt").stat()
    Path("1.txt").write_text("9")
    os.utime("1.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime("2.txt", (0, 0))
    assert sign_all() == (1, 7, 0)
    assert written()["1.txt"] == "9!"


def test_an_output_that_is_gone_or_changed_is_made_again():
    sign_all()
    Path("out/1.txt").unlink()
    Path("out/2.txt").write_text("2?")
    assert sign_all() == (2, 6, 0)


def test_settings_count_with_the_content_of_their_files():
    signature = Path("signature")
    signature.write_text("Ann")
    sign_all(Sign("?", signature))
    assert sign_all(Sign("?", signature, force=True)) == (0, 8, 0)
    signature.write_text("Bob")
    assert sign_all(Sign("?", signature)) == (8, 0, 0)
    assert sign_all(Sign(".", signature)) == (8, 0, 0)


def test_a_record_that_was_cut_short_loses_only_its_last_item():
    sign_all()
    record = Path("record.jsonl")
    record.write_bytes(record.read_bytes()[:-30])
    assert sign_all() == (1, 7, 0)
    assert len(list(read_record(record))) == 8


def test_another_file_is_never_taken_for_the_record():
    with pytest.raises(OutputError, match="not a record"):
        sign_all(record="1.txt")
    assert Path("1.txt").read_text() == "1"
    assert not Path("out").exists()


def test_by_default_only_outputs_are_left_beside_the_inputs():
    before = set(Path().rglob("*"))
    sign_all(record=None)
    assert {path.parent for path in set(Path().rglob("*")) - before - {Path("out")}} == {
        Path("out")
    }
    assert len(written()) == 8
    assert sign_all(record=None) == (0, 8, 0)


def test_a_missing_model_stops_the_batch():
    Path("1.txt").write_text("needs a model")
    with pytest.raises(ModelError):
        sign_all()
    assert list(written()) == ["0.txt"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_a_run_that_is_stopped_in_a_write_resumes(workers, signal_name):
    Path("hold").touch()
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"from {__name__} import sign_all; sign_all(workers={workers})"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        while not Path("held").exists() and process.poll() is None:
            time.sleep(0.01)
        # A terminal interrupts the whole group. A kill hits the parent, and its workers follow.
        send = os.killpg if signal_name == "SIGINT" else os.kill
        send(process.pid, getattr(signal, signal_name))
        process.communicate(timeout=60)
    assert "5.txt" not in written()
    if signal_name == "SIGINT":
        assert not [name for name in written() if name.startswith(".")]
    Path("hold").unlink()
    done, skipped, _ = sign_all()
    assert done + skipped == 8
    assert skipped >= 3
    assert written().items() >= {f"{number}.txt": f"{number}!" for number in range(8)}.items()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows keeps no pipes among files")
def test_a_named_pipe_fails_alone():
    Path("3.txt").unlink()
    os.mkfifo("3.txt")
    assert sign_all() == (7, 0, 1)
    assert "is a pipe" in next(e.error for e in read_record(Path("record.jsonl")) if e.error)
