"""The frames of spectacles, to the pixel: to keep a target's, and to erase a source's."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.kernels import inlined, kernel
from facegraft.model.appearance import LUMA
from facegraft.model.face import Texture
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.mask import Box, Mask, box_around, ramp, scale_of, within
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.spectacles import Unveiling, see_through_spectacles

# Of the segmenter's crop, which a pair fills a twentieth of.
LEAST_EYEWEAR_SHARE = 0.006
# A target's pixel stays over this range of the network's probability, if it also differs from the
# bare face by this range of log level. The second places a wire finer than the network can.
KEPT_PROBABILITY, KEPT_CONTRAST = (0.1, 0.4), (0.04, 0.16)
ERASED_PROBABILITY = (0.25, 0.7)
# A patch that is spectacles over this width is a dark lens, all of it.
DARK_LENS_MM = 15.0
_CHEEKS = [234, 454]


@dataclass(frozen=True, eq=False)
class Spectacles:
    unveiling: Unveiling
    dark_lenses: Mask


def find_spectacles(
    pixels: Pixels, geometry: Geometry, segmentation: Segmentation
) -> Spectacles | None:
    """None if the face wears none."""
    eyewear = Mask.of_parts(segmentation, [Part.SPECTACLES, Part.LENS])
    if np.count_nonzero(eyewear.values > 0.5) < LEAST_EYEWEAR_SHARE * eyewear.values.size:
        return None
    model, px_per_mm = geometry.model, geometry.pose.px_per_mm
    width_px = math.dist(*model.at_landmarks(geometry.vertices_mm)[_CHEEKS]) * px_per_mm
    unveiling = see_through_spectacles(pixels, model.at_landmarks(geometry.vertices_px), width_px)
    band = Mask(unveiling.frames, unveiling.from_picture)
    # Either network alone takes some dark lenses for clear ones.
    marked = Mask.of_parts(segmentation, [Part.SPECTACLES]).on_grid_of(band)
    band = replace(band, values=np.maximum(band.values, marked))
    side = round(DARK_LENS_MM * px_per_mm * scale_of(band.from_picture)) | 1
    core = ramp(cv2.erode(band.values, np.ones((side, side), np.uint8)), 0.25, 0.5)
    whole = cv2.dilate(core, np.ones((2 * side + 1,) * 2, np.uint8))
    dark_lenses = replace(band, values=whole * ramp(band.values, 0.15, 0.45))
    return Spectacles(replace(unveiling, frames=band.values), dark_lenses)


def frames_over(spectacles: Spectacles, pixels: Pixels, box: Box) -> Pixels:
    """uint8 over a box of the picture: 255 on frames and dark lenses."""
    shown, unveiling = pixels[within(box)], spectacles.unveiling
    alpha = np.zeros(shown.shape[:2], np.uint8)
    part, (bare, frames) = _spread(unveiling, box, unveiling.bare, unveiling.frames)
    dark = spectacles.dark_lenses.within(box).over(part)
    unit = 255 / np.iinfo(pixels.dtype).max
    _stand_out(shown[within(part)], unit, bare, frames, dark, alpha[within(part)])
    return alpha


def without_spectacles(texture: Texture, box: Box, spectacles: Spectacles) -> Texture:
    """The texture, which is that box of the picture, made bare. Dark lenses leave it unsure."""
    pixels, unveiling = texture.pixels.copy(), _in_skin_hue(spectacles.unveiling, texture.light)
    maps = unveiling.bare, unveiling.frames, unveiling.change
    part, (bare, frames, change) = _spread(unveiling, box, *maps)
    # Tint and shadow are smooth, so taking them out leaves the photo's own fine detail.
    cleared = cv2.add(pixels[within(part)], change, dtype=cv2.CV_32F)
    gone = ramp(frames, *ERASED_PROBABILITY)
    pixels[within(part)] = cv2.blendLinear(bare, cleared, gone, 1 - gone).clip(0, 255)
    sure = texture.confidence
    lost = cv2.dilate(spectacles.dark_lenses.within(box).on_grid_of(sure), np.ones((5, 5)))
    return replace(
        texture, pixels=pixels, confidence=replace(sure, values=sure.values * (1 - lost))
    )


def _in_skin_hue(unveiling: Unveiling, light: Light) -> Unveiling:
    """The network leaves a ghost of a brightly coloured frame."""
    skin, bare = light.shading[::16].mean(axis=0) + 1, unveiling.bare
    near = ramp(cv2.blur(unveiling.frames, (3, 3)), 0.1, 0.35)[..., None]
    shift = near * ((bare @ LUMA)[..., None] * (skin / (skin @ LUMA)) - bare).astype(np.float32)
    return replace(unveiling, bare=bare + shift, change=unveiling.change + shift)


def _spread(unveiling: Unveiling, box: Box, *maps: Floats) -> tuple[Box, list[Floats]]:
    """The part of the box that the band covers, and its maps over it."""
    to_band = Mask(unveiling.frames, unveiling.from_picture).within(box).from_picture
    height, width = unveiling.frames.shape
    corners = np.array([[[0, 0], [width, 0], [0, height], [width, height]]], np.float32)
    corners_px = cv2.transform(corners, cv2.invertAffineTransform(to_band))[0]
    part = box_around(corners_px, 0, (box[3] - box[1], box[2] - box[0]))
    return part, [Mask(each, to_band).over(part) for each in maps]


@kernel
def _stand_out(
    pixels: Pixels, unit: float, bare: Floats, frames: Floats, dark: Floats, alpha: Pixels
) -> None:
    for y in range(alpha.shape[0]):
        for x in range(alpha.shape[1]):
            frame = _ramp(frames[y, x], KEPT_PROBABILITY)
            if frame:
                ratio = 1.0
                for k in range(3):
                    level, plain = pixels[y, x, k] * unit + 12.0, max(bare[y, x, k], 0) + 12.0
                    ratio = max(ratio, level / plain, plain / level)
                frame *= _ramp(np.log(ratio), KEPT_CONTRAST)
            alpha[y, x] = 255 * max(frame, dark[y, x])


@inlined
def _ramp(value: float, span: tuple[float, float]) -> float:
    return min(max((value - span[0]) / (span[1] - span[0]), 0.0), 1.0)
