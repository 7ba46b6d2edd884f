"""Drawing on the model's flat map, in mm of surface. Nothing here comes from a photo."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.texture import MAP_SIDE_MM
from facegraft.model.morphable import default_model

_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class SkinMap:
    """Makes (side, side) float32 fields. Features are given for the left half, and mirrored."""

    side: int

    @property
    def px_per_mm(self) -> float:
        return self.side / MAP_SIDE_MM

    def fitted(self, field: Floats) -> Floats:
        filtering = cv2.INTER_AREA if len(field) > self.side else cv2.INTER_CUBIC
        return cv2.resize(field, (self.side, self.side), interpolation=filtering)

    def noise(self, rng: np.random.Generator, grain_mm: float) -> Floats:
        """Of about unit spread. It is the same pattern at every side."""
        cells = round(MAP_SIDE_MM / grain_mm)
        own = np.random.default_rng(rng.integers(2**63))
        if cells > 1.5 * self.side:
            return np.zeros((self.side, self.side), np.float32)
        return self.fitted(own.standard_normal((cells, cells), np.float32))

    def blurred(self, field: Floats, sigma_mm: float) -> Floats:
        sigma_px = sigma_mm * self.px_per_mm
        if sigma_px < 4:
            return cv2.GaussianBlur(field, (0, 0), max(sigma_px, 0.1))
        coarse = SkinMap(self.side // 4)
        return self.fitted(coarse.blurred(coarse.fitted(field), sigma_mm))

    def patch(self, outline_mm: Floats, softness_mm: float) -> Floats:
        """1 within a polygon."""
        ink = np.zeros((self.side, self.side), np.uint8)
        cv2.fillPoly(ink, self._fixed([outline_mm]), (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
        return self.blurred(ink / np.float32(255), softness_mm)

    def hairs(self, strands_mm: Iterable[Floats], width_mm: float) -> Floats:
        """The share of each texel that thin lines cover."""
        ink = np.zeros((self.side, self.side), np.uint8)
        cv2.polylines(ink, self._fixed(strands_mm), False, (255,), 1, cv2.LINE_AA, _SUBPIXEL_BITS)
        return ink * np.float32(min(width_mm * self.px_per_mm, 1) / 255)

    def furrows(self, curves_mm: Iterable[Floats], width_mm: float) -> Floats:
        """Smooth lines through a few points each, about 1 deep and fading toward their ends."""
        ink = np.zeros((self.side, self.side), np.float32)
        along = np.linspace(0, 1, self.side // 2)
        for points_mm in curves_mm:
            x, y = (curve(points_mm, along) * self.px_per_mm - 0.5).T
            length_px = np.hypot(np.gradient(x), np.gradient(y))
            weight = length_px * np.sin(np.pi * along).clip(0) ** 0.7
            left, top = x.astype(int), y.astype(int)
            for row, down in ((top, 1 - y + top), (top + 1, y - top)):
                for column, across in ((left, 1 - x + left), (left + 1, x - left)):
                    np.add.at(ink, (row, column), weight * down * across)
        return self.blurred(ink, width_mm) * np.float32(2.5 * width_mm * self.px_per_mm)

    def spot(self, centre_mm: Floats, radii_mm: tuple[float, float]) -> Floats:
        """A Gaussian of height 1."""
        axis_mm = (np.arange(self.side, dtype=np.float32) + 0.5) / self.px_per_mm
        across, down = (
            np.exp(-0.5 * ((axis_mm - float(middle)) / radius) ** 2)
            for middle, radius in zip(centre_mm, radii_mm, strict=True)
        )
        return np.outer(down, across).astype(np.float32)

    def _fixed(self, lines_mm: Iterable[Floats]) -> list[Floats]:
        scale = 1 << _SUBPIXEL_BITS
        return [np.int32((line * self.px_per_mm - 0.5) * scale) for line in lines_mm]  # type: ignore[misc]


def both_sides(field: Floats) -> Floats:
    return np.asarray(field + field[:, ::-1])


def curve(points: Floats, along: Floats) -> Floats:
    """Places from 0 to 1 on the polynomial through evenly spaced points, or the cubic near them."""
    knots = np.linspace(0, 1, len(points))
    polynomial = np.polynomial.polynomial.polyfit(knots, points, min(len(points) - 1, 3))
    return np.asarray(np.polynomial.polynomial.polyval(along, polynomial).T)


@cache
def sites_mm() -> Floats:
    """(468, 2): the landmarks on the map."""
    model = default_model()
    return model.at_landmarks(model.uv) * np.float32(MAP_SIDE_MM)


@cache
def lids_mm() -> Floats:
    """(upper and lower, n, 2): the rims of the left eye on the map, from its outer corner."""
    model = default_model()
    return np.asarray(model.uv[model.eye_rims[0]] * MAP_SIDE_MM)
