"""Rough places of faces within one square of a picture: BlazeFace (Bazarevsky et al. 2019)."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.perception import weights
from facegraft.perception.crops import Square, crop, white
from facegraft.perception.networks import Network

SAME_FACE = 0.4
"""Two answers whose centres are within this many box sides are of one face."""


@dataclass(frozen=True)
class Detection:
    """A square from about the brows to the chin, turned with the eyes."""

    square: Square
    score: float
    scout_score: float = 0.0
    """Of the scout's tip that led to it."""
    nose_px: tuple[float, float] = (math.nan, math.nan)
    eye_gap_px: float = math.nan

    @property
    def framing(self) -> Square:
        """The square that the landmark network most likely wants (medians over 120 photos)."""
        (x, y), side_px, roll_rad = self.square.centre_px, self.square.side_px, self.square.roll_rad
        rise_px = 0.043 * side_px
        centre_px = (x + rise_px * math.sin(roll_rad), y - rise_px * math.cos(roll_rad))
        return Square(centre_px, 1.616 * side_px, roll_rad)


@dataclass(frozen=True)
class Detector:
    model: weights.Model
    input_size: int
    grids: tuple[tuple[int, int], ...]
    """For each layer of anchors: cells along a side, and anchors in a cell."""


NEAR = Detector(weights.NEAR_DETECTOR, 128, ((16, 2), (8, 6)))
FAR = Detector(weights.FAR_DETECTOR, 192, ((48, 1),))


def detect(pixels: Pixels, view: Square, detector: Detector, min_score: float) -> list[Detection]:
    """The faces that are roughly upright in `view`, the surest first."""
    network, anchors = _load(detector)
    patch = crop(pixels, view, detector.input_size, samples=2, black_border=True)
    boxes, logits = network(
        cv2.addWeighted(patch, 2 / white(patch), patch, 0, -1, dtype=cv2.CV_32F)
    )
    (hits,) = np.nonzero(logits[:, 0] > math.log(min_score / (1 - min_score)))
    if not len(hits):
        return []
    scores = 1 / (1 + np.exp(-logits[hits, 0]))
    # Columns: the centre, the box's size, the eye on the left, the other eye and the nose.
    boxes = boxes[hits, :10]
    boxes[:, :2] += anchors[hits]
    boxes[:, 8:] += anchors[hits]
    (cos, _, x0), (sin, _, y0) = view.to_picture(detector.input_size).tolist()
    step = view.side_px / detector.input_size
    detections = []
    while len(scores):
        best = scores.argmax()
        same = np.hypot(*(boxes[:, :2] - boxes[best, :2]).T) <= SAME_FACE * abs(boxes[best, 2])
        mean = scores[same] @ boxes[same] / scores[same].sum()
        x, y, width, height, left_x, left_y, right_x, right_y, nose_x, nose_y = mean.tolist()
        roll_rad = view.roll_rad + math.atan2(right_y - left_y, right_x - left_x)
        centre_px = (cos * x - sin * y + x0, sin * x + cos * y + y0)
        square = Square(centre_px, step * max(width, height, 1), roll_rad)
        nose_px = (cos * nose_x - sin * nose_y + x0, sin * nose_x + cos * nose_y + y0)
        eye_gap_px = step * math.hypot(right_x - left_x, right_y - left_y)
        detections.append(Detection(square, float(scores[best]), 0.0, nose_px, eye_gap_px))
        boxes, scores = boxes[~same], scores[~same]
    return detections


@cache
def _load(detector: Detector) -> tuple[Network, Floats]:
    """The network, and the (n, 2) centres of its anchors in the crop's pixels."""
    layers = []
    for cells, per_cell in detector.grids:
        centres = (np.arange(cells, dtype=np.float32) + 0.5) * (detector.input_size / cells) - 0.5
        grid = np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2)
        layers.append(grid.repeat(per_cell, axis=0))
    return Network(weights.load(detector.model)), np.concatenate(layers)
