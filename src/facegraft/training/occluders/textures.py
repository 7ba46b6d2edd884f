"""Random surfaces, so varied that the only thing they share is not being a face."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example

TEXTURE_SIZE = 128
_SHAPE = TEXTURE_SIZE, TEXTURE_SIZE


def pick[Choice](rng: Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(rng.integers(len(choices)))]


def random_colour(rng: Generator) -> Floats:
    """It is often a grey, brown or pink, which are common and the hardest to tell from skin."""
    kind = rng.random()
    if kind < 0.3:
        colour = 255 * rng.beta(0.7, 0.7) + rng.normal(0, 6, 3)
    elif kind < 0.65:
        green = rng.uniform(0.5, 0.92)
        colour = rng.uniform(60, 255) * np.array([1, green, green * rng.uniform(0.35, 1)])
    else:
        colour = rng.uniform(0, 255, 3) * rng.uniform(0.5, 1)
    return np.asarray(colour.clip(0, 255), np.float32)


def smooth_noise(rng: Generator, cells: tuple[int, int], size: int = TEXTURE_SIZE) -> Floats:
    """(size, size) float32 of about unit variance, with `cells` bumps down and across."""
    bumps = rng.standard_normal(cells, np.float32)
    return cv2.resize(bumps, (size, size), interpolation=cv2.INTER_CUBIC)


def random_texture(rng: Generator, examples: Sequence[Example]) -> Pixels:
    """(TEXTURE_SIZE, TEXTURE_SIZE, 3) uint8, generated or cut from beside one of the faces."""
    kind = rng.random()
    if kind < 0.35 and (patch := _photo_patch(rng, examples)) is not None:
        texture = patch if kind < 0.2 else _mix(rng, patch[..., 1] / np.float32(patch.max()))
    else:
        texture = generated_texture(rng)
    return _roughened(rng, texture) if rng.random() < 0.4 else texture


def generated_texture(rng: Generator) -> Pixels:
    painter = (_plain, _plain, _mottled, _mottled, _striped, _scattered, _printed)[rng.integers(7)]
    return painter(rng)


def _roughened(rng: Generator, texture: Pixels) -> Pixels:
    """The texture with a fine grain as of fur or cloth, and broad patches of light and shade."""
    cells = rng.integers(20, TEXTURE_SIZE, 2) // np.array([1, rng.choice([1, 1, 4])])
    stops = rng.uniform(0.02, 0.2) * smooth_noise(rng, tuple(cells))
    stops += rng.uniform(0, 0.3) * smooth_noise(rng, (int(rng.integers(3, 10)),) * 2)
    return cv2.convertScaleAbs(texture * np.exp(stops)[..., None])


def _photo_patch(rng: Generator, examples: Sequence[Example]) -> Pixels | None:
    for _ in range(12):
        example = pick(rng, examples)
        side = int(rng.integers(32, 90))
        top, left = rng.integers(0, EXAMPLE_SIZE - side, 2)
        window = np.s_[top : top + side, left : left + side]
        patch: Pixels = example.pixels[window]
        if (example.allowed[window] & labels.FACE).mean() < 0.05 and patch[::4, ::4, 1].std() > 14:
            tiles = max(round(TEXTURE_SIZE * rng.uniform(0.5, 2)) - side, 0)
            patch = cv2.copyMakeBorder(patch, 0, tiles, 0, tiles, cv2.BORDER_REFLECT)
            return cv2.resize(patch, _SHAPE)
    return None


def _mix(rng: Generator, share: Floats) -> Pixels:
    first, second = random_colour(rng), random_colour(rng)
    if rng.random() < 0.5:
        second = first * rng.uniform(0.3, 0.85)
    mixed: Floats = first + share.clip(0, 1)[..., None] * (second - first)
    return cv2.convertScaleAbs(mixed)


def _plain(rng: Generator) -> Pixels:
    return _mix(rng, rng.uniform(0, 0.25) * smooth_noise(rng, (3, 3)))


def _mottled(rng: Generator) -> Pixels:
    """Noise that looks like stone, crust, fur or wood, depending on its roughness and stretch."""
    roughness, stretch = rng.uniform(0.5, 1.4), int(rng.choice([1, 1, 3, 8]))
    weights = roughness ** np.arange(5)
    octaves = [smooth_noise(rng, (4 << n, max((4 << n) // stretch, 2))) for n in range(5)]
    grain = np.tensordot(weights / np.linalg.norm(weights), octaves, 1)
    return _mix(rng, (0.5 + grain * np.exp(rng.uniform(-2, 0.5))).astype(np.float32))


def _striped(rng: Generator) -> Pixels:
    phase = np.arange(TEXTURE_SIZE, dtype=np.float32) * np.exp(rng.uniform(-2, 0.7))
    waves = np.sin(phase + rng.uniform(0, 2) * smooth_noise(rng, (4, 4)))
    if rng.random() < 0.4:
        waves = waves + waves.T
    return _mix(rng, rng.uniform(-1, 0.5) + waves * rng.uniform(0.5, 3))


def _scattered(rng: Generator) -> Pixels:
    """Overlapping discs and boxes of all sizes, whose statistics are near those of photos."""
    palette = [random_colour(rng) for _ in range(rng.integers(2, 6))]
    texture = _plain(rng)
    for x, y, scale, shade, choice in rng.random((rng.integers(6, 90), 5)).tolist():
        colour = (palette[int(choice * len(palette))] * (0.6 + 0.6 * shade)).tolist()
        left, top, radius = int(x * TEXTURE_SIZE), int(y * TEXTURE_SIZE), int(1.5 / (scale + 0.06))
        if len(palette) % 2:
            cv2.circle(texture, (left, top), radius, colour, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(texture, (left, top, 2 * radius, int(4 * radius * shade) + 1), colour, -1)
    return texture


def _printed(rng: Generator) -> Pixels:
    texture = _plain(rng)
    for _ in range(rng.integers(1, 7)):
        text = bytes(rng.integers(48, 123, 10).tolist()).decode()
        origin = int(rng.integers(-10, 40)), int(rng.integers(10, TEXTURE_SIZE))
        colour, scale = random_colour(rng).tolist(), rng.uniform(0.25, 1)
        cv2.putText(texture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, 1, cv2.LINE_AA)
    return texture
