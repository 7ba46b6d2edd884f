"""Other cameras and other light."""

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import kernel

_LEVELS = np.linspace(0, 1, 256)
_WARMTH = np.array([[1], [0], [-1]])
_LUMA = np.array([0.3, 0.59, 0.11])


def rephotograph(rng: Generator, pixels: Pixels, grain: Floats) -> Pixels:
    """A uint8 picture as if taken otherwise. `grain` is a long run of unit noise."""
    grey, focus, relit, noisy, tone, exposure = rng.random(6).tolist()
    if focus < 0.15:
        pixels = cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.5, 1.6))
    elif focus < 0.4:
        amount = rng.uniform(0.3, 1.5)
        pixels = cv2.addWeighted(pixels, 1 + amount, cv2.blur(pixels, (3, 3)), -amount, 0)

    saturation = 0 if grey < 0.07 else rng.uniform(0.55, 1.35)
    mixing = saturation * np.eye(3) + (1 - saturation) * _LUMA + rng.normal(0, 0.015, (3, 3))
    cast = rng.normal(0, 0.03, (3, 1)) + rng.normal(0, 0.05) * _WARMTH
    mixing *= np.exp(cast * (3 if grey > 0.87 else 1) + rng.normal(-0.04, 0.15))
    mixing *= rng.uniform(1.15, 1.6) if exposure < 0.08 else 0.5 if exposure > 0.94 else 1
    stops = rng.normal(0, 0.45 if relit < 0.3 else 0.12, (3, 4))
    light = cv2.resize(np.exp(stops - stops.mean()).astype(np.float32), pixels.shape[1::-1])
    # A steep curve darkens skin and deepens its colour, but keeps the highlights, as melanin does.
    gamma = rng.uniform(1.4, 2.3) if tone < 0.15 else np.exp(rng.normal(-0.03, 0.2))
    black = max(rng.normal(0, 16), 0)
    curve = (black + (255 - black) * _LEVELS**gamma).astype(np.float32)
    start, sigma = rng.integers(len(grain) - pixels.size), 9 * noisy**3
    return _develop(pixels, mixing.astype(np.float32), light, curve, grain[start:], sigma)


def degrade(rng: Generator, pixels: Pixels, smallest: float = 0.3) -> Pixels:
    """As a small face in a compressed video looks once it is enlarged."""
    zoom = rng.uniform(smallest, 0.95)
    small = cv2.resize(pixels, [round(zoom * side) for side in pixels.shape[1::-1]])
    coded = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))])[1]
    return cv2.resize(np.asarray(cv2.imdecode(coded, cv2.IMREAD_COLOR)), pixels.shape[1::-1])


@kernel
def _develop(
    pixels: Pixels, mixing: Floats, light: Floats, curve: Floats, grain: Floats, sigma: float
) -> Pixels:
    developed = np.empty_like(pixels)
    index = 0
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            red, green, blue = pixels[y, x, 0], pixels[y, x, 1], pixels[y, x, 2]
            for out in range(3):
                level = mixing[out, 0] * red + mixing[out, 1] * green + mixing[out, 2] * blue
                value = curve[min(max(int(level * light[y, x]), 0), 255)] + sigma * grain[index]
                developed[y, x, out] = min(max(int(value), 0), 255)
                index += 1
    return developed
