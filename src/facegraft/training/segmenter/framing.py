"""A window on an example, placed as imperfect landmarks would place it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from facegraft.arrays import Floats, Pixels
from facegraft.perception.crops import Square
from facegraft.perception.segmenter import move_points
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, HEAD_SIZE, Example

HEAD_SIDES_PX = (140, 225)
"""The range of sizes at which the network learns to see a head."""


@dataclass(eq=False)
class View:
    """`allowed` is half as wide as `pixels`, as the network's answer is."""

    pixels: Pixels
    allowed: Pixels
    points_px: Floats
    face_width_px: float


def frame(rng: Generator, example: Example, size: int, error: float) -> View:
    """A random window on the example. `error` is the landmarks' error, in face widths."""
    head_side_px = math.exp(rng.uniform(*np.log(HEAD_SIDES_PX)))
    side_px = HEAD_SIZE * size / head_side_px
    # A window smaller than the head is placed at random, more often low than on the crown.
    room_px = max(HEAD_SIZE - side_px, 0)
    shift_px = rng.normal(0, 3 + 80 * error, 2) + room_px * rng.uniform((-0.3, -0.25), (0.3, 0.5))
    x, y = (shift_px + EXAMPLE_SIZE / 2).tolist()
    square = Square((x, y), side_px, rng.normal(0, 0.05 + 2 * error))
    stretch = math.exp(rng.normal(0, 0.06)) * (1 if rng.random() < 0.5 else -1)
    shear = rng.normal(0, 0.04)
    askew = np.array([[stretch, shear, x * (1 - stretch) - y * shear], [0, 1, 0], [0, 0, 1]])
    to_input, to_label = (square.to_crop(n) @ askew for n in (size, size // 2))
    pixels = cv2.warpAffine(example.pixels, to_input, (size, size), borderMode=cv2.BORDER_REPLICATE)
    allowed = cv2.warpAffine(
        example.allowed,
        to_label,
        (size // 2, size // 2),
        flags=cv2.INTER_NEAREST,
        borderValue=labels.ANYTHING,
    )
    points_px = move_points(example.landmarks.points_px, to_input)
    return View(pixels, allowed, points_px, example.landmarks.width_px * size / side_px)


def cut_off(rng: Generator, view: View) -> None:
    """Repeat one row or column out to a side, as a crop does beyond the picture's edge."""
    turns, cells = int(rng.integers(4)), int(len(view.allowed) * rng.uniform(0.08, 0.35))
    for plane, depth in (view.pixels, 2 * cells), (view.allowed, cells):
        turned = np.rot90(plane, turns)
        turned[:depth] = turned[depth]


def strayed_points(rng: Generator, view: View, error: float) -> Floats:
    skew = rng.normal(0, error, (3, 2)).astype(np.float32)
    about_nose = view.points_px - view.points_px[1]
    return np.asarray(view.points_px + about_nose @ (1.5 * skew[:2]) + skew[2] * view.face_width_px)
