"""The eyes are a layer of their own: the source's iris, in the target's lids, gaze and glints.

An iris is taken as its colour at each distance from the pupil. That holds nothing of the source's
gaze, lids or reflections, and leaves the target's eye as sharp as it is. Places are complex here.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.model.appearance import LUMA
from facegraft.model.face import Texture
from facegraft.model.mask import box_around, ramp, resample, within
from facegraft.model.morphable import MorphableModel

# Where the colours of the iris and of the white are read, in radii of the iris.
RINGS = (np.arange(7, dtype=np.float32) + 0.5) / 7.4
WHITE_RINGS = np.array([1.3, 1.5, 1.7], np.float32)
# Where the iris was not measured, its radius is this share of the eye's width.
RADIUS_SHARE = 0.21
LEAST_RADIUS_PX, LEAST_SEEN_SHARE = 3.0, 0.25
# An iris is never brighter than this share of the white, and changes by no more than this factor.
BRIGHTEST, MOST_GAIN = 0.7, 2.5
# Where the middle is not darker than this share of the white, the lids are shut.
DARKER = 0.75
_PEDESTAL = 8.0
# Glints are brighter than the iris, and lashes darker than the white.
_RANKS = np.repeat([0.4, 0.8], [len(RINGS), len(WHITE_RINGS)])[:, None]
_TURNS = np.exp(2j * np.pi * np.arange(24) / 24)
_SPOKES = np.concatenate([RINGS, WHITE_RINGS])[:, None] * _TURNS


@dataclass(frozen=True, eq=False)
class Eye:
    centre: complex
    radius_px: float
    lids: Floats
    """(2, n): the edge of the upper and of the lower lid."""

    def depth(self, places: Floats) -> Floats:
        """How far places lie within the lids, in radii of the iris; negative outside them."""
        level = np.exp(-1j * np.angle(self.lids[0, -1] - self.lids[0, 0]))
        places = places * level
        above, below = (np.interp(places.real, lid.real, lid.imag) for lid in self.lids * level)
        return np.asarray(np.minimum(places.imag - above, below - places.imag) / self.radius_px)


@dataclass(frozen=True, eq=False)
class Iris:
    eyes: list[Eye]
    rings: Floats
    """(rings, 3): the levels from the pupil outward, on a pedestal."""
    white: Floats
    """(3,): that of the eye's white, which tells the exposure and the colour of the light."""


