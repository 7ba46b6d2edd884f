"""Part of a picture at a smaller scale, and faces that were analysed at full size moved into it.

What is composed there is a preview of the full result, since it rests on the same fit.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Box, box_around, within
from facegraft.pipeline.analyze import Analysis


@dataclass(frozen=True, eq=False)
class Window:
    """`picture` shows `box` of a larger one, resized by `scale`."""

    picture: Picture
    box: Box
    scale: float

    @property
    def to_full(self) -> Floats:
        """The (2, 3) map from its pixels to the larger picture's."""
        step = 1 / self.scale
        left, top = (edge + (step - 1) / 2 for edge in self.box[:2])
        return np.array([[step, 0, left], [0, step, top]])

    def point(self, full_px: tuple[float, float]) -> tuple[float, float]:
        x, y = (np.subtract(full_px, self.to_full[:, 2]) * self.scale).tolist()
        return x, y

    def box_of(self, full_box: tuple[float, float, float, float], margin_px: float) -> Box:
        corners_px = np.array([self.point(full_box[:2]), self.point(full_box[2:])])
        return box_around(corners_px, margin_px, self.picture.pixels.shape)

    def landmarks(self, face: Landmarks) -> Landmarks:
        points_px = (face.points_px - [*self.to_full[:, 2], 0]) * self.scale
        return Landmarks(points_px.astype(np.float32), face.score)

    def shows(self, face: Landmarks) -> bool:
        left, top, right, bottom = face.bounds_px
        box = self.box
        return left < box[2] and top < box[3] and right > box[0] and bottom > box[1]


def window_on(picture: Picture, longest_px: int, box: Box | None = None) -> Window:
    """`box`, by default the whole picture, with no side longer than `longest_px`."""
    box = box or (0, 0, picture.pixels.shape[1], picture.pixels.shape[0])
    sides = box[2] - box[0], box[3] - box[1]
    scale = min(max(longest_px / max(sides), 1 / min(sides)), 1.0)

    def cut(array: Pixels) -> Pixels:
        return cv2.resize(array[within(box)], None, None, scale, scale, cv2.INTER_AREA)

    alpha = None if picture.alpha is None else cut(picture.alpha)
    return Window(replace(picture, pixels=cut(picture.pixels), alpha=alpha), box, scale)


def seen_through(window: Window, face: Analysis) -> Analysis:
    """The same face, with its geometry, masks and light, in the window's picture."""
    to_full, pose, segmentation = window.to_full, face.geometry.pose, face.segmentation
    pose = replace(pose.scaled(window.scale), centre_px=window.point(pose.centre_px))
    if segmentation:
        to_crop = segmentation.crop_from_picture @ np.vstack([to_full, [0, 0, 1]])
        segmentation = replace(segmentation, crop_from_picture=to_crop)
    return replace(
        face,
        picture=window.picture,
        landmarks=window.landmarks(face.landmarks),
        geometry=replace(face.geometry, pose=pose),
        segmentation=segmentation,
        own_mask=face.own_mask and face.own_mask.moved(to_full),
        hair=face.hair and face.hair.moved(to_full),
        # A Phong light is more than a `Light` holds, and is fitted on a small crop in any case.
        own_light=face.own_light if face.method.light == "phong" else face.light,
    )
