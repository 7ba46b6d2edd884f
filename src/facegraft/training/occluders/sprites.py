"""Paste cut-outs, such as hands, over a face and its labels."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.errors import InputError
from facegraft.kernels import kernel
from facegraft.media.colour import to_uint8
from facegraft.media.reading import load_picture

SPRITE_SIDE = 160
NEIGHBOURS = np.ones((3, 3), np.uint8)
NO_TINT = np.ones(3, np.float32)
COVERED_FROM_ALPHA = 0.4
"""It is under one half, so that a thin object keeps its label and a swap avoids its edge."""


def load_sprite(path: Path) -> Pixels:
    """RGBA uint8, SPRITE_SIDE long, from a picture with a transparent background."""
    picture = load_picture(path)
    if picture.alpha is None or not picture.alpha.any():
        raise InputError(f"{path}: is not a cut-out; save it with a transparent background")
    rgba = np.dstack([to_uint8(picture.pixels), to_uint8(picture.alpha)])
    # A cut-out's rim holds its old background, which the network could learn to look for.
    rgba[..., 3] = cv2.erode(np.ascontiguousarray(rgba[..., 3]), NEIGHBOURS)
    size = np.ceil(np.array(rgba.shape[1::-1]) * SPRITE_SIDE / max(rgba.shape[:2]))
    return cv2.resize(rgba, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)


def place_sprite(
    rng: Generator, sprite: Pixels, centre_px: Floats, length_px: float, size: int
) -> Pixels:
    """(size, size, 4): the sprite turned, mirrored and stretched at random about `centre_px`."""
    angle, stretch, mirror = rng.random(3).tolist()
    cos, sin = np.cos(2 * np.pi * angle), np.sin(2 * np.pi * angle)
    scales = np.array([1 if mirror < 0.5 else -1, 0.8 + 0.4 * stretch])
    linear = np.array([[cos, -sin], [sin, cos]]) * scales * (length_px / max(sprite.shape[:2]))
    shift = centre_px - linear @ (np.array(sprite.shape[1::-1]) / 2)
    return cv2.warpAffine(sprite, np.column_stack([linear, shift]), (size, size))


def tint_toward(sprite: Pixels, colour: Floats, strength: float) -> Floats:
    """The gains for red, green and blue that move the sprite's mean colour toward `colour`."""
    mean = np.array(cv2.mean(sprite, np.ascontiguousarray(sprite[..., 3]))[:3])
    return np.asarray(((colour + 1) / (mean + 1)) ** strength, np.float32)


def camouflage(rng: Generator, layer: Pixels, colour: Floats) -> Pixels:
    """The RGBA layer faded toward `colour` and smeared, like a moving hand in a small video."""
    fade = rng.uniform(0.1, 0.7)
    mixing = np.column_stack([np.diag([1 - fade] * 3 + [1]), np.append(fade * colour, 0)])
    faded = cv2.cvtColor(cv2.transform(layer, mixing), cv2.COLOR_RGBA2mRGBA)
    smeared = cv2.blur(faded, (2 * rng.integers(0, 4, 2) + 1).tolist())
    return cv2.cvtColor(smeared, cv2.COLOR_mRGBA2RGBA)


def cover(
    rng: Generator, pixels: Pixels, allowed: Pixels, layer: Pixels, gains: Floats, label: int
) -> None:
    """As `paste`, at times with a shadow."""
    if rng.random() < 0.45:
        cast_shadow(rng, pixels, layer[..., 3])
    paste(pixels, allowed, layer, gains, label)


def cast_shadow(rng: Generator, pixels: Pixels, alpha: Pixels, softest_px: int = 14) -> None:
    """Darken `pixels`, in place, under a shifted and blurred copy of `alpha`."""
    reach = int(rng.integers(1, softest_px))
    down, across = rng.integers(-6, 9, 2).tolist()
    _darken(pixels, cv2.blur(alpha, (reach, reach)), down, across, rng.uniform(0.15, 0.6))


@kernel
def _darken(pixels: Pixels, shadow: Pixels, down: int, across: int, depth: float) -> None:
    height, width = shadow.shape
    for y in range(height):
        for x in range(width):
            share = shadow[min(max(y - down, 0), height - 1), min(max(x - across, 0), width - 1)]
            if share:
                for channel in range(3):
                    pixels[y, x, channel] *= 1 - depth * share / 255


@kernel
def paste(pixels: Pixels, allowed: Pixels, layer: Pixels, gains: Floats, label: int) -> None:
    """Draw an RGBA layer over `pixels`, and `label` over `allowed`, which may be half as wide."""
    for y in range(layer.shape[0]):
        for x in range(layer.shape[1]):
            if layer[y, x, 3]:
                share = layer[y, x, 3] / 255
                for channel in range(3):
                    colour = min(layer[y, x, channel] * gains[channel], 255)
                    pixels[y, x, channel] += share * (colour - pixels[y, x, channel])
    step = len(pixels) // len(allowed)
    last = step - 1
    for row in range(allowed.shape[0]):
        for column in range(allowed.shape[1]):
            y, x = row * step, column * step
            total = int(layer[y, x, 3]) + int(layer[y, x + last, 3])
            total += int(layer[y + last, x, 3]) + int(layer[y + last, x + last, 3])
            if total > 4 * 255 * COVERED_FROM_ALPHA:
                allowed[row, column] = label
