"""How well `facegraft anonymize` hides people: on LFW.

The files are judged from their pixels alone.
"""

import argparse
import math
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from benchmarks.measuring import SHARED, photos_in
from facegraft import AnonymizeSettings, anonymize_files, load_picture
from facegraft.arrays import Floats
from facegraft.batch.runner import run
from facegraft.evaluation.appearance import expression_error, pose_error_deg
from facegraft.fitting.texture import measure_gaze
from facegraft.jobs.anonymize.outcome import Style
from facegraft.model.landmarks import Landmarks
from facegraft.perception.faces import find_faces, find_main_face
from facegraft.perception.recognition import Recognizer, load_recognizer
from facegraft.reports.contact_sheet import contact_sheet

FALSE_ACCEPT_RATE = 0.001


@dataclass(frozen=True)
class Judged:
    before: Floats
    after: Floats
    is_detected: bool
    errors: tuple[float, float, float]
    """Of pose, expression and gaze."""


def central(pixels: np.ndarray) -> Landmarks | None:
    middle = pixels.shape[1] / 2, pixels.shape[0] / 2

    def is_central(face: Landmarks | None) -> bool:
        return face is not None and math.dist(face.centre_px, middle) < face.width_px / 2

    main = find_main_face(pixels)
    return main if is_central(main) else next(filter(is_central, find_faces(pixels)), None)


def judge(recognizer: Recognizer, files: tuple[Path, Path]) -> Judged | None:
    """A result in which no face is found is still shown to the recogniser, aligned as before."""
    before, after = (load_picture(file).pixels for file in files)
    old, new = central(before), central(after)
    if old is None:
        return None
    errors = (math.nan,) * 3
    if new:
        gaze = float(np.abs(measure_gaze(old) - measure_gaze(new)).mean())
        errors = pose_error_deg(old, new), expression_error(old, new), gaze
    embeddings = recognizer.embed(before, old), recognizer.embed(after, new or old)
    return Judged(*embeddings, new is not None, errors)


def subject(photo: Path) -> str:
    return photo.stem.rpartition("_")[0]


def measure_lfw(photos: list[Path], folder: Path, options: argparse.Namespace) -> None:
    (folder / "in").mkdir()
    for photo in photos:
        (folder / "in" / photo.name).symlink_to(photo)
    key = folder / "key.csv" if options.key else None
    if key:
        key.write_text("file,person\n" + "".join(f"{p.name},{subject(p)}\n" for p in photos))
    summary = anonymize_files(
        folder / "in",
        folder / "out",
        settings=AnonymizeSettings(style=options.style),
        key=key,
        record=folder / "record",
        workers=options.workers,
    )
    pairs = [(photo, folder / "out" / photo.name) for photo in photos]
    outcomes = run(
        partial(judge, load_recognizer(options.recognizer)), pairs, workers=options.workers
    )
    judged = {photos[each.index]: each.value for each in outcomes if each.value}
    if options.sheet:
        shown = [file for pair in pairs[:: max(len(pairs) // 24, 1)][:24] for file in pair]
        contact_sheet(shown, columns=8).save(options.sheet)

    before = np.array([each.before for each in judged.values()])
    after = np.array([each.after for each in judged.values()])
    _, people = np.unique([subject(photo) for photo in judged], return_inverse=True)
    same = people[:, None] == people
    other_photo = same & ~np.eye(len(same), dtype=bool)

    def accepted(scores: Floats, threshold_from: Floats, pairs: np.ndarray) -> str:
        threshold = np.quantile(threshold_from[~same], 1 - FALSE_ACCEPT_RATE)
        return f"{(scores[pairs] > threshold).mean():.2%} of {pairs.sum():,} (at {threshold:.3f})"

    plain, across, among = before @ before.T, after @ before.T, after @ after.T
    statuses = Counter(face.status for file in summary.files for face in file.faces)
    figures = {
        "Photos; failed; judged": f"{len(photos)}; {len(summary.failures)}; {len(judged)}",
        "Faces": ", ".join(f"{count} {status}" for status, count in statuses.items()),
        "Originals matched to another photo": accepted(plain, plain, other_photo),
        "Results matched to another photo": accepted(across, plain, other_photo),
        "Results matched to their own original": accepted(across, plain, same & ~other_photo),
        "The same two, with a threshold set on results": accepted(across, across, other_photo)
        + "; "
        + accepted(across, across, same & ~other_photo),
        "Results matched to another result": accepted(among, among, other_photo),
        "Still detected": f"{np.mean([each.is_detected for each in judged.values()]):.2%}",
    }
    if errors := [each.errors for each in judged.values() if each.is_detected]:
        pose, expression, gaze = np.mean(errors, axis=0)
        figures["Change of pose; expression; gaze"] = (
            f"{pose:.1f} deg; {expression:.2f}; {gaze:.3f} eyes"
        )
    for name, value in figures.items():
        print(f"| {name} | {value} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=SHARED / "data/lfw/images")
    parser.add_argument("--recognizer", type=Path, default=SHARED / "judge/mobilefacenet.onnx")
    parser.add_argument("--count", type=int, help="only the first so many photos")
    parser.add_argument("--style", choices=get_args(Style), default="replace")
    parser.add_argument("--key", action="store_true", help="give each subject one new face")
    parser.add_argument("--sheet", type=Path, help="write a picture of some results")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    photos = photos_in(options.photos)[: options.count]
    with tempfile.TemporaryDirectory() as folder:
        measure_lfw(photos, Path(folder), options)


if __name__ == "__main__":
    main()
