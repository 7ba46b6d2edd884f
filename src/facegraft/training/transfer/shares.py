"""From the gates to the shares that are exchanged, given what each photo shows and suits."""

from collections.abc import Mapping

import torch
from torch import Tensor

from facegraft.training.transfer.pyramid import Constants, Pyramid, average, rising
from facegraft.training.transfer.separator import Separated
from facegraft.training.transfer.suitability import Suitability

# Raising a flat source further toward a hard target's contrast would raise its noise too.
MOST_GAIN = 1.25
# A smiling target keeps this share of what a smiling source holds back.
FOLDS_KEPT = 0.7
# The most that each band of the target loses. The broad ones hold its light, and a face without
# them looks flat. The finer ones go past all, since maps and gates blur what is taken.
LOSABLE = 1.0, 1.2, 1.2, 0.7, 0.0
# The same for a face that is being hidden.
LOSABLE_HIDING = 1.3, 1.5, 1.4, 0.8, 0.2
# This share of each band comes from the other side, since a face is more even than its light.
MIRRORED = 0.0, 0.3, 0.5, 0.5, 0.5
# The target keeps this share of each band where the source's is held back, or it would be blurred.
KEPT_UNREPLACED = 0.9, 0.7, 0.3, 0.0, 0.0
# A fringe or a hat leaves wisps and shadows on the forehead, which no mask finds. So a source's
# forehead counts only over this range of the share of it that shows.
CLEAR_FOREHEAD = 0.6, 0.9
# Over this range of what is left of the target, against what comes of the source, the result would
# be taken for the target. Its bands are then this losable, whatever else holds them back.
OUTWEIGHED, FORCED = (0.05, 0.2), (1.1, 1.35, 1.3, 0.9, 0.0)


class Shares(Constants):
    """Its planes are half the size of a map."""

    def __init__(self, zones: Mapping[str, Tensor], pyramid: Pyramid) -> None:
        down, middle = pyramid.down[0], zones["forehead"] * zones["inner"]
        by_band = {"losable": LOSABLE, "hiding": LOSABLE_HIDING, "forced": FORCED}
        by_band |= {"mirrored": MIRRORED, "unreplaced": KEPT_UNREPLACED}
        super().__init__(
            {"openings": down(1 - zones["skin"]), "forehead": down(zones["forehead"])}
            | {"inner": down(zones["inner"]), "mid_forehead": down(middle / middle.mean())}
            | {name: torch.tensor(each)[:, None, None] for name, each in by_band.items()}
        )
        self.suitability = Suitability(zones, pyramid)

    def forward(self, gates: Tensor, both: Separated, attitudes: Tensor, hiding: Tensor) -> Tensor:
        """(n, 3, bands, height, width): those of source and mirror added, and of target lost."""
        (taken, lost), (given_contrast, old_contrast) = gates.chunk(2), both.contrast.chunk(2)
        source, target = attitudes[..., None, None].chunk(2)
        own_suits, mirror_suits = self.suitability(source, target)
        folded, seen = self.suitability.folds(source), both.seen[1].chunk(2)[0]
        veiled = rising(average(seen * self["mid_forehead"]), *CLEAR_FOREHEAD[::-1])
        usable = 1 - veiled * self["forehead"]
        calmed = (MOST_GAIN * given_contrast / old_contrast).clamp(max=1)
        wanted = taken * usable
        taken = wanted * (1 - folded) * calmed

        # What neither side of the source shows stays the target's.
        shown = usable * rising(seen.maximum(seen.flip(3)) + self["openings"], 0.1, 0.5)
        held_back = folded.maximum(1 - own_suits.maximum(mirror_suits))
        losable = self["losable"] * shown * (1 - self["unreplaced"] * held_back)
        losable = losable * (1 - FOLDS_KEPT * self.suitability.folds(target))
        gate, lost = lost, lost * (losable + hiding * (self["hiding"] - losable))

        urge = (1 - hiding) * rising(self._left(both, taken, lost), *OUTWEIGHED)
        lost = lost + urge * (gate * self["forced"] * usable - lost).relu()
        taken = taken + urge / 2 * (wanted - taken)

        # The mirror image makes up for what the source's own side lacks.
        own, mirror = taken * own_suits, taken.flip(3) * mirror_suits
        offered = mirror * seen.flip(3)
        evened = self["mirrored"] * own.minimum(offered)
        own, mirror = own - evened, mirror * (1 - own * seen / (offered + 0.01)).relu() + evened
        return torch.stack([own, mirror, lost], dim=1)

    def _left(self, both: Separated, taken: Tensor, lost: Tensor) -> Tensor:
        """The target's detail that would stay, over the source's that would come."""
        given, old = (both.bands[1][:, :1].abs() * self["inner"]).chunk(2)
        return average(old * (1 - lost[:, 1:2]).relu()) / (average(given * taken[:, 1:2]) + 1e-6)
