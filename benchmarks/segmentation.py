"""The figures of docs/segmentation.md. Needs scikit-image for its photos, and the train extra.

python -m benchmarks.segmentation ../shared/data [--model FILE.onnx] [--cut-outs DIR]
python -m benchmarks.segmentation ../shared/data --ablation 1000
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from skimage.segmentation import slic

from facegraft.compositing.matte import soft_matte
from facegraft.evaluation.masks import mask_figures, overlap
from facegraft.jobs.segment import FACE_LEVEL
from facegraft.media.reading import load_indices, load_picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.segmentation import Part
from facegraft.perception import weights
from facegraft.perception.faces import find_main_face
from facegraft.perception.hidden_face import find_hidden_face
from facegraft.perception.portrait_guess import guess_portrait_face
from facegraft.perception.segmenter import segment
from facegraft.training import labels
from facegraft.training.face_zone import outline_with_forehead
from facegraft.training.occluders import sprites
from facegraft.training.segmenter.public_data import PublicData, find_eyewear
from facegraft.training.segmenter.sources import lfw_parts_examples, pictures_in

SYNTHETIC_FACE, SYNTHETIC_IGNORE = [1, 2, 3, 4, 5, 6, 9, 10, 11, 14], 255
OBJECT_PHOTOS = "coffee.png", "chelsea.png", "rocket.jpg", "motorcycle_left.png"
OBJECT_LENGTH, HAND_LENGTH = 0.75, 1.2  # In face widths.


@dataclass(frozen=True)
class Case:
    pixels: np.ndarray
    face: np.ndarray
    known: np.ndarray
    landmarks: Landmarks | None
    parts: tuple[Part, ...]
    """What these labels count as face."""
    covered: np.ndarray | None = None


def locate(pixels: np.ndarray) -> Landmarks | None:
    return find_main_face(pixels) or find_hidden_face(pixels) or guess_portrait_face(pixels)


def synthetic_cases(folder: Path) -> Iterator[Case]:
    for path in pictures_in(folder / "images"):
        pixels = load_picture(path).pixels
        truth = load_indices(folder / "labels" / f"{path.stem}.png")
        face, known = np.isin(truth, SYNTHETIC_FACE), truth != SYNTHETIC_IGNORE
        yield Case(pixels, face, known, locate(pixels), (Part.FACE, Part.LENS))


def photo_cases(data: PublicData) -> Iterator[Case]:
    for example in lfw_parts_examples(data.lfw_parts_paths(held_out=True)):
        face, known = example.allowed & labels.FACE > 0, example.allowed != labels.ANYTHING
        parts = Part.FACE, Part.SPECTACLES, Part.LENS
        yield Case(example.pixels, face, known, locate(example.pixels), parts)


def photographed_objects() -> Iterator[np.ndarray]:
    """Pieces of a cup, a cat, a rocket and a motorcycle, cut along their own edges."""
    for name in OBJECT_PHOTOS:
        photo = load_picture(Path(skimage.data.data_dir, name)).pixels
        photo = cv2.resize(photo, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        pieces = slic(photo, 12, compactness=25, sigma=2)
        for piece in np.unique(pieces):
            alpha = cv2.medianBlur(255 * (pieces == piece).astype(np.uint8), 7)
            left, top, width, height = cv2.boundingRect(alpha)
            yield np.dstack([photo, alpha])[top : top + height, left : left + width].copy()


def covered_cases(cases: list[Case], stock: list[np.ndarray], *, as_hands: bool) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for case in cases:
        if case.landmarks is None:
            continue
        sprite, width_px = stock[rng.integers(len(stock))], case.landmarks.width_px
        centre_px = rng.choice(case.landmarks.points_px[:, :2]) + rng.normal(0, 0.2 * width_px, 2)
        length_px = width_px * (HAND_LENGTH if as_hands else OBJECT_LENGTH)
        layer = sprites.place_sprite(rng, sprite, centre_px, length_px, len(case.pixels))
        skin = np.median(case.pixels[case.face], axis=0)
        pixels, hidden = case.pixels.copy(), layer[..., 3] > 127
        gains = sprites.tint_toward(sprite, skin, 0.8 if as_hands else 0)
        sprites.paste(pixels, np.zeros(hidden.shape, np.uint8), layer, gains, 0)
        face, covered = case.face & ~hidden, case.face & hidden
        yield replace(case, pixels=pixels, face=face, landmarks=locate(pixels), covered=covered)


def all_cases(data: PublicData, cut_outs: Path | None = None) -> dict[str, list[Case]]:
    objects = list(photographed_objects())
    hands = [sprites.load_sprite(path) for path in data.hand_paths(held_out=True)]
    tests = {}
    for name, cases in (
        ("photos", list(photo_cases(data))),
        ("synthetics", list(synthetic_cases(data.folder / "face-synthetics"))),
    ):
        tests[name] = cases
        tests[f"{name} + objects"] = list(covered_cases(cases, objects, as_hands=False))
        tests[f"{name} + hands"] = list(covered_cases(cases, hands, as_hands=True))
        if cut_outs:
            things = [sprites.load_sprite(path) for path in sorted(cut_outs.rglob("*.png"))]
            tests[f"{name} + cut-outs"] = list(covered_cases(cases, things, as_hands=False))
    return tests


def predict(case: Case, model: Path | None) -> np.ndarray:
    """Without a model, the landmarks' outline."""
    if model is None:
        return outline_with_forehead(case.pixels.shape, case.landmarks)
    segmentation = segment(case.pixels, case.landmarks, model=model, thorough=True)
    box = 0, 0, *case.pixels.shape[1::-1]
    return soft_matte(case.pixels, segmentation, case.parts, box, level=FACE_LEVEL) > 0.5


