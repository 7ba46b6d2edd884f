"""Take from a map what is known not to be the person's, before the network weighs the rest.

That is the usual face, a smile's usual folds and the photo's contrast.
"""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor

from facegraft.training.transfer.pyramid import Constants, Pyramid, Resizer, average

# The mean size of a face's relief, in log luma. A departure from it is the photo's by this power.
USUAL_RELIEF, CONTRAST_POWER = 0.085, 0.8


class Separated(NamedTuple):
    bands: list[Tensor]
    """From fine to coarse, less the usual face's."""
    seen: list[Tensor]
    """At the size of each band."""
    filled: Tensor
    """The whole map at half its size, with its holes filled."""
    contrast: Tensor
    """(n, 1, 1, 1): what the map was divided by."""


class Separator(Constants):
    def __init__(self, zones: Mapping[str, Tensor], pyramid: Pyramid) -> None:
        usual, by_smile = pyramid.opponent(torch.stack([zones["usual"], zones["by_smile"]]))
        down = pyramid.down[0]
        plain = zones["reach"] * (1 - zones["lips"] - zones["brows"] - zones["lids"]).relu()
        super().__init__(
            {
                "skin": zones["skin"],
                "inner": down(zones["inner"]),
                "plain": pyramid.down[1](down(plain)),
                "usual_luma": usual[0],
                "smile_luma": by_smile[0],
                "usual": down(usual),
                "by_smile": down(by_smile),
            }
        )
        self.pyramid, self.near = pyramid, Resizer(pyramid.sizes[1], pyramid.sizes[1], radius=5)

    def forward(self, maps: Tensor, smiles: Tensor, contrast: Tensor | None = None) -> Separated:
        """`maps` holds log colour and how well it is seen. Eyeballs and teeth are left out."""
        opponent, seen = self.pyramid.opponent(maps[:, :3]), maps[:, 3:] * self["skin"]
        total, weight = self.pyramid.down[0](opponent * seen), self.pyramid.down[0](seen)
        contrast = self._contrast(total[:, :1], weight) if contrast is None else contrast
        luma = opponent[:, :1] / contrast - self["usual_luma"] - smiles * self["smile_luma"]
        total = total / contrast - weight * (self["usual"] + smiles * self["by_smile"])
        bands, weights, filled = self.pyramid(luma, seen, total, weight)
        return Separated(bands, weights, filled, contrast)

    def hue_slope(self, bands: list[Tensor]) -> Tensor:
        """(n, 2, 1, 1): how the hue of plain skin changes with its luma."""
        band: Tensor = bands[2] + self.pyramid.up[2](bands[3])
        moments = average(band * (band[:, :1] * self["plain"]))
        return moments[:, 1:] / (moments[:, :1] + 1e-4)

    def _contrast(self, total: Tensor, weight: Tensor) -> Tensor:
        relief: Tensor = (total - weight * self.near(total) / (self.near(weight) + 1e-3)).abs()
        size = average(relief * self["inner"]) / (average(weight * self["inner"]) + 1e-3)
        return (size / USUAL_RELIEF).clamp(0.55, 2.2).pow(CONTRAST_POWER)


def unexplained(opponent: Tensor, slope: Tensor) -> Tensor:
    """(n, 2, height, width): the hue that does not go with luma."""
    return opponent[:, 1:] - slope * opponent[:, :1]
