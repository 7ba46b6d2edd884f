"""Bands of detail of maps with holes. Planes are (n, channels, height, width)."""

from collections.abc import Mapping
from itertools import pairwise

import torch
from torch import Tensor, nn

BANDS = 5
# Rows: luma, red less green, and blue less green.
TO_OPPONENT = (0.3, 0.59, 0.11), (1.0, -1.0, 0.0), (0.0, -1.0, 1.0)

Size = tuple[int, ...]


class Constants(nn.Module):
    """Named tensors that move with their module and are no part of its checkpoint."""

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        for name, values in tensors.items():
            self.register_buffer(name, values.contiguous(), persistent=False)

    def __getitem__(self, name: str) -> Tensor:
        return self.get_buffer(name)


class Resizer(Constants):
    """A linear filter along both axes. As two products it is quick on any processor."""

    def __init__(self, before: Size, after: Size, radius: float = 1) -> None:
        rows, columns = (_tent(a, b, radius) for a, b in zip(before, after, strict=True))
        super().__init__({"rows": rows, "columns": columns.T})

    def forward(self, planes: Tensor) -> Tensor:
        return self["rows"] @ (planes @ self["columns"])


class Pyramid(Constants):
    """The finest band is of luma alone. The others have luma and two planes of hue."""

    def __init__(self, size: Size) -> None:
        super().__init__({"to_opponent": torch.tensor(TO_OPPONENT)})
        self.sizes: list[Size] = [
            (size[0] >> level, size[1] >> level) for level in range(BANDS + 1)
        ]
        self.down = nn.ModuleList(Resizer(fine, coarse) for fine, coarse in pairwise(self.sizes))
        self.up = nn.ModuleList(Resizer(coarse, fine) for fine, coarse in pairwise(self.sizes))

    def opponent(self, colours: Tensor) -> Tensor:
        return mixed(self["to_opponent"], colours)

    def forward(
        self, luma: Tensor, seen: Tensor, total: Tensor, weight: Tensor
    ) -> tuple[list[Tensor], list[Tensor], Tensor]:
        """The bands from fine to coarse, how well each is seen, and the filled map about its mean.

        `weight` is `seen` at half the size, and `total` the opponent colours times that. What is
        not seen adds nothing to any band.
        """
        totals, weights = [luma * seen, total], [seen, weight]
        for down in self.down[1:]:
            totals.append(down(totals[-1]))
            weights.append(down(weights[-1]))
        mean = average(totals[-1]) / (average(weights[-1]) + 1e-6)
        filled, bands = (totals[-1] + 0.02 * mean) / (weights[-1] + 0.02), []
        for level in range(BANDS - 1, 0, -1):
            coarse = self.up[level](filled)
            bands.append((totals[level] - weights[level] * coarse) / weights[level].clamp(min=0.6))
            filled = coarse + bands[-1]
        bands.append(totals[0] - seen * self.up[0](filled[:, :1]))
        return bands[::-1], weights, filled - mean


def mixed(matrix: Tensor, planes: Tensor) -> Tensor:
    """The matrix applied to the channels of each pixel."""
    return (matrix @ planes.flatten(2)).view(len(planes), -1, *planes.shape[2:])


def average(planes: Tensor) -> Tensor:
    return planes.mean((2, 3), keepdim=True)


def rising(values: Tensor, zero: float, one: float) -> Tensor:
    return ((values - zero) / (one - zero)).clamp(0, 1)


def _tent(before: int, after: int, radius: float) -> Tensor:
    """(after, before). The radius is in pixels of the coarser side."""
    places = (torch.arange(after) + 0.5) * before / after - 0.5
    reach = radius * max(before / after, 1)
    weights = (1 - (places[:, None] - torch.arange(before)).abs() / reach).clamp(min=0)
    return weights / weights.sum(dim=1, keepdim=True)
