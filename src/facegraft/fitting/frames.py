"""The frames of spectacles, to the pixel: to keep a target's, and to erase a source's.

The segmenter marks a band in which a frame lies, several times as wide as a wire one. Taking all of
that band for frame would keep the old face's brows and lids, and lose the new one's.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import inlined, kernel
from facegraft.media.colour import to_uint8
from facegraft.model.face import Texture
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import BROWS, LEFT_EYE, RIGHT_EYE, loop
from facegraft.model.light import Light
from facegraft.model.mask import Box, Mask, box_around, scale_of, within
from facegraft.rendering.membrane import membrane

# A frame is what differs, by this range of log level, from the median of five cells across.
CELL_MM = 3.0
LINE_CONTRAST = (0.13, 0.3)
# One too thick for that differs by this range from the skin.
SOLID_CONTRAST = (0.9, 1.3)
# A patch that is spectacles over this width is a dark lens, all of it.
DARK_LENS_MM = 17.0
FEWEST_CELLS = 12
IN_BAND = (0.25, 0.6)
FEATURE_MARGIN_MM = 4.0
FEATURES = [*BROWS, loop(LEFT_EYE), loop(RIGHT_EYE)]
# Frames are erased on a grid of this size. What is wider than the second is left to the model.
ERASING_CELL_MM, WIDEST_ERASED_MM = 1.3, 7.0


@dataclass(frozen=True, eq=False)
class Frames:
    box: Box
    alpha: Pixels
    """uint8 over the box: 255 on frames and dark lenses."""


def find_frames(
    pixels: Pixels,
    box: Box,
    band: Mask,
    geometry: Geometry,
    light: Light,
) -> Frames | None:
    """The frames within a box of the picture, whose `pixels` are given. None if there are none.

    `band` is the segmenter's spectacles. On eyes and brows, which stand out as a frame does, it
    must be nearly certain.
    """
    rows, columns = np.nonzero(band.values > 0.3)
    if len(rows) < FEWEST_CELLS:
        return None
    model, px_per_mm = geometry.model, geometry.pose.px_per_mm
    landmarks = model.at_landmarks(geometry.vertices_px[:, :2])
    cells = np.rint(cv2.transform(landmarks[None], band.from_picture)[0] * 16).astype(np.int32)
    outlines, clear = [cells[feature] for feature in FEATURES], band.values.copy()
    cv2.fillPoly(clear, outlines, 0, shift=4)
    cv2.polylines(clear, outlines, True, 0, _cells(band, FEATURE_MARGIN_MM * px_per_mm), shift=4)

    clear = np.maximum(clear, 2.5 * band.values - np.float32(1.85))
    band = band.within(box)
    to_pixels = cv2.invertAffineTransform(band.from_picture)
    points_px = np.column_stack([columns, rows]) @ to_pixels[:, :2].T + to_pixels[:, 2]
    part = box_around(points_px, 2 * CELL_MM * px_per_mm, pixels.shape)
    near = np.ascontiguousarray(to_uint8(pixels[within(part)]))
    usual = cv2.resize(cv2.medianBlur(_reduced(near, CELL_MM * px_per_mm), 5), near.shape[1::-1])
    skin = light.shading[model.region("eyes") > 0].mean(axis=0).astype(np.float32)
    places = replace(band, values=clear), _dark_lenses(band, px_per_mm)
    return Frames(part, _stand_out(near, usual, skin, *(each.over(part) for each in places)))


def without_frames(texture: Texture, frames: Frames) -> Texture:
    """The texture with skin drawn across its frames, and unsure where they are too wide."""
    pixels, cell_px = texture.pixels.copy(), max(ERASING_CELL_MM * texture.px_per_mm, 1)
    near = pixels[within(frames.box)]
    alpha = _reduced(frames.alpha, cell_px)
    gone = np.minimum(alpha * np.float32(3 / 255), 1)
    # A frame's soft edge goes with it.
    gone = np.minimum(2.5 * cv2.GaussianBlur(gone, (3, 3), 0), 1)
    known = (1 - gone) ** 2
    skin = membrane(_reduced(near, cell_px) * known[..., None], known)
    size = near.shape[1::-1]
    share = cv2.resize(gone, size)
    near[:] = cv2.blendLinear(cv2.resize(skin, size).astype(np.uint8), near, share, 1 - share)

    side = round(WIDEST_ERASED_MM / ERASING_CELL_MM) | 1
    wide: Floats = cv2.blur(alpha, (side, side)) / np.float32(255)
    wide = cv2.dilate(np.clip((wide - 0.7) * 5, 0, 1), np.ones((side, side), np.uint8))
    x, y = wide.shape[1] / size[0], wide.shape[0] / size[1]
    lost = Mask(wide, np.array([[x, 0, -x * frames.box[0]], [0, y, -y * frames.box[1]]]))
    sure = texture.confidence
    kept = 1 - lost.on_grid_of(sure)
    return replace(texture, pixels=pixels, confidence=replace(sure, values=sure.values * kept))


def _reduced(image: Pixels, cell_px: float) -> Pixels:
    size = [max(round(side / cell_px), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _dark_lenses(band: Mask, px_per_mm: float) -> Mask:
    side = _cells(band, DARK_LENS_MM * px_per_mm) | 1
    core = cv2.erode(band.values, np.ones((side, side), np.uint8))
    whole = cv2.dilate(np.clip(3 * core - 1.2, 0, 1), np.ones((2 * side + 1,) * 2, np.uint8))
    return replace(band, values=whole * band.values)


def _cells(mask: Mask, length_px: float) -> int:
    return max(round(length_px * scale_of(mask.from_picture)), 1)


@kernel
def _stand_out(pixels: Pixels, usual: Pixels, skin: Floats, band: Floats, dark: Floats) -> Pixels:
    frames = np.zeros(band.shape, np.uint8)
    for y in range(band.shape[0]):
        for x in range(band.shape[1]):
            inside, lens = _ramp(band[y, x], IN_BAND), _ramp(dark[y, x], IN_BAND)
            if not inside + lens:
                continue
            line = solid = 1.0
            for k in range(3):
                level, around, plain = pixels[y, x, k] + 12.0, usual[y, x, k] + 12.0, skin[k] + 12.0
                line = max(line, level / around, around / level)
                solid = max(solid, level / plain, plain / level)
            frame = max(_ramp(np.log(line), LINE_CONTRAST), _ramp(np.log(solid), SOLID_CONTRAST))
            frames[y, x] = 255 * max(inside * frame, lens)
    return frames


@inlined
def _ramp(value: float, span: tuple[float, float]) -> float:
    return min(max((value - span[0]) / (span[1] - span[0]), 0.0), 1.0)
