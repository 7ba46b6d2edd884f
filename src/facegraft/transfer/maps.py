"""A face laid flat on a small map, so that any two faces meet feature by feature."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.appearance import LUMA
from facegraft.model.face import Texture
from facegraft.model.mask import ramp, resample
from facegraft.model.morphable import MorphableModel
from facegraft.rendering.rasteriser import Fragments, rasterise

MAP_SIZE = 112, 128
"""Width and height."""
MAP_PX_PER_MM = 0.7
"""At the middle of the face."""
# The part of the model's `uv` that holds the face: its top left and its bottom right.
_WINDOW = np.array([[0.09, 0.10], [0.91, 0.98]], np.float32)
# Skin counts from the first of these cosines of the viewing angle, and fully from the second.
_FACING = 0.05, 0.35


@dataclass(frozen=True, eq=False)
class FaceMap:
    pixels: Pixels
    """(height, width, 3) uint8."""
    seen: Floats
    """(height, width): from 0 to 1, how well the photo shows the face there."""
    attitude: Floats
    """See `ShapeRegressor.attitude`."""

    @cached_property
    def pedestal(self) -> float:
        """What is added before the logarithm, to calm noise near black.

        It follows the exposure, so that a dim photo gives the same logarithms as a bright one.
        """
        level = np.vdot(self.pixels[::4, ::4, 1], self.seen[::4, ::4])
        return float(0.1 * level / (self.seen[::4, ::4].sum() + 1) + 2)

    @cached_property
    def log_table(self) -> Floats:
        """(256,): the logarithm of each level, about 0 for that of the face."""
        levels = np.arange(256, dtype=np.float32)
        return np.asarray(np.log((levels + self.pedestal) / (11 * self.pedestal)), np.float32)

    @cached_property
    def planes(self) -> Floats:
        """(4, height, width): log colour, and `seen`.

        Only luma is logarithmic. Each channel differs from it by its share, since the logarithm of
        a channel that is nearly black, as blue is in warm light, would be all noise.
        """
        luma = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)
        share = 1 / (luma + np.float32(self.pedestal))
        base = cv2.LUT(luma, self.log_table) - luma * share
        return np.stack([*(base + plane * share for plane in cv2.split(self.pixels)), self.seen])


def face_map(texture: Texture, model: MorphableModel) -> FaceMap:
    if FaceMap not in texture.derived:
        texture.derived[FaceMap] = _laid_flat(texture, model)
    flat: FaceMap = texture.derived[FaceMap]
    return flat


def _laid_flat(texture: Texture, model: MorphableModel) -> FaceMap:
    per_vertex = np.column_stack([texture.coords_px, ramp(texture.facing, *_FACING)])
    laid_flat = map_layout(model).interpolate(per_vertex)
    places = np.ascontiguousarray(laid_flat[..., :2])
    confidence = texture.confidence
    seen = resample(confidence.values, cv2.transform(places, confidence.from_picture))
    pixels = texture.pixels
    # Sampling alone would skip most of a large photo's pixels.
    if (step := int(texture.px_per_mm / MAP_PX_PER_MM + 0.3)) > 1:
        pixels = cv2.blur(pixels, (step, step))
        places += (1 - step % 2) / 2
    pixels = resample(pixels, places, cv2.BORDER_REPLICATE)
    return FaceMap(pixels, seen * laid_flat[..., 2], texture.attitude)


@lru_cache(maxsize=4)
def map_coords_px(model: MorphableModel) -> Floats:
    """(vertices, 2): where each vertex lies on the map."""
    shares = (model.uv - _WINDOW[0]) / (_WINDOW[1] - _WINDOW[0])
    return np.asarray(shares * MAP_SIZE - 0.5, np.float32)


@lru_cache(maxsize=4)
def map_layout(model: MorphableModel) -> Fragments:
    points = np.pad(map_coords_px(model), ((0, 0), (0, 1)))
    return rasterise(points, model.triangles, MAP_SIZE[::-1])


@lru_cache(maxsize=4)
def map_landmarks_px(model: MorphableModel) -> Floats:
    return model.at_landmarks(map_coords_px(model))


def map_pixels(logs: Floats) -> Pixels:
    """uint8 skin of a middling level, from (height, width, 3) log colour as in `FaceMap.planes`."""
    luma = (logs @ LUMA)[..., None]
    return np.asarray((165 * np.exp(luma) * (1 + logs - luma) - 15).clip(0, 255), np.uint8)
