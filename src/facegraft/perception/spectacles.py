"""Tell spectacles from the face behind them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.perception import weights
from facegraft.perception.crops import Square, crop, upright_box
from facegraft.perception.onnx_session import open_session
from facegraft.perception.segmenter import move_points, network_input

BAND_SIZE = 128, 64
"""The width and height at which the network sees the band about the eyes."""
BAND_WIDTH = 1.22
"""In face widths."""
LEVEL_UNIT = 64
"""The network gives its changes in this many levels."""
_TEMPLES_AND_EYES, _BRIDGE = [127, 356, 33, 263, 6, 9, 195], 6


@dataclass(frozen=True, eq=False)
class Unveiling:
    """Over the band about the eyes. `from_picture` is the (2, 3) map onto it."""

    bare: Floats
    """(height, width, 3) from 0 to 255: the face without frames, shadows, tint and glare."""
    change: Floats
    """`bare` less the picture."""
    frames: Floats
    """(height, width): the probability of a frame or a dark lens."""
    from_picture: Floats


def see_through_spectacles(pixels: Pixels, points_px: Floats, face_width_px: float) -> Unveiling:
    """`points_px` are the landmarks."""
    stacked, from_picture = band_input(pixels, points_px, eye_square(points_px, face_width_px))
    answer = _network().run(None, {_network().get_inputs()[0].name: stacked[None]})[0][0]
    fade = _edge_fade()
    change = answer[..., :3] * (fade * LEVEL_UNIT)[..., None]
    frames = fade / (1 + np.exp(-answer[..., 3].clip(-30, 30)))
    return Unveiling(stacked[..., :3] + change, change, frames, from_picture)


def eye_square(points_px: Floats, face_width_px: float) -> Square:
    """The square whose middle rows are the band."""
    right, down = (points_px[263, :2] - points_px[33, :2]).tolist()
    roll_rad = float(np.arctan2(down, right))
    # On a turned head the far lens stands out past the cheek.
    x, y = (upright_box(points_px[_TEMPLES_AND_EYES], roll_rad)[0] + points_px[_BRIDGE, :2]) / 2
    return Square((x, y), BAND_WIDTH * face_width_px, roll_rad)


def band_input(pixels: Pixels, points_px: Floats, square: Square) -> tuple[Pixels, Floats]:
    """What the network is given, and the map onto it."""
    width, height = BAND_SIZE
    top = (width - height) // 2 + 2
    from_picture = square.to_crop(width) - [[0, 0, 0], [0, 0, top]]
    band = crop(pixels, square, width)[top : top + height]
    return network_input(band, move_points(points_px, from_picture)), from_picture


@cache
def _edge_fade() -> Floats:
    """0 at the band's edge, so that what is taken from it leaves no line."""
    across, down = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in BAND_SIZE)
    return np.asarray(np.minimum(np.minimum.outer(down, across) / 3, 1), np.float32)


@cache
def _network() -> Any:
    return open_session(weights.path_of(weights.SPECTACLES))
