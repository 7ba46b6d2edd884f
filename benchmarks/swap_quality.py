"""What a swap keeps of whom: between strangers, across a turn, and behind an occluder.

Run it as `python -m benchmarks.swap_quality [--method M]`.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import SHARED, photos_in
from benchmarks.segmentation import HAND_LENGTH, OBJECT_LENGTH, photographed_objects
from facegraft.errors import NoFaceError
from facegraft.evaluation.appearance import light_error
from facegraft.jobs.swap.photo import swap
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.perception.recognition import load_recognizer
from facegraft.pipeline.analyze import analyze, locate
from facegraft.training.occluders import sprites
from facegraft.training.segmenter.public_data import PublicData
from facegraft.training.transfer.photos import held_out_sitters

LONDON = SHARED / "data/london"
TURNS = {
    "Three-quarter onto front": ("neutral_left_3quarter", "neutral_front"),
    "Front onto three-quarter": ("neutral_front", "neutral_right_3quarter"),
    "Side onto other side": ("neutral_right_3quarter", "neutral_left_3quarter"),
}
KEPT_LEVELS = 8


def embed(photo: Path | Picture) -> np.ndarray:
    """Found and aligned anew; zero without a face."""
    judge, picture = load_recognizer(SHARED / "judge/mobilefacenet.onnx"), load_picture(photo)
    try:
        return judge.embed(picture.pixels, locate(picture))
    except NoFaceError:
        return np.zeros(128)


def strangers(photos: list[Path], count: int) -> Iterator[list[Path]]:
    chance = random.Random(0)
    while count:
        pair = chance.sample(photos, 2)
        if len({photo.stem.rsplit("_", 1)[0] for photo in pair}) == 2:
            count -= 1
            yield pair


def is_nearer(result: Picture, source: Path, target: Path) -> bool:
    return bool(embed(result) @ (embed(source) - embed(target)) > 0)


def random_pairs(method: str, count: int = 300) -> None:
    rows = []
    for source, target in strangers(photos_in(SHARED / "data/lfw/images"), count):
        try:
            host = analyze(target, method=method)
            result = swap(source, host, method=method)
        except NoFaceError:
            continue
        light = light_error(host.picture.pixels, result.pixels, host.landmarks)
        rows.append([is_nearer(result, source, target), light])
    nearer, light = np.mean(rows, axis=0)
    print(f"LFW: {len(rows)} of {count} complete, {nearer:.1%} nearer, light {light:.1f} L*")


def turns(method: str) -> None:
    names = held_out_sitters(SHARED / "data")
    gallery = np.array([embed(LONDON / "smiling_front" / name) for name in names])
    for turn, (seen, shown) in TURNS.items():
        rows = []
        for place, name in enumerate(names):
            for target in (names[place - 1], names[place - 7]):
                result = swap(LONDON / seen / name, LONDON / shown / target, method=method)
                cosines = gallery @ embed(result)
                rows.append([cosines[place], cosines.argmax() == place])
        cosine, named = np.mean(rows, axis=0)
        print(f"{turn}: cosine {cosine:.3f}, named first {named:.1%}")


def occluders(method: str, count: int = 50) -> None:
    hands = map(sprites.load_sprite, PublicData(SHARED / "data").hand_paths(held_out=True))
    stocks = {"objects": list(photographed_objects()), "hands": list(hands)}
    for folder in (LONDON / "neutral_front", SHARED / "data/lfw/images"):
        for kind, stock in stocks.items():
            chance, rows = np.random.default_rng(0), []
            for source, target in strangers(photos_in(folder), count):
                pixels, covered = cover(target, stock, chance, is_hand=kind == "hands")
                try:
                    result = swap(source, pixels, method=method)
                except NoFaceError:
                    continue
                kept = cv2.absdiff(result.pixels, pixels).max(axis=2)[covered] <= KEPT_LEVELS
                rows.append([kept.mean(), is_nearer(result, source, target)])
            kept, nearer = np.mean(rows, axis=0)
            print(f"{folder.parent.name}, {kind}: {len(rows)} of {count} complete,", end=" ")
            print(f"{kept:.1%} of the occluder kept, {nearer:.0%} nearer")


def cover(
    photo: Path, stock: list[np.ndarray], chance: np.random.Generator, *, is_hand: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The photo with something pasted about a random landmark, and where that is opaque."""
    picture = load_picture(photo)
    face, pixels = locate(picture), picture.pixels.copy()
    sprite = stock[chance.integers(len(stock))]
    centre_px = chance.choice(face.points_px[:, :2]) + chance.normal(0, 0.2 * face.width_px, 2)
    length_px = 0.8 * face.width_px * (HAND_LENGTH if is_hand else OBJECT_LENGTH)
    layer = sprites.place_sprite(chance, sprite, centre_px, length_px, len(pixels))
    x, y = face.points_px[[50, 280, 195], :2].astype(int).T
    gains = sprites.tint_toward(sprite, pixels[y, x].mean(axis=0), 0.8 * is_hand)
    sprites.paste(pixels, np.zeros(pixels.shape[:2], np.uint8), layer, gains, 0)
    return pixels, layer[..., 3] > 250


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    random_pairs(arguments.method)
    turns(arguments.method)
    occluders(arguments.method)


if __name__ == "__main__":
    main()
