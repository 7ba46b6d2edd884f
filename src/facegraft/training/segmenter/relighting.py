"""Darker skin and harder light than the photos have, from the fitted mesh."""

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats
from facegraft.rendering.rasteriser import rasterise
from facegraft.rendering.surface import vertex_normals
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example

_HALF = EXAMPLE_SIZE // 2
_MELANIN = np.array([1.0, 1.12, 1.15], np.float32)
"""How strongly melanin absorbs red, green and blue, relative to red."""


def relight(rng: Generator, example: Example) -> None:
    """Shade the head by a sun from any side and a sky of another colour, and deepen the skin."""
    head = example.geometry
    normals = vertex_normals(head.vertices_mm, head.model.triangles) @ head.pose.rotation.T
    sun = rng.normal((0, -0.3, -0.2), (1, 0.5, 0.4))
    lit = (normals @ (sun / np.linalg.norm(sun)) * rng.uniform(1, 4)).clip(0, 1)[:, None]
    sky = rng.uniform(0.2, 0.9) * np.exp(rng.normal(0, 0.14) * np.array([-1, 0, 1]))
    shading = sky + lit * (rng.uniform(0.9, 1.4) - sky)
    points = head.pose.scaled(0.5).project(head.vertices_mm)
    drawn = rasterise(points, head.model.triangles, (_HALF, _HALF))
    gains: Floats = drawn.interpolate(shading - shading.mean()) + float(shading.mean())

    skin = (example.allowed[::2, ::2] & labels.OTHER == 0) & (
        example.allowed[::2, ::2] & (labels.FACE | labels.SKIN) > 0
    )
    depth = cv2.blur(skin.astype(np.float32), (3, 3)) * max(rng.uniform(-0.6, 1.0), 0)
    gains *= np.exp(-depth[..., None] * _MELANIN)
    gains = cv2.resize(cv2.blur(gains, (2, 2)), (EXAMPLE_SIZE, EXAMPLE_SIZE))
    example.pixels[:] = cv2.multiply(example.pixels, gains, dtype=cv2.CV_8U)
