"""What passes from the source's map to the target's.

Each map is split into bands of detail. For each place and band, gates say how much of the source
and of its mirror image is added, and how much of the target is taken away:

    gate = sigmoid(clean) * sigmoid(personal + boldness + effort)

The `Gatekeeper` gives the first two. Boldness is how much further it pays to go there, for the sake
of likeness. So the result is made of the photos' own detail, and the network draws nothing.
"""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from facegraft.model.person import SMILE
from facegraft.training.transfer.gatekeeper import Gatekeeper, Verdict
from facegraft.training.transfer.pyramid import (
    BANDS,
    Constants,
    Pyramid,
    Resizer,
    average,
    mixed,
    rising,
)
from facegraft.training.transfer.separator import Separated, Separator, unexplained
from facegraft.training.transfer.shares import Shares

ZONES = "skin reach lips brows lids normals nose inner folds forehead usual by_smile".split()  # noqa: SIM905
# A gate may go a little past all, since the blur of a map and of its gates takes some back.
WIDEST = 1.2
# The share of the source's own hue that comes along, and of that of the target's lips that stays.
OWN_HUE, LIPS_KEPT = 0.6, 0.3
# No person's bands are much stronger than this, from the second on. More is light or hair.
STRONGEST = 0.45, 0.3, 0.22, 0.18
# Over this range of the finest band's size, plain skin turns into a mole, a hair or an edge.
MARKED = 0.012, 0.03
# Over this range of lightening, a mark loses its finest detail. A brow would else leave pale hairs.
LIGHTENED = 0.06, 0.2
# In log luma and in the two hues: the most of a band that is taken more than once.
MOST_PAST = 0.08, 0.0, 0.0
# Lips that are paler than dark skin would look bleached on pale skin, and lose this share of that.
PALE_LIPS_LOST = 0.65
BOLDNESS_CELLS, BOLDNESS_UNIT = (16, 14), 3.0


class Transfer(NamedTuple):
    change: Tensor
    """(n, 3, height, width): what to add to the target's log colour."""
    gates: Tensor
    """(n, 3, height, width): the finest band's shares of source and mirror, and of target lost."""


