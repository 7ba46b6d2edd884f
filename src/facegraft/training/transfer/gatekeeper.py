"""The learned part of the transfer: which of a map's detail is the person's."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from facegraft.model.person import ATTITUDE_COUNT
from facegraft.training.networks import Trunk, layer
from facegraft.training.transfer.pyramid import BANDS, Constants, Size
from facegraft.training.transfer.separator import Separated

# The network sees each half of the face over its mirror image, and this far past the midline.
OVERLAP_PX = 8
WIDTHS, DEPTHS = (24, 32, 64, 96), (0, 1, 2, 2)


class Verdict(NamedTuple):
    """Logits of shape (n, bands, height / 2, width / 2)."""

    clean: Tensor
    """Of the share that is no cast shadow, sheen or strand of hair."""
    personal: Tensor
    """Of the share of that which another photo of the person would show too."""


class Gatekeeper(Constants):
    def __init__(self, half_size: Size) -> None:
        height, width = half_size
        self.columns = (width + OVERLAP_PX) // 2
        fade = ((self.columns - torch.arange(self.columns) - 0.5) / OVERLAP_PX).clamp(max=1)
        left = torch.eye(self.columns, width) * fade[:, None]
        units = torch.tensor([1.5, 3.5, 3.5])[:, None, None]
        super().__init__({"left": left, "right": left.flip(1), "units": units})
        self.stem = layer(16, WIDTHS[0])
        self.places = nn.Parameter(torch.zeros(WIDTHS[0], height, self.columns))
        self.attitude = nn.Sequential(
            nn.Linear(ATTITUDE_COUNT, 32), nn.ReLU(), nn.Linear(32, WIDTHS[0])
        )
        self.trunk = Trunk(WIDTHS, DEPTHS)
        self.head = nn.Conv2d(WIDTHS[0], 4 * BANDS, 1)
        nn.init.zeros_(self.head.weight)
        self.head.bias = nn.Parameter(torch.tensor([2.0, 0, 2, 0]).repeat_interleave(BANDS))

    def forward(self, maps: Separated, attitudes: Tensor) -> Verdict:
        finest = nn.functional.pixel_unshuffle(maps.bands[0], 2) * 8
        levels = nn.functional.softsign(torch.cat([maps.filled * self["units"], finest], dim=1))
        shown = torch.cat([levels * 3, maps.seen[1]], dim=1)
        folded = torch.cat([shown[..., : self.columns], shown[..., -self.columns :].flip(3)], dim=1)
        features = self.stem(folded.contiguous(memory_format=torch.channels_last))
        features = features + (self.places + self.attitude(attitudes)[..., None, None])
        left, right = self.head(self.trunk(features)).contiguous().chunk(2, dim=1)
        return Verdict(*(left @ self["left"] + right @ self["right"]).chunk(2, dim=1))
