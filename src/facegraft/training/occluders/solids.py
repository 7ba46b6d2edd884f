"""Meshes placed by the fitted pose, and hidden where the head is nearer (Nirkin et al. 2017)."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.model.geometry import Geometry
from facegraft.rendering.rasteriser import rasterise
from facegraft.rendering.surface import vertex_normals
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example
from facegraft.training.occluders.meshes import Mesh, join, random_spectacles
from facegraft.training.occluders.sprites import NEIGHBOURS, NO_TINT, cast_shadow, paste
from facegraft.training.occluders.textures import random_colour, random_texture, smooth_noise

_SIZE = EXAMPLE_SIZE, EXAMPLE_SIZE
SUNGLASSES_SHARE = 0.2
_METALS = np.array([[205, 175, 115], [190, 190, 195], [110, 85, 65], [75, 70, 70]], np.float32)


def wear_spectacles(rng: Generator, example: Example) -> Pixels:
    """Put on clear, tinted or dark lenses, with reflections and the frame's shadow.

    Returns how much of each pixel the frame or a dark lens covers, from 0 to 255.
    """
    is_dark = rng.random() < SUNGLASSES_SHARE
    frame, lenses = random_spectacles(rng, example.landmarks_mm, large=is_dark)
    kind = rng.random()
    colour = _METALS[rng.integers(len(_METALS))] if kind < 0.45 else random_colour(rng)
    colour = colour * (0.2 if kind > 0.62 else 1)
    layer = _draw(rng, frame, example.geometry, colour)
    if rng.random() < 0.4:
        # Frames of metal or tortoiseshell vary in brightness along their length.
        glints = np.exp(rng.uniform(0.2, 0.7) * smooth_noise(rng, (30, 30), EXAMPLE_SIZE))
        layer[..., :3] = cv2.convertScaleAbs(layer[..., :3] * glints[..., None])
    lens = np.full((len(lenses.triangles), 4), 255, np.uint8)
    glass = _render(lenses, example.geometry, lens)[..., 3] / np.float32(255)

    pixels, allowed = example.pixels, example.allowed
    if rng.random() < 0.3:
        cast_shadow(rng, pixels, layer[..., 3])
    if rng.random() < 0.55:
        # A flash or the sun casts the frame's shadow on the cheeks.
        outline = cv2.convertScaleAbs(cv2.blur(layer[..., 3], (2, 2)), alpha=rng.uniform(1, 2.5))
        cast_shadow(rng, pixels, outline, softest_px=4)
    _look_through(rng, pixels, glass, is_dark)
    allowed[glass > 0.4] = labels.SPECTACLES if is_dark else labels.LENS
    # A wire is finer than the network's output, so its label is drawn wider than it is.
    allowed[cv2.blur(layer[..., 3], (2, 2), anchor=(0, 0)) > 35] = labels.SPECTACLES
    paste(pixels, allowed, layer, NO_TINT, labels.SPECTACLES)
    if rng.random() < 0.5:
        # Without a blur the frame would always be sharper than the photo.
        near = cv2.dilate(layer[..., 3], NEIGHBOURS)
        cv2.copyTo(cv2.GaussianBlur(pixels, (3, 3), rng.uniform(0.5, 1)), near, pixels)
    return np.maximum(layer[..., 3], cv2.convertScaleAbs(glass, alpha=255 * is_dark))


def solid_layer(rng: Generator, mesh: Mesh, example: Example, others: Sequence[Example]) -> Pixels:
    """An RGBA layer of the mesh before this head, in a random material."""
    layer = _draw(rng, mesh, example.geometry, np.full(3, 200, np.float32))
    surface = cv2.resize(random_texture(rng, others), _SIZE)
    layer[..., :3] = cv2.multiply(layer[..., :3], surface, scale=rng.choice([0.25, 1]) / 200)
    return layer


def _render(mesh: Mesh, head: Geometry, colours: Pixels) -> Pixels:
    """The RGBA layer of what the head does not hide. `colours` is (triangles, 4)."""
    both = join([mesh, Mesh(head.vertices_mm, head.model.triangles)])
    points = head.pose.scaled(2).project(both.vertices_mm)
    own = points[: len(mesh.vertices_mm), :2] / 2
    left, top = own.min(axis=0).clip(0, EXAMPLE_SIZE - 1).astype(int)
    right, bottom = own.max(axis=0).clip(0, EXAMPLE_SIZE - 1).astype(int) + 1
    points[:, :2] -= 2 * left, 2 * top
    width, height = int(right - left), int(bottom - top)
    triangle: Indices = rasterise(points, both.triangles, (2 * height, 2 * width)).triangle
    # The head's triangles and the empty pixels both take the last row, which is transparent.
    palette = np.vstack([colours, np.zeros(4, np.uint8)])
    drawn = palette.take(np.minimum(triangle, len(colours)), axis=0)
    averaged = cv2.resize(drawn, (width, height), interpolation=cv2.INTER_AREA)
    layer = np.zeros((*_SIZE, 4), np.uint8)
    layer[top:bottom, left:right] = cv2.cvtColor(averaged, cv2.COLOR_mRGBA2RGBA)
    return layer


def _draw(rng: Generator, mesh: Mesh, head: Geometry, colour: Floats) -> Pixels:
    normals = vertex_normals(mesh.vertices_mm, mesh.triangles)[mesh.triangles].mean(axis=1)
    light = rng.normal((0, -0.4, -1), 0.5)
    facing = np.abs(normals @ head.pose.rotation.T @ (light / np.linalg.norm(light)))[:, None]
    shades = colour * (0.45 + 0.65 * facing) + rng.uniform(0, 220) * facing**24
    opaque = np.column_stack([shades.clip(0, 255), np.full(len(shades), 255)])
    return _render(mesh, head, opaque.astype(np.uint8))


def _look_through(rng: Generator, pixels: Pixels, glass: Floats, is_dark: bool) -> None:
    left, top, width, height = cv2.boundingRect((glass > 0).view(np.uint8))
    if not width:
        return
    box = np.s_[top : top + height, left : left + width]
    hue = (random_colour(rng) + 60) / 315
    if is_dark:
        fade = np.linspace(1, rng.uniform(1, 2.2), height)[:, None, None]
        passed, shine = hue * rng.uniform(0, 0.3) * fade, rng.choice([15, 50, 160])
    else:
        passed = hue ** rng.choice([0, 0, 0.15, 0.5]) * rng.uniform(0.84, 1)
        shine = rng.choice([0, 0, 30, 60, 130])
    cells = int(rng.integers(6, 60))
    glare = smooth_noise(rng, (cells, cells), EXAMPLE_SIZE)[box] - rng.uniform(-0.3, 1.6)
    reflected = shine * glare.clip(0, 1)[..., None] * hue**0.5 + rng.uniform(0, 14)
    behind = pixels[box] * passed + reflected
    pixels[box] = (pixels[box] + glass[box][..., None] * (behind - pixels[box])).clip(0, 255)
