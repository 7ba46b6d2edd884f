"""Generated objects: a few shaded parts of random outline and surface."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.training.examples import Example
from facegraft.training.occluders.sprites import NEIGHBOURS
from facegraft.training.occluders.textures import TEXTURE_SIZE, random_texture, smooth_noise

_MIDDLE = TEXTURE_SIZE / 2


def random_object(rng: Generator, examples: Sequence[Example]) -> Pixels:
    """(TEXTURE_SIZE, TEXTURE_SIZE, 4) uint8 RGBA. `examples` lend photographed surfaces."""
    rgb = random_texture(rng, examples)
    alpha: Pixels = np.zeros(rgb.shape[:2], np.uint8)
    count = rng.choice([1, 1, 2, 3, 5, 8])
    # An animal or a plant has many parts, all of one surface.
    is_uniform, texture = rng.random() < 0.4, rgb.copy()
    for index in range(count):
        radius = _MIDDLE * (0.95 - 0.04 * (count - 1) if index == 0 else rng.uniform(0.2, 0.7))
        centre = _MIDDLE + rng.uniform(-1, 1, 2) * (0.95 * _MIDDLE - radius)
        part = _silhouette(rng, centre, radius)
        surface = _shade(rng, texture if is_uniform else random_texture(rng, examples), part)
        cv2.copyTo(surface, cv2.dilate(part, NEIGHBOURS) if index == 0 else part, rgb)
        alpha = np.maximum(alpha, part)
    if rng.random() < 0.08:
        alpha[_silhouette(rng, np.full(2, _MIDDLE), _MIDDLE * rng.uniform(0.3, 0.7)) > 127] = 0
    if rng.random() < 0.2:
        alpha = cv2.GaussianBlur(alpha, (0, 0), rng.uniform(0.5, 1.5))
    return np.dstack([rgb, alpha])


def _silhouette(rng: Generator, centre: Floats, radius: float) -> Pixels:
    mask = np.zeros((TEXTURE_SIZE, TEXTURE_SIZE), np.uint8)
    outline = (_blob, _blob, _blob, _polygon, _box, _turned, _turned, _stalk)[rng.integers(8)](rng)
    angle = rng.uniform(0, 2 * np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    outline = outline @ turn * (radius / np.linalg.norm(outline, axis=1).max()) + centre
    cv2.fillPoly(mask, [(outline * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    return mask


def _blob(rng: Generator) -> Floats:
    """A rounded outline, anywhere between an egg and a ragged leaf."""
    angles, waves = np.linspace(0, 2 * np.pi, 96), np.arange(2, 24)[:, None]
    heights = rng.normal(0, rng.uniform(0, 0.6), waves.shape) / waves ** rng.uniform(0.9, 2)
    radii = np.exp((heights * np.sin(waves * angles + rng.uniform(0, 7, waves.shape))).sum(axis=0))
    return np.asarray([radii * np.cos(angles), radii * np.sin(angles) * rng.uniform(0.4, 1)]).T


def _polygon(rng: Generator) -> Floats:
    count = rng.integers(3, 10)
    angles = (np.arange(count) + rng.random(count) * 0.8) * 2 * np.pi / count
    radii = rng.uniform(0.5, 1, count)
    return np.asarray(np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]))


def _box(rng: Generator) -> Floats:
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) + rng.normal(0, 0.07, (4, 2))
    return np.asarray(corners * np.array([1, rng.uniform(0.15, 1)]))


def _turned(rng: Generator) -> Floats:
    """A shape from a lathe: a cup, a bottle, a vase or a handle."""
    along = np.linspace(-1, 1, 24)
    knots = rng.integers(2, 7)
    radii = np.interp(along, np.linspace(-1, 1, knots), rng.uniform(0.1, 0.75, knots))
    side = np.column_stack([along, radii])
    return np.concatenate([side, side[::-1] * (1, -1)])


def _stalk(rng: Generator) -> Floats:
    """A pen, a straw or a cable."""
    along = np.linspace(-1, 1, 16)
    spine = np.column_stack([along, rng.normal(0, 0.2) * along**2 + rng.normal(0, 0.1) * along**3])
    half_width = np.array([0, rng.uniform(0.025, 0.12)])
    return np.concatenate([spine + half_width, spine[::-1] - half_width])


def _shade(rng: Generator, texture: Pixels, mask: Pixels) -> Pixels:
    """Light the part as if its outline were inflated, at times with a gloss."""
    reach = 2 * int(rng.integers(2, 20)) + 1
    height: Floats = cv2.blur(
        cv2.blur(mask.astype(np.float32) / 255, (reach, reach)), (reach, reach)
    )
    height += rng.uniform(0, 0.08) * smooth_noise(rng, (8, 8))
    down, across = np.gradient(height)
    light = rng.normal(0, 0.3 * reach, 2).tolist()
    facing = light[0] * down + light[1] * across + rng.uniform(0, 0.7) * (height - 0.9)
    gloss = rng.choice([0, 0, 400]) * np.maximum(facing - 0.15, 0)
    lit: Floats = texture * np.maximum(1 + facing, 0.2)[..., None] + gloss[..., None]
    return cv2.convertScaleAbs(lit)
