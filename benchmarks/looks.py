"""Whether swaps look like photos, and what comes along from the source or stays of the target.

Run it as `python -m benchmarks.looks [PART...]`. The distance from real needs `transformers`.
Returning the target would win most of these measures, so read them together with the likeness.
"""

import argparse
import random
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import facegraft
from benchmarks.measuring import SHARED, photos_in
from facegraft.model.landmarks import LEFT_EYE, OUTER_LIPS, RIGHT_EYE, Landmarks, loop
from facegraft.perception.recognition import load_recognizer
from facegraft.pipeline.analyze import locate
from facegraft.training.transfer.photos import held_out_sitters

LONDON, PORTRAITS = SHARED / "data/london", SHARED / "data/portraits/images"
CROP_PX, EYES_APART_PX, EYES_DOWN_PX = 160, 56, 60
PAIR_COUNT, REAL_COUNT = 120, 300

Mark = Callable[[np.ndarray, Landmarks, np.random.Generator], np.ndarray]


@cache
def analysed(photo: Path) -> facegraft.Analysis:
    return facegraft.analyze(photo)


@cache
def real_face(photo: Path) -> tuple[np.ndarray, Landmarks]:
    picture = facegraft.load_picture(photo)
    return picture.pixels, locate(picture)


def embed(pixels: np.ndarray) -> np.ndarray:
    """The judge's vector of the face, found and aligned anew; zero without a face."""
    try:
        face = locate(facegraft.load_picture(pixels))
    except facegraft.NoFaceError:
        return np.zeros(128)
    return load_recognizer(SHARED / "judge/mobilefacenet.onnx").embed(pixels, face)


