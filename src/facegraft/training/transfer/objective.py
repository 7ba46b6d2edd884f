"""What the transfer is asked to do: exchange what stays the same between photos, and no more.

- The `clean` gates must take drawn shadows, sheen and strands off a map, and leave drawn moles.
- The `personal` gates must then leave what another photo of the person shows too.
- The boldness must make swaps recognised as their source, and let little else through.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from facegraft.model.person import SMILE
from facegraft.training.transfer.album import Album
from facegraft.training.transfer.gatekeeper import Verdict
from facegraft.training.transfer.marks import Camera, Marker
from facegraft.training.transfer.network import TransferNetwork
from facegraft.training.transfer.pyramid import BANDS, Resizer
from facegraft.training.transfer.separator import Separated

WEIGHTS = {"clutter": 0.3, "other photo": 1.0, "likeness": 0.12, "let through": 0.5, "bends": 0.02}
# The teacher is slow and the boldness has few numbers to learn, so a step swaps few pairs.
SWAP_COUNT = 3
# The boldness is learnt about this effort, at which gates are neither shut nor wide open.
EFFORT = 1.5
# Clutter that passes does more harm than as much of the person that is lost. Where a band has less
# energy than this, nothing shows either way.
CLUTTER_WEIGHT, PLAIN_ENERGY = 2.0, 1e-4


class Objective:
    def __init__(self, network: TransferNetwork, album: Album, seed: int) -> None:
        self.network, self.album, self.marker = network, album, Marker(album.arrays, seed)
        self.near = [Resizer(size, size, 2).to(album.device) for size in network.pyramid.sizes]

    def __call__(self, count: int, _share: float) -> Tensor:
        terms = self.separation(count) | self.likeness()
        return torch.stack([WEIGHTS[name] * loss for name, loss in terms.items()]).sum()

    def separation(self, count: int) -> dict[str, Tensor]:
        marker, (photos, others) = self.marker, self.album.draw(count)
        camera, own_marks = marker.camera(count), marker.personal(count)
        plain, other = (self._shot(each, camera, own_marks) for each in (photos, others))
        cluttered = marker.with_strands(marker.lit(plain[:, :3]))
        shown = self._separated(
            torch.cat([cluttered, plain[:, 3:] * marker.holes(count)], 1), photos
        )
        wanted = self._separated(plain, photos, shown.contrast)
        # A stored face does not say how it was photographed.
        attitudes = self.album.arrays["attitude"][photos] * marker.chance(count, 0.85).flatten(1)
        verdict = self.network.gatekeeper(shown, attitudes)
        clean, has_other = verdict.clean.sigmoid(), (photos != others).float()
        personal = clean.detach() * verdict.personal.sigmoid()
        return {
            "clutter": self._surprise(shown, verdict.clean, wanted),
            "other photo": (
                self._errors(shown, personal, self._separated(other, others)) * has_other
            ).mean(),
        }

    def likeness(self) -> dict[str, Tensor]:
        album, network = self.album, self.network
        photos, others = album.draw(2 * SWAP_COUNT)
        maps, attitudes = torch.cat(album.maps(photos), dim=1), album.arrays["attitude"][photos]
        with torch.no_grad():
            both = self._separated(maps, photos)
            verdict: Verdict = network.gatekeeper.eval()(both, attitudes)
            network.gatekeeper.train()
        gates = network.gates(verdict, torch.tensor(EFFORT))
        sources, targets = photos.chunk(2)
        change = network.exchange(maps, attitudes, both, gates, torch.zeros(())).change
        shown = album.recognised(album.swapped(sources, targets, change))
        wanted, old = album.embeddings[sources], album.embeddings[targets]
        left_over = ((shown - wanted) * old).sum(dim=1).relu()
        other = self._separated(torch.cat(album.maps(others), dim=1), others)
        return {
            "likeness": (1 - (shown * wanted).sum(dim=1) + left_over).mean(),
            "let through": (self._errors(both, gates, other) * (photos != others)).mean(),
            "bends": torch.stack(
                [network.boldness.diff(dim=n).square().mean() for n in (1, 2)]
            ).sum(),
        }

    def _shot(self, index: Tensor, camera: Camera, own_marks: Tensor) -> Tensor:
        logs, seen = self.album.maps(index)
        logs = self.marker.graded(self.marker.focused(logs, camera), camera)
        return torch.cat([logs + own_marks, seen], dim=1)

    def _separated(self, maps: Tensor, index: Tensor, contrast: Tensor | None = None) -> Separated:
        smiles = self.album.arrays["attitude"][index, SMILE, None, None, None]
        separated: Separated = self.network.separator(maps, smiles, contrast)
        return separated

    def _surprise(self, shown: Separated, logits: Tensor, wanted: Separated) -> Tensor:
        """The cross-entropy of the gates with the share of each band's energy that is wanted.

        That teaches far faster than the error of the gated bands, which is mostly no gate's fault.
        """
        total, pyramid = torch.zeros((), device=logits.device), self.network.pyramid
        for level, (band, own) in enumerate(zip(shown.bands, wanted.bands, strict=True)):
            energies = torch.cat([own[:, :1], band[:, :1] - own[:, :1]], dim=1).square()
            energies = self.near[level](energies * shown.seen[level].square())
            judged = self.network.to_band[max(level, 1)](logits[:, level, None])
            own, clutter = (pyramid.down[0](energies) if level == 0 else energies).chunk(2, dim=1)
            share = (own + PLAIN_ENERGY) / (own + PLAIN_ENERGY + CLUTTER_WEIGHT * clutter)
            weight = (own + CLUTTER_WEIGHT * clutter + 1e-8).sqrt() * shown.seen[max(level, 1)]
            losses = binary_cross_entropy_with_logits(judged, share, weight, reduction="sum")
            total = total + losses / weight.sum() / BANDS
        return total

    def _errors(self, shown: Separated, gates: Tensor, wanted: Separated) -> Tensor:
        """(n,): the size of the luma's error where both maps are seen, summed over the bands."""
        errors = []
        for level, to_band in enumerate(self.network.to_band):
            gated = to_band(gates[:, level, None]) * shown.bands[level][:, :1]
            miss = (gated - wanted.bands[level][:, :1]).square()
            size = (miss + 0.02**2).sqrt() * shown.seen[level] * wanted.seen[level]
            errors.append(size.mean((1, 2, 3)))
        return torch.stack(errors).sum(dim=0)
