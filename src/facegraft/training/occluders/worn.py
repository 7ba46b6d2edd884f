"""Flat things that sit at a known place on a head: loose hair, a face mask, the brim of a hat."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.model.landmarks import BROWS, OUTLINE
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example
from facegraft.training.occluders.textures import random_texture, smooth_noise

_SIZE = EXAMPLE_SIZE, EXAMPLE_SIZE
_ALONG = np.linspace(0, 1, 12)[:, None]


def loose_hair(rng: Generator, example: Example) -> Pixels:
    """An RGBA layer of the person's own hair colour: a fringe, a sweep, or a few stray locks."""
    points, width_px = example.landmarks.points_px[:, :2], example.landmarks.width_px
    parting = points[10] + width_px * np.array([rng.normal(0, 0.15), -0.36])
    brow_y, style = points[BROWS, 1].mean(), rng.random()
    if style < 0.35:
        across = np.linspace(points[162, 0], points[389, 0], rng.integers(7, 16))
        ends_y = brow_y + width_px * rng.normal(rng.uniform(-0.14, 0.06), 0.025, len(across))
        tips = np.column_stack([across + rng.normal(0, 6), ends_y])
    else:
        side = OUTLINE[5:14] if rng.random() < 0.5 else OUTLINE[23:32]
        count = rng.integers(6, 14) if style < 0.7 else rng.integers(1, 4)
        inward = rng.uniform(-0.1, rng.uniform(0.15, 0.7), (count, 1))
        tips = points[rng.choice(side, count)] * (1 - inward) + points[5] * inward
    # Drawn at twice the size, so that one hair is finer than a pixel.
    layer = np.zeros((2 * EXAMPLE_SIZE, 2 * EXAMPLE_SIZE, 4), np.uint8)
    layer[..., :3] = example.hair_colour
    bow, spread_px = rng.uniform(0.3, 1.1), rng.uniform(1.2, 4)
    for tip in tips:
        root = parting + np.array([0.35 * (tip[0] - parting[0]), 0])
        bend = root + (tip - root) * (bow, 0.25) + rng.normal(0, 3, 2)
        lock = (1 - _ALONG) ** 2 * root + 2 * _ALONG * (1 - _ALONG) * bend + _ALONG**2 * tip
        lock[:, :1] += rng.normal(0, 1.2) * np.sin(_ALONG * rng.uniform(5, 16))
        sheen = np.exp(rng.normal(0, 0.18))
        for _ in range(4):
            drift = rng.normal(0, spread_px, (2, 6, 1, 2))
            hairs = (lock + drift[0] * (1 - _ALONG) + drift[1] * _ALONG)[:, : rng.integers(10, 13)]
            colour = (example.hair_colour + 4) * sheen * np.exp(rng.normal(0, 0.25))
            lines = list((hairs * 32).astype(np.int32))
            thickness = int(rng.integers(1, 3))
            cv2.polylines(layer, lines, False, [*colour.tolist(), 255], thickness, shift=4)
    return cv2.resize(layer, _SIZE, interpolation=cv2.INTER_AREA)


def borrowed_hair(rng: Generator, example: Example, donor: Example) -> Pixels:
    """An RGBA layer of another head's hair, drawn in a little so that it hangs over the face."""
    theirs, ours = (each.landmarks.points_px[OUTLINE, :2] for each in (donor, example))
    middle = ours.mean(axis=0)
    ours = middle + (ours - middle) * rng.uniform(0.8, 1) + rng.normal((0, 4), 4)
    to_ours = np.linalg.lstsq(np.column_stack([theirs, np.ones(len(theirs))]), ours)[0].T
    # The labels are coarse, and their edge may hold some of the donor's skin.
    hair = cv2.erode(np.uint8(255) * (donor.allowed == labels.HAIR), np.ones((4, 4), np.uint8))
    return cv2.warpAffine(np.dstack([donor.pixels, cv2.blur(hair, (3, 3))]), to_ours, _SIZE)


def face_mask(rng: Generator, example: Example, examples: Sequence[Example]) -> Pixels:
    """An RGBA layer of cloth from the nose or the mouth down, as a mask or a scarf is worn."""
    points = example.landmarks.points_px[:, :2]
    top = points[[116, 118, 197, 347, 345] if rng.random() < 0.7 else [132, 207, 0, 427, 361]]
    jaw = points[OUTLINE[9:28]]
    jaw = jaw + (jaw - points[1]) * rng.uniform(0.02, 0.25)
    return _cloth(rng, np.concatenate([top + rng.normal(0, 2, top.shape), jaw]), examples)


def hat(rng: Generator, example: Example, examples: Sequence[Example]) -> Pixels:
    """An RGBA layer that comes down over the forehead, at times as far as the eyes."""
    points, width_px = example.landmarks.points_px[:, :2], example.landmarks.width_px
    across = np.linspace(-1, 1, 16)
    half_width_px = width_px * rng.uniform(0.52, 0.85)
    drop = (
        rng.uniform(-0.22, 0.05) + rng.normal(0.05, 0.12) * across**2 + rng.normal(0, 0.07) * across
    )
    middle_x = points[[162, 389], 0].mean()
    brim = np.column_stack([middle_x + across * half_width_px, points[9, 1] + width_px * drop])
    crown = np.column_stack([across * 0.56, -0.3 - 0.45 * np.sqrt(1 - across**2)]) * width_px
    return _cloth(
        rng, np.concatenate([brim, np.add(crown[::-1], (middle_x, points[9, 1]))]), examples
    )


def _cloth(rng: Generator, outline_px: Floats, examples: Sequence[Example]) -> Pixels:
    alpha = np.zeros(_SIZE, np.uint8)
    cv2.fillPoly(alpha, [(outline_px * 16).astype(np.int32)], 255, cv2.LINE_AA, 4)
    texture = random_texture(rng, examples)
    folds = 1 + rng.uniform(0.03, 0.15) * smooth_noise(rng, (int(rng.integers(4, 30)), 5))
    return np.dstack([cv2.resize(cv2.convertScaleAbs(texture * folds[..., None]), _SIZE), alpha])
