"""All examples on the training device, and the swaps that the teacher is shown."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facegraft.arrays import Floats
from facegraft.model.person import SHAPE_GAIN
from facegraft.training.transfer.pyramid import TO_OPPONENT, Resizer
from facegraft.training.transfer.teacher import Teacher

# The London Set has the only sharp photos, and the only pairs of calm and smiling.
STUDIO_SHARE = 0.25


class Album:
    """`arrays` holds the stacked examples, the maps' constants, and `person` and `sitting`.

    Those two number each photo's person and its sitting, which is -1 outside the studio.
    """

    def __init__(self, arrays: Mapping[str, Floats], teacher: Teacher) -> None:
        self.teacher, self.device = teacher, teacher.mean.device
        self.arrays = {name: self._loaded(values) for name, values in arrays.items()}
        person, sitting = self.arrays["person"], self.arrays["sitting"]
        same = (person[:, None] == person).float()
        counts, in_studio = same.sum(dim=1), sitting >= 0
        weights = counts**-0.3
        self.weights = torch.where(
            in_studio,
            STUDIO_SHARE / in_studio.sum(),
            (1 - STUDIO_SHARE) * weights / weights[~in_studio].sum(),
        )
        # A photo stands in for itself only where its person has no other.
        others = same + 4 * in_studio * (sitting[:, None] == sitting)
        self.others = others.fill_diagonal_(1e-6)

        side = self.arrays["crop"].shape[1]
        half_crop = self.arrays["painted"].shape[1:]
        self.to_crop = Resizer(half_crop, (side, side)).to(self.device)
        self.smooth = Resizer(half_crop, half_crop, 2).to(self.device)
        self.px_to_grid = 2 / side
        self.luma = torch.tensor(TO_OPPONENT[0], device=self.device)[:, None, None]

        # A few directions, such as sex and age, would otherwise outweigh all finer likeness.
        self.mean = self.weights @ self.arrays["embedding"]
        centred = self.arrays["embedding"] - self.mean
        variances, axes = torch.linalg.eigh((centred.T * self.weights) @ centred)
        self.whiten = axes / (variances + variances.mean()).sqrt()
        own = functional.normalize(centred @ self.whiten)
        # The person's other photos keep a smile or a shadow from counting as likeness.
        self.embeddings = functional.normalize(own + functional.normalize(same @ own))

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """The indices of random photos, and of another photo of each one's person."""
        shares = torch.rand(count, device=self.device)
        first = torch.searchsorted(self.weights.cumsum(0)[:-1], shares)
        return first, (self.others[first] / (torch.rand_like(self.others[first]) + 1e-3)).argmax(
            dim=1
        )

    def maps(self, index: Tensor) -> tuple[Tensor, Tensor]:
        """Log colours about a mean of 0, and how well each place is seen."""
        levels = self._planes("map", index) + self._pedestal(index)
        luma = self._luma(levels)
        logs = luma.log() + levels / luma - 1
        seen = self._planes("seen", index) / 255
        mean = (logs * seen).sum((2, 3), keepdim=True) / (seen.sum((2, 3), keepdim=True) + 1)
        return logs - mean, seen

    def swapped(self, sources: Tensor, targets: Tensor, change: Tensor) -> Tensor:
        """The targets' crops with the new skin and shape, aligned anew and a little loosely."""
        places = self._planes("places", targets)
        change = _sample(change, self.to_crop(places))
        change = change * self.to_crop(self._planes("painted", targets) / 255)
        pedestal, log_gain = self._pedestal(targets), self._luma(change)
        levels = self._planes("crop", targets) + pedestal
        levels = (levels + (change - log_gain) * self._luma(levels)) * log_gain.exp()
        crops = (levels - pedestal).clamp(0, 255)

        traits = SHAPE_GAIN * (self.arrays["traits"][sources] - self.arrays["traits"][targets])
        moves_mm = torch.einsum("nk,khwc->nchw", traits, self.arrays["trait_moves_mm"])
        to_grid = self.arrays["mm_to_crop"][targets] * self.px_to_grid
        moves = self.smooth(torch.einsum("nac,nchw->nahw", to_grid, _sample(moves_mm, places)))

        points = self._on_grid(self.arrays["points_px"][targets])
        points = points + _sample(moves, points.mT[..., None])[..., 0].mT
        grid = self._aligning(points + 0.012 * torch.randn_like(points), crops.shape)
        return _sample(crops, grid - _sample(moves, grid - _sample(moves, grid)))

    def recognised(self, crops: Tensor) -> Tensor:
        """(n, 128) of length 1."""
        is_flipped = torch.rand(len(crops), 1, 1, 1, device=self.device) < 0.5
        shown = torch.where(is_flipped, crops.flip(3), crops)
        return functional.normalize((self._embed(shown) - self.mean) @ self.whiten)

    def _aligning(self, points: Tensor, size: torch.Size) -> Tensor:
        """The sampling grid of the similarity that takes the template nearest to the points."""
        template = self._on_grid(self.arrays["template_px"])
        middle = template.mean(dim=0)
        spread, found = template - middle, points - points.mean(dim=1, keepdim=True)
        cos = (found * spread).sum((1, 2)) / spread.square().sum()
        sin = (found[..., 1] * spread[:, 0] - found[..., 0] * spread[:, 1]).sum(1)
        sin = sin / spread.square().sum()
        turn = torch.stack([cos, -sin, sin, cos], dim=1).view(-1, 2, 2)
        affine = torch.cat([turn, (points.mean(dim=1) - turn @ middle)[..., None]], dim=2)
        steps = self._on_grid(torch.arange(size[2], device=self.device))
        x, y, shift = affine[..., None, None].unbind(2)
        return x * steps + y * steps[:, None] + shift

    def _on_grid(self, points_px: Tensor) -> Tensor:
        return (points_px + 0.5) * self.px_to_grid - 1

    def _embed(self, crops: Tensor) -> Tensor:
        embeddings: Tensor = self.teacher(crops.contiguous(memory_format=torch.channels_last))
        return embeddings

    def _planes(self, name: str, index: Tensor) -> Tensor:
        values = self.arrays[name][index].float()
        return values[:, None] if values.ndim == 3 else values.permute(0, 3, 1, 2).contiguous()

    def _luma(self, colours: Tensor) -> Tensor:
        return (colours * self.luma).sum(dim=1, keepdim=True)

    def _pedestal(self, index: Tensor) -> Tensor:
        return self.arrays["pedestal"][index, None, None, None]

    def _loaded(self, values: Floats) -> Tensor:
        single = values.astype(np.float32) if values.dtype.kind == "f" else values
        return torch.tensor(single, device=self.device)


def _sample(planes: Tensor, places: Tensor) -> Tensor:
    """`places` is (n, 2, height, width), from -1 to 1."""
    grid = places.permute(0, 2, 3, 1)
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