def score(cases: list[Case], model: Path | None):
    """The figures for the faces that were found, and the percentage of the cover left out."""
    found = [case for case in cases if case.landmarks]
    masks = [(case, predict(case, model)) for case in found]
    figures = mask_figures([overlap(m[case.known], case.face[case.known]) for case, m in masks])
    covers = [mask[case.covered] for case, mask in masks if case.covered is not None]
    return figures, 100 * (1 - np.concatenate(covers).mean()) if covers else np.nan


def print_row(*cells: object) -> None:
    shown = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def ablate(data: PublicData, tests: dict[str, list[Case]], teacher: Path, steps: int) -> None:
    """Train from nothing, for equally many steps, without each kind of data in turn."""
    import torch

    from facegraft.training.export import export_network
    from facegraft.training.networks import small_segmenter
    from facegraft.training.segmenter.lesson import segmenting
    from facegraft.training.segmenter.wardrobe import Occluders
    from facegraft.training.trainer import Schedule, train

    torch.set_num_threads(1)
    parts = find_eyewear(data.lfw_parts(), teacher)
    portraits, video = data.studio_portraits(teacher), data.video_frames(teacher)
    faces = parts + portraits + video
    occluders = Occluders([sprites.load_sprite(path) for path in data.hand_paths()])
    runs = {
        "Everything": (faces, occluders),
        "No occluders at all": (faces, Occluders(objects=False, solids=False)),
        "No hands": (faces, replace(occluders, hands=())),
        "No generated objects": (faces, replace(occluders, objects=False)),
        "No 3D occluders": (faces, replace(occluders, solids=False)),
        "No studio portraits": (parts + video, occluders),
        "No video frames": (parts + portraits, occluders),
    }
    print_row("Data", *tests)
    for name, (examples, chosen) in runs.items():
        with tempfile.TemporaryDirectory() as folder:
            torch.manual_seed(0)
            network, lesson = small_segmenter(), segmenting(examples, chosen)
            train(network, lesson, Schedule(steps), Path(folder, "checkpoint"))
            export_network(network, lesson, model := Path(folder, "model.onnx"), softmax=True)
            scores = {test: score(cases, model) for test, cases in tests.items()}
        print_row(name, *(figures.iou for figures, _ in scores.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, default=weights.path_of(weights.SEGMENTER))
    parser.add_argument("--cut-outs", type=Path, metavar="DIR", help="of objects, as RGBA PNGs")
    parser.add_argument("--ablation", type=int, metavar="STEPS")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    data = PublicData(arguments.data)
    tests = all_cases(data, arguments.cut_outs)
    if arguments.ablation:
        ablate(data, tests, arguments.model, arguments.ablation)
        return
    print_row("Test", "Found", "IoU", "Global", "Recall", "Cover left out", "IoU of the outline")
    for name, cases in tests.items():
        figures, spared = score(cases, arguments.model)
        shares = figures.iou, figures.global_accuracy, figures.face_recall, spared
        print_row(name, f"{figures.masks} of {len(cases)}", *shares, score(cases, None)[0].iou)


if __name__ == "__main__":
    main()
