"""Mask and light without flicker and without lag, by the same pairs as the landmarks.

A frame's result depends only on the few frames about it, so a job can begin again anywhere.
"""

import math
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.kernels import kernel
from facegraft.model.light import Light
from facegraft.model.segmentation import Segmentation
from facegraft.pipeline.analyze import Analysis

MASK_RADIUS_FRAMES = 2
SIGMA_FRAMES = 2.0
MASK_TOLERANCE = 0.5
"""A probability. A hand that comes or goes within a pair moves it this far, and is not smeared."""
LIGHT_TOLERANCE = 0.05
"""Of the face's mean level. More than this is a flash or a lamp, which the new face shares."""
SHIMMER_MARGIN = 1.6
"""On the measured blur. A face that is sharper than its frame passes in a photo, but not moving."""


def steadied(own: Analysis, pairs: Sequence[tuple[Analysis, Analysis]]) -> Analysis:
    """`own` with the help of the same track's analyses 1, 2... frames before and after."""
    light = _light(own.light, [(before.light, after.light) for before, after in pairs])
    light = replace(light, blur_mm=SHIMMER_MARGIN * light.blur_mm)
    segmentation = own.segmentation
    if segmentation:
        others = [each.segmentation for pair in pairs[:MASK_RADIUS_FRAMES] for each in pair]
        segmentation = _segmentation(segmentation, [each for each in others if each])
    return replace(own, segmentation=segmentation, own_light=light)


def _nearness(step: int) -> float:
    return math.exp(-0.5 * (step / SIGMA_FRAMES) ** 2)


def _light(own: Light, pairs: list[tuple[Light, Light]]) -> Light:
    def level(light: Light) -> float:
        return float(light.shading.mean()) + 1

    lights, weights = [own], [1.0]
    for step, pair in enumerate(pairs, 1):
        disagreement = math.log(sum(map(level, pair)) / (2 * level(own))) / LIGHT_TOLERANCE
        lights += pair
        weights += [_nearness(step) * math.exp(-(disagreement**2))] * 2
    shares = [weight / sum(weights) for weight in weights]

    def mean(name: str) -> Any:
        return sum(share * getattr(each, name) for share, each in zip(shares, lights, strict=True))

    return Light(**{each.name: mean(each.name) for each in fields(Light)})


def _segmentation(own: Segmentation, others: list[Segmentation]) -> Segmentation:
    """The crops follow the head, so a cell shows the same part of it in each."""
    shape = own.probabilities.shape
    total, weights = own.probabilities.copy(), np.ones(shape[:2], np.float32)
    sized = [
        each.probabilities
        if each.probabilities.shape == shape
        else cv2.resize(each.probabilities, shape[1::-1])
        for each in others
    ]
    for step, pair in enumerate(zip(sized[::2], sized[1::2], strict=True), 1):
        _add_pair(own.probabilities, *pair, 2 * _nearness(step), total, weights)
    return replace(own, probabilities=total)


@kernel
def _add_pair(
    own: Floats, before: Floats, after: Floats, nearness: float, mean: Floats, weights: Floats
) -> None:
    """Update the running `mean`, which has `weights` so far."""
    height, width, parts = own.shape
    for y in range(height):
        for x in range(width):
            disagreement = np.float32(0)
            for part in range(parts):
                disagreement += abs(before[y, x, part] + after[y, x, part] - 2 * own[y, x, part])
            weight = nearness * max(1 - float(disagreement / (4 * MASK_TOLERANCE)) ** 2, 0.0)
            weights[y, x] += weight
            share = np.float32(weight / weights[y, x])
            for part in range(parts):
                pair = np.float32(0.5) * (before[y, x, part] + after[y, x, part])
                mean[y, x, part] += share * (pair - mean[y, x, part])
