"""The faces that `facegraft anonymize` and deface leave in photos of crowds, and their times.

    python -m benchmarks.crowds --deface PYTHON

Both run as commands on one core, and are judged from the pixels of their files alone. They are
timed on the JPEGs, and judged on PNG copies, where encoding changes no pixel.
"""

import argparse
import csv
import os
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import FACEGRAFT, SHARED, measure, photos_in

CROWDS = SHARED / "data/crowds"
LARGE_PX, SMALL_PX = 24, 10
MIN_CHANGE, MIN_CHANGED_SHARE = 3, 0.9
# Its runtime starts a thread for each core of the machine, and on one core those only waste time.
DEFACE = """
import functools, onnxruntime
from deface.deface import main
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
onnxruntime.InferenceSession = functools.partial(onnxruntime.InferenceSession, sess_options=options)
main()
"""
OURS = {
    "facegraft": [],
    "solid": ["--style", "solid"],
    "bundled": ["--search", "bundled"],
}


def boxes_by_photo() -> dict[str, np.ndarray]:
    """Rows of left, top, width, height and whether the box is invalid."""
    rows = defaultdict(list)
    with (CROWDS / "boxes.csv").open(newline="") as table:
        for name, *numbers in list(csv.reader(table))[1:]:
            rows[Path(name).stem].append([int(each) for each in numbers])
    return {name: np.array(boxes) for name, boxes in rows.items()}


def tally(change: np.ndarray, boxes: np.ndarray) -> Counter:
    """`change` is each pixel's mean difference between a photo and its result."""
    counts, is_away = Counter(), np.ones(change.shape, bool)
    for left, top, width, height, invalid in boxes.tolist():
        rows = slice(max(top - height, 0), top + 2 * height)
        is_away[rows, max(left - width, 0) : left + 2 * width] = False
        rows = slice(top + height // 4, top + height - height // 4)
        middle = change[rows, left + width // 4 : left + width - width // 4]
        if not invalid and width >= SMALL_PX and middle.size:
            size, is_left = "large" if width >= LARGE_PX else "small", middle.mean() < MIN_CHANGE
            counts[size] += 1
            counts[size, "left"] += is_left
            counts[size, "partly"] += is_left or (middle > 0).mean() < MIN_CHANGED_SHARE
    counts.update(away=int(is_away.sum()), stray=int((change[is_away] > 0).sum()))
    return counts


def row_of(counts: Counter) -> str:
    shares = [
        f"{counts[size, how] / counts[size]:.1%}"
        for how in ("left", "partly")
        for size in ("large", "small")
    ]
    return " | ".join([*shares, f"{counts['stray'] / counts['away']:.2%}"])


def run(tool: str, deface: Path | None, files: list[Path], folder: Path) -> tuple[list, float]:
    """The results, in the order of `files`, and the CPU time."""
    (inputs := folder / "in").mkdir(parents=True)
    for file in files:
        shutil.copy(file, inputs)
    if tool in OURS:
        command = [*FACEGRAFT, "anonymize", inputs, "-o", folder / "out", *OURS[tool]]
        results = [folder / "out" / file.name for file in files]
    else:
        command = [deface, "-c", DEFACE, inputs]
        results = [inputs / f"{file.stem}_anonymized{file.suffix}" for file in files]
    cost = measure(command, [min(os.sched_getaffinity(0))], folder)
    if cost.exit_code:
        sys.exit(f"{tool} failed:\n{(folder / 'messages.txt').read_text()}")
    return results, cost.cpu_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deface", type=Path, help="the Python of an environment that has it")
    parser.add_argument("--only", action="append", choices=OURS, help="of facegraft's settings")
    parser.add_argument("--video", type=Path, help="only time them, on this file")
    options = parser.parse_args()
    tools = [*["deface"] * bool(options.deface), *(options.only or OURS)]
    if options.video:
        for tool in tools:
            with tempfile.TemporaryDirectory() as scratch:
                _, cpu_s = run(tool, options.deface, [options.video], Path(scratch))
            print(f"| {tool} | {cpu_s:.1f} s |", flush=True)
        return
    photos, boxes = photos_in(CROWDS), boxes_by_photo()
    print("| Tool | Photos | Left: large | small | Not wholly: large | small | Stray | Time |")
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, f"{photo.stem}.png") for photo in photos]
        for photo, copy in zip(photos, copies, strict=True):
            cv2.imwrite(copy, cv2.imread(photo))
        for at, tool in enumerate(tools):
            _, cpu_s = run(tool, options.deface, photos, Path(scratch, f"timed-{at}"))
            results, _ = run(tool, options.deface, copies, Path(scratch, f"judged-{at}"))
            counts = [
                tally(cv2.absdiff(cv2.imread(old), cv2.imread(new)).mean(axis=2), boxes[old.stem])
                for old, new in zip(copies, results, strict=True)
            ]
            # The search's thresholds were chosen on the first of these halves.
            for name, part in ("tuned", counts[::2]), ("held out", counts[1::2]), ("all", counts):
                time = f"{cpu_s:.1f} s" if name == "all" else ""
                print(f"| {tool} | {name} | {row_of(sum(part, Counter()))} | {time} |", flush=True)


if __name__ == "__main__":
    main()
