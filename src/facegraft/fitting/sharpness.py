"""How blurred a face is, from how little its steepest edges lose when they are blurred again."""

import math

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import kernel
from facegraft.model.geometry import Geometry
from facegraft.model.mask import box_around, within

# Everybody has edges around the eyes, whatever their skin is like.
MARGIN_MM = 8.0
REBLUR_MM = 0.7
MOST_BLUR_MM = 3.0


def blur_px(pixels: Pixels, geometry: Geometry) -> float:
    """The standard deviation of the Gaussian that would blur a sharp edge as much."""
    px_per_mm = geometry.pose.px_per_mm
    eyes_px = geometry.vertices_px[geometry.model.eye_rims.ravel()]
    box = box_around(eyes_px, MARGIN_MM * px_per_mm + 2, pixels.shape)
    green = pixels[within(box)][..., 1].astype(np.float32)
    reblur_px = max(REBLUR_MM * px_per_mm, 1.0)
    kept = _steepness(cv2.GaussianBlur(green, (0, 0), reblur_px)) / (_steepness(green) + 1e-6)
    # Across a step, the sum of the gradient's fourth power goes as the blur to the power of -3.
    ratio = min(kept ** (1 / 3), 0.99)
    return float(min(reblur_px * ratio / math.sqrt(1 - ratio**2), MOST_BLUR_MM * px_per_mm))


@kernel
def _steepness(image: Floats) -> float:
    total = 0.0
    for y in range(len(image) - 1):
        here, below = image[y], image[y + 1]
        for x in range(len(here) - 1):
            falling, rising = below[x + 1] - here[x], below[x] - here[x + 1]
            total += np.float64(falling * falling + rising * rising) ** 2
    return total
