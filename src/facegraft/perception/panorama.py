"""An equirectangular picture as a viewer shows it, where that differs from how it is stored."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.mask import Box, resample, within

# Each view's tilt above the horizon and its field of view: the seam, the ceiling and the floor.
VIEWS_DEG = ((0, 110), (90, 120), (-90, 120))
UNMARKED_FROM_PX = 1920
FLAT_UP_TO_DEG = 45
"""Nearer to the horizon, a face is stored in about the shape that it has."""


@dataclass(frozen=True)
class Lens:
    """A square perspective view of the panorama that fills `frame`, turned toward its seam."""

    frame: Box
    tilt_deg: float
    field_deg: float

    @property
    def size_px(self) -> int:
        return math.ceil(2 * self._focal_px * math.tan(math.radians(self.field_deg) / 2))

    def view(self, pixels: Pixels) -> Pixels:
        return resample(pixels[within(self.frame)], _places(self), cv2.BORDER_WRAP)

    def to_picture(self, points_px: Floats) -> Floats:
        """From (..., 2) points of the view."""
        left, top, right, bottom = self.frame
        x, y = np.moveaxis(points_px - (self.size_px - 1) / 2, -1, 0)
        cos, sin = math.cos(math.radians(self.tilt_deg)), math.sin(math.radians(self.tilt_deg))
        down, ahead = cos * y - sin * self._focal_px, sin * y + cos * self._focal_px
        across = np.arctan2(x, ahead) / math.tau % 1 * (right - left)
        below = (np.arctan2(down, np.hypot(x, ahead)) / math.pi + 0.5) * (bottom - top)
        return np.stack([left + across - 0.5, top + below - 0.5], axis=-1)

    def to_view(self, x_px: Floats, y_px: Floats) -> tuple[Floats, Floats]:
        """From coordinates of the picture, which broadcast. What lies behind is far outside."""
        left, top, right, bottom = self.frame
        turn = (x_px - left + 0.5) * (math.tau / (right - left))
        dip = ((y_px - top + 0.5) / (bottom - top) - 0.5) * math.pi
        x, down, ahead = np.cos(dip) * np.sin(turn), np.sin(dip), np.cos(dip) * np.cos(turn)
        cos, sin = math.cos(math.radians(self.tilt_deg)), math.sin(math.radians(self.tilt_deg))
        depth = cos * ahead - sin * down
        scale, middle = self._focal_px / np.maximum(depth, 0.01), (self.size_px - 1) / 2
        x = np.where(depth > 0.01, x, 1)
        return x * scale + middle, (cos * down + sin * ahead) * scale + middle

    @property
    def _focal_px(self) -> float:
        """The middle of the view is as detailed as the horizon."""
        return (self.frame[2] - self.frame[0]) / math.tau


def panoramas_among(frames: Iterable[Box], *, is_marked: bool) -> list[Box]:
    """Editors drop the 360° mark, so a large frame twice as wide as it is high counts too."""
    return [
        (left, top, right, bottom)
        for left, top, right, bottom in frames
        if is_marked or right - left == 2 * (bottom - top) >= UNMARKED_FROM_PX
    ]


def lenses(frame: Box) -> list[Lens]:
    return [Lens(frame, *angles_deg) for angles_deg in VIEWS_DEG]


def is_flat(box: Box, frame: Box) -> bool:
    """Whether a box of the picture is neither cut by that panorama's seam nor bent by a pole."""
    left, top, right, bottom = frame
    if not (left <= (box[0] + box[2]) / 2 < right and top <= (box[1] + box[3]) / 2 < bottom):
        return True  # It is in the other eye's view.
    margin_px = (box[2] - box[0]) / 10
    reach_px = (bottom - top) * FLAT_UP_TO_DEG / 180
    is_level = abs((box[1] + box[3]) / 2 - (top + bottom) / 2) < reach_px
    return is_level and left + margin_px < box[0] and box[2] < right - margin_px


@lru_cache(maxsize=2 * len(VIEWS_DEG))
def _places(lens: Lens) -> Floats:
    """Where in its frame each pixel of the view lies."""
    steps = np.arange(lens.size_px, dtype=np.float32)
    places = lens.to_picture(np.dstack(np.meshgrid(steps, steps))) - lens.frame[:2]
    places[..., 1] = places[..., 1].clip(0, lens.frame[3] - lens.frame[1] - 1)
    return np.asarray(places, np.float32)
