"""A photo with its faces boxed and numbered."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks

FONT = cv2.FONT_HERSHEY_SIMPLEX
MIN_DIGIT_HEIGHT_PX = 11


class Rectangle(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def face_box(face: Landmarks, shape: tuple[int, ...]) -> Rectangle:
    """The pixels that hold the face, cut to a picture of this shape."""
    height, width = shape[:2]
    corners = np.clip(np.round(face.bounds_px), 0, [width - 1, height - 1] * 2)
    left, top, right, bottom = map(int, corners)
    return Rectangle(left, top, right - left + 1, bottom - top + 1)


def draw_numbers(picture: Picture, faces: Sequence[Landmarks]) -> Picture:
    """Numbers count from 1, and are large enough to read when the whole picture fits a screen."""
    pixels = picture.pixels.copy()
    full = int(np.iinfo(pixels.dtype).max)
    yellow = (full, round(0.85 * full), 0)
    boxes = [face_box(face, pixels.shape) for face in faces]
    for box in boxes:
        cv2.rectangle(pixels, box, yellow, max(1, max(pixels.shape) // 400))
    for number, box in enumerate(boxes, 1):
        digit_px = max(MIN_DIGIT_HEIGHT_PX, min(box.width // 2, max(pixels.shape) // 40))
        ink = _lettering(str(number), digit_px)
        top = max(box.top - len(ink), 0)
        tag = pixels[top : top + len(ink), box.left : box.left + ink.shape[1]]
        tag[:] = (1 - ink[: tag.shape[0], : tag.shape[1], None] / 255) * yellow
    # A new picture, so that the marks stay in colour on a grey photo.
    return Picture(pixels, metadata=picture.metadata, inputs=picture.inputs)


def _lettering(text: str, height_px: int) -> np.ndarray:
    """Coverage from 0 to 255, with a margin. OpenCV draws smooth text only in 8 bits."""
    thickness, margin = max(1, height_px // 8), height_px // 4
    scale = cv2.getFontScaleFromHeight(FONT, height_px, thickness)
    (width, height), _ = cv2.getTextSize(text, FONT, scale, thickness)
    ink = np.zeros((height + 2 * margin, width + 2 * margin), np.uint8)
    cv2.putText(ink, text, (margin, margin + height), FONT, scale, (255,), thickness, cv2.LINE_AA)
    return ink
