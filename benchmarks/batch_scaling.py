"""How a batch of 250 px swaps scales: two cores against one, and memory against its length.

Each figure is of whole processes, start-up included.
"""

import argparse
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.measuring import (
    FACEGRAFT,
    SHARED,
    Cost,
    count_outputs,
    measure,
    photos_in,
    write_pairs,
)


def run(photos: Sequence[Path], rows: int, core_count: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*FACEGRAFT, "swap", "--pairs", write_pairs(folder, photos, rows)]
        cost = measure(command, sorted(os.sched_getaffinity(0))[:core_count], folder)
        print(
            f"| {rows} | {count_outputs(folder)} | {core_count} "
            f"| {cost.wall_s:.1f} | {cost.cpu_s:.1f} | {cost.peak_mb:.0f} |",
            flush=True,
        )
        return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000, help="for two cores against one")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory", type=int, nargs=2, default=[1000, 10_000], metavar="ITEMS")
    options = parser.parse_args()
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("this needs two cores")
    photos = photos_in(SHARED / "data/lfw")
    print("| Items | Finished | Cores | Wall s | CPU s | Peak MB |")
    print("| --- | --- | --- | --- | --- | --- |")
    # The first run fetches models and compiles kernels, and counts for nothing.
    run(photos, 20, 1)
    speedup = median(
        run(photos, options.items, 1).wall_s / run(photos, options.items, 2).wall_s
        for _ in range(options.rounds)
    )
    # On one core a single process holds both the plan and the work, so its peak is the whole.
    short, long = (run(photos, rows, 1).peak_mb for rows in options.memory)
    print(f"\nTwo cores give {speedup:.2f} times one.")
    print(f"Memory goes from {short:.0f} MB to {long:.0f} MB.")


if __name__ == "__main__":
    main()
