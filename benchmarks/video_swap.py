"""The speed and the quality of a swap into a video.

Speed is that of the whole process on two cores. Quality is read from the decoded files, in the box
of the input's main face, which is found anew in each frame.
"""

import argparse
import math
import os
import tempfile
from collections import deque
from pathlib import Path
from statistics import fmean, median

import cv2
import numpy as np

from benchmarks.measuring import FACEGRAFT, SHARED, measure
from facegraft.jobs.matching import person_in
from facegraft.media.video.frame import planes_of
from facegraft.media.video.reading import open_video
from facegraft.perception.faces import find_main_face
from facegraft.perception.landmarker import refine_landmarks

DETAIL_SIGMA_PX = 1.0
INNER_SHARE = 0.8
AWAY_WIDTHS = 0.5


def quality(source: Path, target: Path, result: Path, recognizer: Path) -> dict[str, float]:
    donor = person_in(source, recognizer=recognizer)
    recent, rows, face = deque(maxlen=3), [], None
    for old, new in zip(open_video(target).frames(), open_video(result).frames(), strict=True):
        face = (face and refine_landmarks(old.pixels, face)) or find_main_face(old.pixels) or face
        lumas = np.array([planes_of(each.image)[0] for each in (old, new)], np.float32)
        recent.append(lumas)
        box, inner = _box(face, 0), _box(face, (INNER_SHARE - 1) / 2)
        flicker = np.zeros(2)
        if len(recent) == 3:
            first, second, third = (each[:, *box] for each in recent)
            flicker = np.abs(first - 2 * second + third).mean(axis=(1, 2))
        fine = [
            np.abs(part - cv2.GaussianBlur(part, (0, 0), DETAIL_SIGMA_PX)).mean()
            for part in lumas[:, *inner]
        ]
        is_away = np.ones(lumas.shape[1:], bool)
        is_away[_box(face, AWAY_WIDTHS)] = False
        errors = (lumas[1] - lumas[0])[is_away]
        seen = donor.recognizer.embed(new.pixels, refine_landmarks(new.pixels, face) or face)
        cosines = seen @ donor.embedding, seen @ donor.recognizer.embed(old.pixels, face)
        rows.append([*flicker, *fine, np.square(errors).mean(), errors.mean(), *cosines])
    flicker_in, flicker_out, fine_in, fine_out, squares, shifts, to_source, to_old = np.array(
        rows
    ).T
    return {
        "Flicker, as a multiple of the input's": flicker_out.sum() / flicker_in.sum(),
        "Fine detail, as a share of the input's": fine_out.sum() / fine_in.sum(),
        "Share of frames nearer to the source": fmean(to_source > to_old),
        "Mean cosine to the source": fmean(to_source),
        "Mean cosine to the original": fmean(to_old),
        "Luma PSNR away from the face, dB": 10 * math.log10(255**2 / fmean(squares)),
        "Luma shift away from the face, levels": fmean(shifts),
    }


def _box(face, margin_widths: float) -> tuple[slice, slice]:
    left, top, right, bottom = face.bounds_px
    margin_px = margin_widths * (right - left)
    return (
        slice(max(round(top - margin_px), 0), round(bottom + margin_px)),
        slice(max(round(left - margin_px), 0), round(right + margin_px)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=SHARED / "data/london/full_size/001.jpg")
    parser.add_argument("--target", type=Path, default=SHARED / "data/videos/portrait-720p.mp4")
    parser.add_argument("--recognizer", type=Path, default=SHARED / "judge/mobilefacenet.onnx")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    source, target = options.source.absolute(), options.target.absolute()
    frame_count = sum(1 for _ in open_video(target).frames())
    with tempfile.TemporaryDirectory() as name:
        result = Path(name, "result.mp4")
        command = [*FACEGRAFT, "swap", source, target, "-o", result]
        cores = sorted(os.sched_getaffinity(0))[:2]
        # The first run fetches models and compiles kernels, and counts for nothing.
        _, *costs = (measure(command, cores, Path(name)) for _ in range(options.rounds + 1))
        figures = {
            f"Frames a second on {len(cores)} cores": median(frame_count / c.wall_s for c in costs),
            "CPU ms a frame": median(1000 * cost.cpu_s / frame_count for cost in costs),
            "Peak MB": max(cost.peak_mb for cost in costs),
        } | quality(source, target, result, options.recognizer)
    print(f"| {target.name}, {frame_count} frames | |\n| --- | --- |")
    for label, value in figures.items():
        print(f"| {label} | {value:.2f} |")


if __name__ == "__main__":
    main()