def to_crop(face: Landmarks, side: int = CROP_PX) -> np.ndarray:
    left, right = (
        face.points_px[eye.ravel(), :2].mean(0) @ (1, 1j) for eye in (LEFT_EYE, RIGHT_EYE)
    )
    turn = EYES_APART_PX * side / CROP_PX / (right - left)
    shift = (0.5 + 1j * EYES_DOWN_PX / CROP_PX) * side - turn * (left + right) / 2
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def cropped(pixels: np.ndarray, face: Landmarks, side: int = CROP_PX) -> np.ndarray:
    """Aligned by the eyes of the photo that was given, and never by the result's."""
    matrix, size = to_crop(face, 2 * side), (2 * side,) * 2
    large = cv2.warpAffine(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(large, (side, side), interpolation=cv2.INTER_AREA)


def brightness(pixels: np.ndarray, face: Landmarks) -> np.ndarray:
    return np.log(cv2.cvtColor(cropped(pixels, face), cv2.COLOR_RGB2GRAY) + np.float32(12))


def blurred(plane: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma_px)


def inner_face() -> np.ndarray:
    plane = np.zeros((CROP_PX, CROP_PX), np.uint8)
    return cv2.ellipse(plane, (80, 85), (44, 58), 0, 0, 360, 1, -1).astype(bool)


def features(crops: Sequence[np.ndarray]) -> np.ndarray:
    import torch
    from transformers import AutoModel

    network = AutoModel.from_pretrained("facebook/dinov2-small")
    levels = (np.array(crops) / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    batches = torch.tensor(levels, dtype=torch.float32).permute(0, 3, 1, 2).split(10)
    with torch.no_grad():
        return torch.cat([network(batch).pooler_output for batch in batches]).numpy()


def distance_from_real(crops: Sequence[np.ndarray], real: np.ndarray) -> float:
    """1,000 times the unbiased kernel inception distance, with a cubic kernel."""
    made, real = ((each - real.mean(axis=0)) / real.std(axis=0) for each in (features(crops), real))

    def mean_kernel(first: np.ndarray, second: np.ndarray) -> float:
        kernel = (first @ second.T / first.shape[1] + 1) ** 3
        return float(
            kernel[~np.eye(len(first), dtype=bool)].mean() if first is second else kernel.mean()
        )

    return 1000 * (mean_kernel(made, made) + mean_kernel(real, real) - 2 * mean_kernel(made, real))


def has_face(photo: Path) -> bool:
    return embed(facegraft.load_picture(photo).pixels).any()


def split_portraits() -> tuple[list[list[Path]], np.ndarray]:
    """Pairs to swap, and the features of other portraits."""
    photos, chance = list(filter(has_face, photos_in(PORTRAITS))), random.Random(0)
    chance.shuffle(photos)
    real, used = photos[:REAL_COUNT], photos[REAL_COUNT:]
    pairs = [[chance.choice(used[:n] + used[n + 1 :]), used[n]] for n in range(PAIR_COUNT)]
    return pairs, features([cropped(*real_face(photo), 224) for photo in real])


def portraits() -> None:
    (pairs, real), crops, cosines = split_portraits(), [], []
    for source, target in pairs:
        result = facegraft.swap(source, target).pixels
        crops.append(cropped(result, real_face(target)[1], 224))
        cosines.append([embed(result) @ embed(real_face(each)[0]) for each in (source, target)])
    to_source, to_target = np.transpose(cosines)
    print(f"Distance from real {distance_from_real(crops, real):.0f};", end=" ")
    print(f"nearer {np.mean(to_source > to_target):.1%};", end=" ")
    print(f"cosine to source {to_source.mean():.3f}, to target {to_target.mean():.3f}")


def strangers() -> None:
    (pairs, real), crops = split_portraits(), []
    for _, photo in pairs:
        crops.append(cropped(facegraft.anonymize(photo).picture.pixels, real_face(photo)[1], 224))
    print(f"Anonymized: distance from real {distance_from_real(crops, real):.0f}")


def sitter_pairs() -> list[tuple[Path, Path]]:
    photos = [LONDON / "neutral_front" / name for name in held_out_sitters(SHARED / "data")]
    return list(zip(photos, photos[1:] + photos[:1], strict=True))


def swapped(source: Path | np.ndarray, target: Path | np.ndarray) -> np.ndarray:
    donor, host = (analysed(each) if isinstance(each, Path) else each for each in (source, target))
    return facegraft.swap(donor, host).pixels


def smiles() -> None:
    def smiling(photo: Path) -> Path:
        return LONDON / "smiling_front" / photo.name

    def shown(source: Path, target: Path) -> np.ndarray:
        return brightness(swapped(source, target), real_face(target)[1])

    def band(plane: np.ndarray) -> np.ndarray:
        return blurred(plane, 1.5) - blurred(plane, 12)

    lips, pairs = np.zeros((CROP_PX, CROP_PX), np.uint8), sitter_pairs()
    for photo in (each for calm, _ in pairs for each in (calm, smiling(calm))):
        face = real_face(photo)[1]
        outline = cv2.transform(face.points_px[None, loop(OUTER_LIPS), :2], to_crop(face))
        cv2.fillPoly(lips, outline.astype(np.int32), 1)
    made = [brightness(*real_face(smiling(a))) - brightness(*real_face(a)) for a, _ in pairs]
    pattern = band(np.mean(made, axis=0)) * inner_face() * (1 - lips)
    changes = [
        [band(other - shown(a, b)) for other in (shown(smiling(a), b), shown(a, smiling(b)))]
        for a, b in pairs
    ]
    comes, stays = (np.mean(changes, axis=0) * pattern).sum(axis=(1, 2)) / np.vdot(pattern, pattern)
    print(f"Smile: {comes:.0%} comes along, {stays:.0%} stays")


def shadow(pixels: np.ndarray, face: Landmarks, rng: np.random.Generator) -> np.ndarray:
    """A straight edge near the nose, with one side 45% darker."""
    x, y = face.points_px[4, :2] + rng.normal(0, 0.06 * face.width_px, 2)
    angle, (rows, columns) = rng.uniform(0, 2 * np.pi), np.indices(pixels.shape[:2])
    dark = (columns - x) * np.cos(angle) + (rows - y) * np.sin(angle) > 0
    cover = blurred(dark.astype(np.float32), 0.012 * face.width_px)
    return np.rint(pixels * (1 - 0.45 * cover[..., None])).astype(np.uint8)


def strands(pixels: np.ndarray, face: Landmarks, rng: np.random.Generator) -> np.ndarray:
    """25 dark hairs, about a pixel wide, from the hairline over brow and cheek."""
    marked, along = pixels.copy(), np.linspace(0, 1, 20)[:, None]
    for _ in range(25):
        root = np.array([rng.uniform(-0.4, 0.4), -0.1])
        tip = np.add(root, (rng.normal(0, 0.12), rng.uniform(0.35, 0.8)))
        bend = (root + tip) / 2 + rng.normal(0, 0.06, 2)
        curve = (1 - along) ** 2 * root + 2 * along * (1 - along) * bend + along**2 * tip
        hair = (face.points_px[10, :2] + curve * face.width_px) * 16
        cv2.polylines(marked, [hair.astype(np.int32)], False, (40, 28, 22), 1, cv2.LINE_AA, 4)
    return marked


def marks() -> None:
    def fine(change: np.ndarray) -> np.ndarray:
        return (change - blurred(change, 8))[inner_face()]

    for mark in (shadow, strands):
        rng, rows = np.random.default_rng(0), []
        for source, target in sitter_pairs():
            (given, donor), (old, host) = real_face(source), real_face(target)
            new_source, new_target = mark(given, donor, rng), mark(old, host, rng)
            plain = brightness(swapped(source, target), host)
            came = fine(brightness(swapped(new_source, target), host) - plain)
            stayed = fine(brightness(swapped(source, new_target), host) - plain)
            on_source = fine(brightness(new_source, donor) - brightness(given, donor))
            on_target = fine(brightness(new_target, host) - brightness(old, host))
            comes = np.linalg.norm(came) / np.linalg.norm(on_source)
            rows.append([comes, stayed @ on_target / (on_target @ on_target)])
        comes, stays = np.mean(rows, axis=0)
        print(f"{mark.__name__.capitalize()}: {comes:.0%} comes along, {stays:.0%} stays")


PARTS = {each.__name__: each for each in (portraits, smiles, marks, strangers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    cv2.setNumThreads(1)
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main()