class TransferNetwork(Constants):
    def __init__(self, arrays: Mapping[str, Tensor]) -> None:
        """`arrays` holds the map's `ZONES`."""
        zones = {name: arrays[name].cpu() for name in ZONES}
        pyramid = Pyramid(zones["skin"].shape)
        half, to_colour = pyramid.sizes[1], pyramid["to_opponent"].inverse()
        lips, most_past = pyramid.down[0](zones["lips"]), torch.tensor(MOST_PAST)[:, None, None]
        super().__init__(
            {"reach": zones["reach"], "lips": lips, "to_colour": to_colour, "most_past": most_past}
        )
        self.pyramid, self.gatekeeper = pyramid, Gatekeeper(half)
        self.separator, self.shares = Separator(zones, pyramid), Shares(zones, pyramid)
        self.to_band = nn.ModuleList(Resizer(half, size) for size in pyramid.sizes[:BANDS])
        self.to_band[1] = nn.Identity()
        self.near = Resizer(pyramid.sizes[0], pyramid.sizes[0], radius=2)
        self.boldness = nn.Parameter(torch.zeros(2 * BANDS, *BOLDNESS_CELLS))
        self.spread = Resizer(BOLDNESS_CELLS, half)

    def forward(self, maps: Tensor, attitudes: Tensor, effort: Tensor, hiding: Tensor) -> Transfer:
        """The sources come first along each first axis, and then as many targets.

        `maps` is (2n, 4, height, width): log colour, and how well each place is seen. `hiding` is 1
        if the target must not be recognised, whatever that costs in light and folds, and else 0.
        """
        separated = self.separator(maps, attitudes[:, SMILE, None, None, None])
        gates = self.gates(self.gatekeeper(separated, attitudes), effort)
        return self.exchange(maps, attitudes, separated, gates, hiding)

    def gates(self, verdict: Verdict, effort: Tensor) -> Tensor:
        boldness = self.spread(self.boldness + self.boldness.flip(2)) * BOLDNESS_UNIT
        by_role = boldness.view(2, 1, BANDS, *boldness.shape[1:]) + effort
        personal = verdict.personal.view(2, -1, *verdict.personal.shape[1:])
        # A third of a shadow still shows as one, so a doubtful gate leans toward shut.
        clean = torch.sigmoid(2 * verdict.clean - 1)
        return WIDEST * clean * torch.sigmoid(personal + by_role).flatten(0, 1)

    def exchange(
        self, maps: Tensor, attitudes: Tensor, both: Separated, gates: Tensor, hiding: Tensor
    ) -> Transfer:
        by_band = self.shares(gates, both, attitudes, hiding).unbind(2)
        given_contrast, old_contrast = both.contrast.chunk(2)
        own, mirror, lost = self.to_band[0](by_band[0]).chunk(3, dim=1)
        given, old = both.bands[0].chunk(2)
        change = own * given + mirror * given.flip(3) - self._lost(lost, old)
        change = change + self.pyramid.up[0](self._coarse_change(both, by_band))
        seen, old_seen = maps[:, 3:].chunk(2)
        free = old_seen * self["reach"] * (1 - (1 - hiding) * _sameness(both))

        # Finer than the map, only marks are exchanged. Plain skin keeps the grain of its photo.
        marked, old_marked = rising(self.near(both.bands[0].abs()), *MARKED).chunk(2)
        lightened = rising(nn.functional.max_pool2d(change[:, 1:2], 3, 1, 1), *LIGHTENED)
        given = marked * seen * (old_contrast / given_contrast)
        own, mirror = own * given, mirror * given.flip(3)
        finest = torch.cat([own, mirror, lost.clamp(max=1) * old_marked * lightened], dim=1)
        return Transfer(change * (free * old_contrast), finest * free)

    def _lost(self, share: Tensor, band: Tensor) -> Tensor:
        """A share past all takes only a little more, or a highlight would turn dark."""
        past = self["most_past"][: band.shape[1]]
        return share.clamp(max=1) * band + (share - 1).relu() * band.clamp(-past, past)

    def _coarse_change(self, both: Separated, gates: tuple[Tensor, ...]) -> Tensor:
        """Of all bands but the finest, in log colour at half the size."""
        exchanged = torch.zeros(())
        for level in range(BANDS - 1, 0, -1):
            own, mirror, lost = self.to_band[level](gates[level]).chunk(3, dim=1)
            given, old = both.bands[level].chunk(2)
            given = given * (1 + (given[:, :1] / STRONGEST[level - 1]).square()).rsqrt()
            pair = torch.cat([own * given + mirror * given.flip(3), self._lost(lost, old)], dim=1)
            exchanged = pair + self.pyramid.up[level](exchanged) if exchanged.ndim else pair
        # What is taken from the target takes its hue along, or a lost highlight would leave grey.
        # What is added gets the hue that such luma has in the target, and a share of its own.
        added, removed = exchanged.chunk(2, dim=1)
        pale = (added[:, :1] - removed[:, :1].relu()).relu()
        luma = added[:, :1] - PALE_LIPS_LOST * self["lips"] * pale
        given_slope, old_slope = self.separator.hue_slope(both.bands).chunk(2)
        hue = OWN_HUE * unexplained(added, given_slope) + old_slope * luma
        hue = hue + LIPS_KEPT * self["lips"] * unexplained(removed, old_slope)
        return mixed(self["to_colour"], torch.cat([luma, hue], dim=1) - removed)


def _sameness(both: Separated) -> Tensor:
    """Near 0 for two people, and 1 for a face and itself, which should change nothing."""
    given, old = both.bands[1][:, :1].chunk(2)
    shared = average(given * old).square() / (average(given**2) * average(old**2) + 1e-12)
    return shared**4
