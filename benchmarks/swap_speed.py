"""Time facegraft beside the classic 2D swap, on one core, in alternating runs on the same pairs.

A swap's time is that of a run of many rows, less that of a run of one, over the further swaps that
finished. It includes reading both photos and writing the result.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.measuring import (
    FACEGRAFT,
    SHARED,
    Cost,
    baseline_python,
    count_outputs,
    measure,
    photos_in,
    write_pairs,
)

PROGRAMS = ("facegraft", "baseline")


def run(
    program: str, photos: Sequence[Path], rows: int, *, alone: bool = False
) -> tuple[Cost, int]:
    """The cost of one process, and the swaps that it finished. `alone` is a swap with no table."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table = write_pairs(folder, photos, rows)
        if program == "baseline":
            command = [baseline_python(), SHARED / "tools/baseline_swap.py", table]
        elif alone:
            source, target, output = table.read_text().strip().split(",")
            command = [*FACEGRAFT, "swap", source, target, "-o", output]
        else:
            command = [*FACEGRAFT, "swap", "--pairs", table]
        return measure(command, [max(os.sched_getaffinity(0))], folder), count_outputs(folder)


def report(title: str, samples_ms: dict[str, list[tuple[float, float]]], note: str = "") -> None:
    for clock, column in (("wall", 0), ("CPU", 1)):
        times = [[sample[column] for sample in samples_ms[program]] for program in PROGRAMS]
        cells = [f"{median(ms):.1f} ({min(ms):.1f} to {max(ms):.1f})" for ms in times]
        ratio = median(times[1]) / median(times[0])
        print(f"| {title} | {clock} | {' | '.join(cells)} | {ratio:.2f} | {note} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--small", type=int, default=300, help="swaps a round at 250 px")
    parser.add_argument("--large", type=int, default=40, help="swaps a round at 1,350 px")
    options = parser.parse_args()
    sizes = {
        "250 px": (photos_in(SHARED / "data/lfw"), options.small),
        "1,350 px": (photos_in(SHARED / "data/london/full_size"), options.large),
    }
    print("| Median ms (range) | Clock | facegraft | baseline | Times as fast | Finished |")
    print("| --- | --- | --- | --- | --- | --- |")
    for size, (photos, rows) in sizes.items():
        for program in PROGRAMS:
            # Untimed: it fetches models, compiles kernels and fills the file cache.
            run(program, photos, rows + 1)
        per_swap, whole, finished = defaultdict(list), defaultdict(list), {}
        for turn in range(options.rounds):
            for program in PROGRAMS if turn % 2 else reversed(PROGRAMS):
                one, _ = run(program, photos, 1)
                many, finished[program] = run(program, photos, rows + 1)
                ms = 1000 / (finished[program] - 1)
                per_swap[program].append(
                    (ms * (many.wall_s - one.wall_s), ms * (many.cpu_s - one.cpu_s))
                )
                alone, _ = run(program, photos, 1, alone=True)
                whole[program].append((1000 * alone.wall_s, 1000 * alone.cpu_s))
        counts = " and ".join(str(finished[program]) for program in PROGRAMS)
        report(f"A swap at {size}", per_swap, f"{counts} of {rows + 1}")
        report(f"A whole process at {size}", whole)


if __name__ == "__main__":
    main()
