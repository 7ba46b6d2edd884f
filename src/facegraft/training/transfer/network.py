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
from facegraft.training.transfer.suitability import Suitability

ZONES = "skin reach lips brows lids normals nose inner folds usual by_smile".split()  # noqa: SIM905
# A gate may go a little past all, since the blur of a map and of its gates takes some back.
WIDEST = 1.2
# Raising a flat source further toward a hard target's contrast would raise its noise too.
MOST_GAIN = 1.25
# A smiling target keeps this share of what a smiling source holds back.
FOLDS_KEPT = 0.7
# The share of the source's own hue that comes along, and of that of the target's lips that stays.
OWN_HUE, LIPS_KEPT = 0.6, 0.3
# No person's bands are much stronger than this, from the second on. More is light or hair.
STRONGEST = 0.45, 0.3, 0.22, 0.18
# Over this range of the finest band's size, plain skin turns into a mole, a hair or an edge.
MARKED = 0.012, 0.03
# Over this range of lightening, a mark loses its finest detail. A brow would else leave pale hairs.
LIGHTENED = 0.06, 0.2
# The most that each band of the target loses. The broad ones hold its light, and a face without
# them looks flat. The finer ones go past all, since maps and gates blur what is taken.
LOSABLE = 1.0, 1.15, 1.15, 0.7, 0.0
# The same for a face that is being hidden.
LOSABLE_HIDING = 1.1, 1.3, 1.3, 1.0, 0.3
# This share of each band comes from the other side, since a face is more even than its light.
MIRRORED = 0.0, 0.3, 0.5, 0.5, 0.5
# Of luma and of the two hues. Past these, a lost highlight would turn into a red patch.
MOST_LOST = 2.0, 0.9, 0.9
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
        lips = pyramid.down[0](zones["lips"])
        shares = {"losable": LOSABLE, "hiding": LOSABLE_HIDING, "most_lost": MOST_LOST}
        shares["mirrored"] = MIRRORED
        super().__init__(
            {"reach": zones["reach"], "lips": lips, "to_colour": to_colour}
            | {name: torch.tensor(each)[:, None, None] for name, each in shares.items()}
        )
        self.pyramid, self.gatekeeper = pyramid, Gatekeeper(half)
        self.separator, self.suitability = Separator(zones, pyramid), Suitability(zones, pyramid)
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
        return WIDEST * verdict.clean.sigmoid() * torch.sigmoid(personal + by_role).flatten(0, 1)

    def exchange(
        self, maps: Tensor, attitudes: Tensor, both: Separated, gates: Tensor, hiding: Tensor
    ) -> Transfer:
        (taken, lost), (given_contrast, old_contrast) = gates.chunk(2), both.contrast.chunk(2)
        source_attitude, target_attitude = attitudes[..., None, None].chunk(2)
        own_suits, mirror_suits = self.suitability(source_attitude, target_attitude)
        gain = old_contrast / given_contrast
        taken = (
            taken * (1 - self.suitability.folds(source_attitude)) * (MOST_GAIN / gain).clamp(max=1)
        )
        losable = self["losable"] * (1 - FOLDS_KEPT * self.suitability.folds(target_attitude))
        lost = lost * (losable + hiding * (self["hiding"] - losable))

        # The mirror image makes up for what the source's own side lacks.
        seen = both.seen[1].chunk(2)[0]
        own, mirror = taken * own_suits, taken.flip(3) * mirror_suits
        offered = mirror * seen.flip(3)
        evened = self["mirrored"] * own.minimum(offered)
        own, mirror = own - evened, mirror * (1 - own * seen / (offered + 0.01)).relu() + evened
        by_band = torch.stack([own, mirror, lost], dim=1).unbind(2)

        own, mirror, lost = self.to_band[0](by_band[0]).chunk(3, dim=1)
        given, old = both.bands[0].chunk(2)
        change = own * given + mirror * given.flip(3) - lost * old
        change = change + self.pyramid.up[0](self._coarse_change(both, by_band))
        seen, old_seen = maps[:, 3:].chunk(2)
        free = old_seen * self["reach"] * (1 - (1 - hiding) * _sameness(both))

        # Finer than the map, only marks are exchanged. Plain skin keeps the grain of its photo.
        marked, old_marked = rising(self.near(both.bands[0].abs()), *MARKED).chunk(2)
        lightened = rising(nn.functional.max_pool2d(change[:, 1:2], 3, 1, 1), *LIGHTENED)
        given = marked * seen
        own, mirror = own * given * gain, mirror * given.flip(3) * gain
        finest = torch.cat([own, mirror, lost.clamp(max=1) * old_marked * lightened], dim=1)
        return Transfer(change * (free * old_contrast), finest * free)

    def _coarse_change(self, both: Separated, gates: tuple[Tensor, ...]) -> Tensor:
        """Of all bands but the finest, in log colour at half the size."""
        exchanged = torch.zeros(())
        for level in range(BANDS - 1, 0, -1):
            own, mirror, lost = self.to_band[level](gates[level]).chunk(3, dim=1)
            given, old = both.bands[level].chunk(2)
            given = given * (1 + (given[:, :1] / STRONGEST[level - 1]).square()).rsqrt()
            lost = lost.minimum(self["most_lost"])
            pair = torch.cat([own * given + mirror * given.flip(3), lost * old], dim=1)
            exchanged = pair + self.pyramid.up[level](exchanged) if exchanged.ndim else pair
        # What is taken from the target takes its hue along, or a lost highlight would leave grey.
        # What is added gets the hue that such luma has in the target, and a share of its own.
        added, removed = exchanged.chunk(2, dim=1)
        given_slope, old_slope = self.separator.hue_slope(both.bands).chunk(2)
        hue = OWN_HUE * unexplained(added, given_slope) + old_slope * added[:, :1]
        hue = hue + LIPS_KEPT * self["lips"] * unexplained(removed, old_slope)
        return mixed(self["to_colour"], torch.cat([added[:, :1], hue], dim=1) - removed)


def _sameness(both: Separated) -> Tensor:
    """Near 0 for two people, and 1 for a face and itself, which should change nothing."""
    given, old = both.bands[1][:, :1].chunk(2)
    shared = average(given * old).square() / (average(given**2) * average(old**2) + 1e-12)
    return shared**4