def eyes_of(texture: Texture, model: MorphableModel) -> list[Eye]:
    """The eyes that face the camera, in the texture's pixels."""
    lids = texture.coords_px[model.eye_rims] @ (1, 1j)
    if texture.irises_px is None:
        left, right, middle = lids[:, 0, 0], lids[:, 0, -1], lids[:, :, lids.shape[2] // 2]
        centres = (left + texture.gaze * (right - left)).real + 1j * middle.mean(axis=1).imag
        radii_px = RADIUS_SHARE * np.abs(right - left)
    else:
        centres, radii_px = texture.irises_px[:, :2] @ (1, 1j), texture.irises_px[:, 2]
    shown = texture.facing[model.eye_rims].mean(axis=(1, 2)) > 0.2
    shown &= radii_px >= LEAST_RADIUS_PX
    return [Eye(centres[n], radii_px[n], lids[n]) for n in np.flatnonzero(shown)]


def read_iris(texture: Texture, model: MorphableModel) -> Iris | None:
    """Of both eyes together. None if they are shut, hidden or too small."""
    if Iris not in texture.derived:
        eyes = eyes_of(texture, model)
        texture.derived[Iris] = _read(texture, eyes) if eyes else None
    iris: Iris | None = texture.derived[Iris]
    return iris


def iris_gains(old: Iris, new: Iris, colourfulness: float) -> Floats:
    """(rings, 3): the factors that make the old iris the new one, in the old one's light."""
    light = old.white / new.white
    wanted = new.rings * np.sqrt(light * (light @ LUMA))
    wanted *= np.minimum(BRIGHTEST * (old.white @ LUMA) / (wanted @ LUMA), 1)[:, None]
    # Nothing is darker than the old pupil, or a hazy picture would get deep blacks.
    wanted *= np.maximum((old.rings @ LUMA).min() / (wanted @ LUMA), 1)[:, None]
    gains = np.clip(wanted / old.rings, 1 / MOST_GAIN, MOST_GAIN)
    grey = (gains @ LUMA)[:, None]
    return np.asarray(grey + colourfulness * (gains - grey))


def paint_irises(pixels: Pixels, iris: Iris, gains: Floats, shift: complex) -> None:
    """In place. `shift` leads from the pixels in which `iris` was read to these."""
    unit = np.iinfo(pixels.dtype).max / 255
    steps = np.linspace(0, 1, 33)
    table = np.column_stack([iris.rings * (gains - 1), iris.rings @ LUMA])
    table = np.column_stack([np.interp(steps, RINGS, column) for column in table.T])
    for eye in iris.eyes:
        centre = eye.centre + shift
        box = box_around(np.array([[centre.real, centre.imag]]), eye.radius_px + 1, pixels.shape)
        places = np.arange(box[0], box[2]) + 1j * np.arange(box[1], box[3])[:, None]
        apart = np.minimum(np.abs(places - centre) / eye.radius_px, 1)
        ring = table[np.rint(apart * (len(steps) - 1)).astype(np.intp)]
        levels, usual = pixels[within(box)], ring[..., 3]
        luma = levels @ LUMA / unit + _PEDESTAL
        # What is much brighter than its ring is a glint, or white that the circle has strayed onto.
        glint = (luma - usual) / np.maximum(iris.white @ LUMA - usual, 0.3 * usual)
        share = ramp(apart, 1.0, 0.82) * ramp(glint, 0.7, 0.25)
        share *= ramp(eye.depth(places - shift), 0, 0.25)
        # Only up to its ring's level is a pixel multiplied, so noise and reflections do not grow.
        added = ring[..., :3] * (np.minimum(luma / usual, 1) * share * unit)[..., None]
        levels[:] = np.rint(levels + added).clip(0, 255 * unit)


def _read(texture: Texture, eyes: list[Eye]) -> Iris | None:
    spokes = [eye.centre + eye.radius_px * _SPOKES for eye in eyes]
    shown = np.hstack([eye.depth(each) > 0.12 for eye, each in zip(eyes, spokes, strict=True)])
    points_px = np.hstack(spokes).astype(np.complex64)[..., None].view(np.float32)
    shown &= texture.confidence.at(points_px.reshape(-1, 2)).reshape(shown.shape) > 0.5
    on_iris, on_white = np.split(shown, [len(RINGS)])
    if on_iris.mean() < LEAST_SEEN_SHARE or not (on_iris.any(axis=1).all() and on_white.any()):
        return None
    colours = resample(texture.pixels, points_px, cv2.BORDER_REPLICATE) + np.float32(_PEDESTAL)
    typical, counts = _typical(colours, shown), on_white.sum(axis=1)
    rings, white = typical[: len(RINGS)], counts @ typical[len(RINGS) :] / counts.sum()
    return Iris(eyes, rings, white) if rings[1, 1] < DARKER * white[1] else None


def _typical(colours: Floats, shown: Floats) -> Floats:
    """For each ring, the mean of the shown colours whose brightness is about its `_RANKS`."""
    order = np.where(shown, colours[..., 1], np.inf).argsort(axis=1).argsort(axis=1)
    counts = shown.sum(axis=1, keepdims=True)
    chosen = shown & (np.abs(order + 0.5 - _RANKS * counts) <= 0.15 * counts + 0.5)
    return np.asarray((chosen[:, None] @ colours)[:, 0] / np.maximum(chosen.sum(1), 1)[:, None])
