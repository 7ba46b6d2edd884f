"""Hide a face under a flat colour, a blur or a mosaic.

All three are drawn from the mean colours of a few cells, so nothing else of the face can be
recovered from them.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.jobs.anonymize.outcome import Area, Style
from facegraft.model.mask import Box, box_around, resample, within
from facegraft.perception.panorama import Lens
from facegraft.perception.spots import Spot

# A cover's size over the face's, by the face's side: a small one is placed less surely. The oval
# takes in the forehead and the nose of a profile. It is opaque throughout, and fades beyond.
SIDES_PX, SCALES, FADE = (16, 48), (1.7, 1.4), 0.05
# In heights of the face. A profile's head reaches this far behind it.
HEAD_RADIUS, HEAD_RISE, HEAD_SQUARENESS = 1.05, 0.12, 2.5
CELLS = 5
"""Along each side of a blur or a mosaic. About three by three of them lie on the face."""
BLUR_SIZE, SAMPLED_SIZE = 60, 100


@dataclass(frozen=True)
class Cover:
    centre_px: tuple[float, float]
    radii_px: tuple[float, float]
    roll_rad: float = 0.0
    squareness: float = 2.0
    """The exponent of a superellipse."""
    style: Style = "solid"
    """A face that cannot be replaced gets a solid cover."""
    lens: Lens | None = None
    """The view of a panorama that its pixels are those of."""
    is_by_hand: bool = False
    """Whether a correction drew it. Any other cover gives way to a face that is replaced."""

    @classmethod
    def of_spot(cls, spot: Spot, style: Style = "solid", area: Area = "face") -> Cover:
        width_px, height_px = spot.size_px
        if area == "head":
            radii_px = (HEAD_RADIUS * max(spot.size_px),) * 2
            centre_px = spot.point(0, -HEAD_RISE)
            return cls(centre_px, radii_px, spot.roll_rad, HEAD_SQUARENESS, style, spot.lens)
        half = float(np.interp(math.log(spot.side_px), np.log(SIDES_PX), SCALES)) / 2
        radii_px = half * width_px, half * height_px
        return cls(spot.centre_px, radii_px, spot.roll_rad, style=style, lens=spot.lens)

    @classmethod
    def of_box(cls, box: Box) -> Cover:
        """Takes in all of the box, with its corners.

        It is solid in any style, since nothing tells how large the faces in the box are.
        """
        left, top, right, bottom = box
        half = 0.5 * 2 ** (1 / 8)
        radii_px = half * (right - left + 1), half * (bottom - top + 1)
        centre_px = (left + right - 1) / 2, (top + bottom - 1) / 2
        return cls(centre_px, radii_px, squareness=8, is_by_hand=True)

    def may_reach(self, spot: Spot) -> bool:
        """A quick test, for pictures with hundreds of covers."""
        reach_px = math.hypot(*self.radii_px) + max(spot.size_px)
        return self.lens != spot.lens or math.dist(self.centre_px, spot.centre_px) < reach_px

    def opacity_at(self, x_px: Floats, y_px: Floats) -> Floats:
        """At coordinates of the picture, which broadcast."""
        return self._opacity(*self._within(x_px, y_px))

    def opacity(self, picture_shape: tuple[int, ...]) -> tuple[Box, Floats]:
        box = self._box(picture_shape)
        return box, self.opacity_at(*_coordinates(box))

    def draw(self, canvas: Pixels) -> None:
        """In place. `canvas` has any number of channels."""
        box = self._box(canvas.shape)
        across, down = self._within(*_coordinates(box))
        opacity, part = self._opacity(across, down), canvas[within(box)]
        if not opacity.any():
            return
        cells = 1 if self.style in ("replace", "solid") else CELLS
        step = max(int(min(*self.radii_px, *opacity.shape) / SAMPLED_SIZE), 1)
        sampled = (each[::step, ::step] for each in (part, across, down, opacity))
        paint = colours = _mean_colours(cells, *sampled)
        if self.style == "mosaic":
            paint = colours[_cell(down, cells), _cell(across, cells)]
        elif self.style == "blur":
            large = cv2.resize(colours, (BLUR_SIZE,) * 2, interpolation=cv2.INTER_NEAREST)
            smooth = cv2.GaussianBlur(large, (0, 0), BLUR_SIZE / CELLS / 2)
            places = (np.dstack([across, down]) + 1) * (BLUR_SIZE / 2) - 0.5
            paint = resample(smooth, places, cv2.BORDER_REPLICATE).reshape(part.shape)
        np.copyto(part, np.rint(paint), "unsafe", where=(opacity == 1)[..., None])
        rim = np.nonzero((opacity > 0) & (opacity < 1))
        old = part[rim]
        part[rim] = np.rint(
            old + opacity[rim][:, None] * (np.broadcast_to(paint, part.shape)[rim] - old)
        )

    def _within(self, x_px: Floats, y_px: Floats) -> tuple[Floats, Floats]:
        """Across and down the cover, each from -1 to 1."""
        if self.lens:
            x_px, y_px = self.lens.to_view(x_px, y_px)
        x, y = x_px - float(self.centre_px[0]), y_px - float(self.centre_px[1])
        cos, sin = math.cos(self.roll_rad), math.sin(self.roll_rad)
        width, height = map(float, self.radii_px)
        return cos / width * x + sin / width * y, cos / height * y - sin / height * x

    def _opacity(self, across: Floats, down: Floats) -> Floats:
        power = self.squareness
        distance = (np.abs(across) ** power + np.abs(down) ** power) ** (1 / power)
        return np.asarray(np.clip((1 + FADE - distance) / FADE, 0, 1))

    def _box(self, picture_shape: tuple[int, ...]) -> Box:
        reach = 1 + FADE
        bounds = Spot(
            self.centre_px,
            (2 * reach * self.radii_px[0], 2 * reach * self.radii_px[1]),
            self.roll_rad,
            lens=self.lens,
        )
        _, top, _, bottom = box = box_around(bounds.grid_px(), 1, picture_shape)
        if self.lens is None:
            return box
        # It may reach across the seam, or all around a pole.
        left, ceiling, right, floor = self.lens.frame
        margin_px = (bottom - top) // 4
        return left, max(top - margin_px, ceiling), right, min(bottom + margin_px, floor)


def _coordinates(box: Box) -> tuple[Floats, Floats]:
    left, top, right, bottom = box
    return np.arange(left, right, dtype=np.float32), np.arange(top, bottom, dtype=np.float32)[
        :, None
    ]


def _cell(coordinate: Floats, cells: int) -> Pixels:
    return np.asarray(((coordinate + 1) * (cells / 2)).clip(0, cells - 1), np.uint8)


def _mean_colours(
    cells: int, part: Pixels, across: Floats, down: Floats, opacity: Floats
) -> Floats:
    """(cells, cells, channels). A cell that is all but empty gets the mean of the whole."""
    index, weights = (_cell(down, cells) * cells + _cell(across, cells)).ravel(), opacity.ravel()
    areas = np.bincount(index, weights, cells**2)[:, None]
    sums = np.column_stack(
        [
            np.bincount(index, weights * plane.ravel(), cells**2)
            for plane in np.moveaxis(part, -1, 0)
        ]
    )
    whole = sums.sum(axis=0) / max(areas.sum(), 1e-6)
    means = np.where(areas > areas.max() / 4, sums / np.maximum(areas, 1e-6), whole)
    return np.rint(means).astype(np.float32).reshape(cells, cells, -1)
