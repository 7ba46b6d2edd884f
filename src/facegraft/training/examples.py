"""A labelled face, cut out upright and ready to be augmented."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.geometry import fit_geometry
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import crop
from facegraft.perception.segmenter import head_square, move_points
from facegraft.training import labels

EXAMPLE_SIZE, HEAD_SIZE = 224, 192
"""An example is larger than the square that the segmenter sees, so that can turn and shift."""


@dataclass(frozen=True, eq=False)
class Example:
    """`pixels` is (EXAMPLE_SIZE, EXAMPLE_SIZE, 3) uint8; `allowed` holds its `labels` bits."""

    pixels: Pixels
    allowed: Pixels
    landmarks: Landmarks

    def copy(self) -> Example:
        """With pixels and labels of its own to change. The fit is shared."""
        twin = replace(self, pixels=self.pixels.copy(), allowed=self.allowed.copy())
        vars(twin)["geometry"] = self.geometry
        return twin

    @cached_property
    def geometry(self) -> Geometry:
        return fit_geometry(self.landmarks)

    @cached_property
    def landmarks_mm(self) -> Floats:
        return self.geometry.model.at_landmarks(self.geometry.vertices_mm)

    @cached_property
    def skin_colour(self) -> Floats:
        return self._median_colour(labels.FACE, otherwise=(190, 140, 120))

    @cached_property
    def hair_colour(self) -> Floats:
        return self._median_colour(labels.HAIR, otherwise=(50, 38, 30))

    def _median_colour(self, label: int, otherwise: tuple[int, int, int]) -> Floats:
        colours = self.pixels[::4, ::4][self.allowed[::4, ::4] == label]
        return np.array(np.median(colours, axis=0) if len(colours) else otherwise, np.float32)


def cut_example(pixels: Pixels, landmarks: Landmarks, allowed: Pixels | None = None) -> Example:
    """Cut one head out of a picture and of its labels. Without labels anything is allowed."""
    square = head_square(landmarks)
    square = replace(square, side_px=square.side_px * EXAMPLE_SIZE / HEAD_SIZE)
    to_crop, size = square.to_crop(EXAMPLE_SIZE), (EXAMPLE_SIZE, EXAMPLE_SIZE)
    depth_px = landmarks.points_px[:, 2] * (EXAMPLE_SIZE / square.side_px)
    points_px = np.column_stack([move_points(landmarks.points_px, to_crop), depth_px])
    if allowed is None:
        allowed = np.full(size, labels.ANYTHING, np.uint8)
    else:
        allowed = cv2.warpAffine(
            allowed, to_crop, size, flags=cv2.INTER_NEAREST, borderValue=labels.ANYTHING
        )
    return Example(
        crop(pixels, square, EXAMPLE_SIZE), allowed, Landmarks(points_px.astype(np.float32))
    )
