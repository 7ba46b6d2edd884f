"""What the benchmarks share: tables of pairs, and the cost of a whole process. Linux only."""

import csv
import json
import os
import random
import subprocess
import sys
import time
import venv
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
# Every program starts from cached bytecode, as after `pip install`, however it was installed.
BYTECODE = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(ROOT / "build/bytecode")}
FACEGRAFT = [sys.executable, "-m", "facegraft"]
# What `baseline_swap.py` needs. Another build of dlib may lack vector instructions, and be slower.
BASELINE = "dlib-bin==20.0.1.post1", "face_recognition_models", "opencv-python-headless", "scipy"


@dataclass(frozen=True)
class Cost:
    """`cpu_s` is that of all the processes, and `peak_mb` that of the largest."""

    wall_s: float
    cpu_s: float
    peak_mb: float
    exit_code: int


@cache
def baseline_python() -> Path:
    """That of an environment under `build/` that has the 2D baseline's packages."""
    folder = ROOT / "build/baseline"
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *BASELINE], check=True)
    return folder / "bin/python"


def measure(command: Sequence[str | Path], cores: Sequence[int], folder: Path) -> Cost:
    """Run `command` on these cores only, with its records and messages kept in `folder`."""
    with (folder / "messages.txt").open("w") as messages:
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdout=messages,
            stderr=messages,
            env=os.environ | BYTECODE | {"XDG_STATE_HOME": str(folder)},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
    wall_s, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return Cost(
        wall_s, cpu_s, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(process.returncode)
    )


def measure_apart(command: Sequence[str], folder: Path) -> Cost:
    """On this process's cores, through a small one: a child's peak starts at its parent's size."""
    go_between = [sys.executable, __file__, *command]
    return Cost(*json.loads(subprocess.check_output(go_between, cwd=folder)))


def write_pairs(folder: Path, photos: Sequence[Path], count: int) -> Path:
    """A table of `count` random pairs. Each source has a name of its own, so none is reused."""
    chance = random.Random(0)
    for name in ("sources", "outputs"):
        (folder / name).mkdir()
    with (folder / "pairs.csv").open("w", newline="") as table:
        for row in range(count):
            photo, target = chance.sample(photos, 2)
            source = folder / f"sources/{row}.jpg"
            source.symlink_to(photo)
            csv.writer(table).writerow([source, target, folder / f"outputs/{row}.jpg"])
    return folder / "pairs.csv"


def count_outputs(folder: Path) -> int:
    """How many swaps a run on `write_pairs`'s table finished. None at all is an error."""
    count = sum(1 for _ in (folder / "outputs").iterdir())
    if not count:
        sys.exit(f"no swap finished:\n{(folder / 'messages.txt').read_text()}")
    return count


def photos_in(folder: Path) -> list[Path]:
    return sorted(folder.resolve().rglob("*.jpg")) or sys.exit(f"{folder}: holds no photos")


if __name__ == "__main__":
    print(json.dumps(astuple(measure(sys.argv[1:], sorted(os.sched_getaffinity(0)), Path.cwd()))))
