"""Masks as colours over a picture, for the person who corrects them."""

from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.layers import draw
from facegraft.compositing.matte import soft_matte
from facegraft.media.colour import to_uint8
from facegraft.method import Method
from facegraft.model.mask import hull
from facegraft.model.segmentation import FACE_PARTS, Part
from facegraft.studio.editing.face import EditedFace
from facegraft.studio.editing.window import Window, seen_through

Colour = tuple[int, int, int]

TINTS = {Part.HAIR: (255, 150, 0), Part.OTHER: (235, 40, 200), Part.FACE: (20, 210, 160)}
OPACITY = 0.38


def tinted(window: Window, face: EditedFace, method: Method) -> Window:
    """The face that may be replaced, the hair, and whatever else lies over the face."""
    seen, pixels = seen_through(window, face.analysis(method)), window.picture.pixels
    assert seen.segmentation
    box = 0, 0, pixels.shape[1], pixels.shape[0]
    bare, hair, other = (
        soft_matte(pixels, seen.segmentation, parts, box)
        for parts in (FACE_PARTS, [Part.HAIR], [Part.OTHER, Part.SPECTACLES])
    )
    outline = hull(seen.landmarks.points_px, pixels.shape)
    canvas = to_uint8(pixels).copy()
    for part, matte in ((Part.FACE, bare), (Part.HAIR, hair), (Part.OTHER, other * outline)):
        tint(canvas, matte, TINTS[part])
    return replace(window, picture=replace(window.picture, pixels=canvas, alpha=None))


def tint(canvas: Pixels, matte: Floats, colour: Colour, opacity: float = OPACITY) -> None:
    """In place, on a uint8 canvas."""
    paint = cv2.merge([np.full(matte.shape, level, np.uint8) for level in colour])
    draw(canvas, 0, 0, paint, cv2.convertScaleAbs(matte, alpha=255 * opacity))
