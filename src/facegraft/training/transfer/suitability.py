"""How far each place and band of a source suits a target with another turn or another smile."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from facegraft.model.person import SMILE, TILT, TILT_UNIT_DEG, TURN, TURN_UNIT_DEG
from facegraft.training.transfer.pyramid import Constants, Pyramid, rising

# Skin that the source shows this much as squarely as the target begins to count, and counts fully.
UNSTRETCHED = 0.35, 0.7
# Over this range of the angle between two views, each band of the nose loses this share.
NOSE_TURN_DEG, NOSE_LOSS = (15, 35), (0.9, 0.7, 0.3, 0.0, 0.0)
# Over this range of the source's smile, each band about the mouth loses this share.
SMILING, FOLD_LOSS = (0.25, 0.8), (0.9, 0.8, 0.35, 0.0, 0.0)


class Suitability(Constants):
    """Its planes are half the size of a map."""

    def __init__(self, zones: Mapping[str, Tensor], pyramid: Pyramid) -> None:
        normals, nose, folds = (pyramid.down[0](zones[n]) for n in ("normals", "nose", "folds"))
        nose_loss, fold_loss = torch.tensor([NOSE_LOSS, FOLD_LOSS])[..., None, None]
        super().__init__(
            {"normals": normals, "nose": nose * nose_loss, "creases": folds * fold_loss}
        )

    def forward(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """From two attitudes: from 0 to 1, how far each band of the source and of its mirror suits.

        What a photo shows aslant would be stretched, and a nose from another side looks broken.
        """
        turn, target_turn = source[:, TURN, None], target[:, TURN, None]
        turns = torch.cat([turn, -turn, target_turn], dim=1) * TURN_UNIT_DEG
        angles, (sideways, forward) = turns * (math.pi / 180), self["normals"]
        cosines = (sideways * angles.sin() + forward * angles.cos()).clamp(min=0.05)
        own, mirror = rising(cosines[:, :2] / cosines[:, 2:], *UNSTRETCHED).chunk(2, dim=1)
        tilt = (source - target)[:, TILT, None] * TILT_UNIT_DEG
        apart = ((turns[:, :2] - turns[:, 2:]).square() + tilt.square()).sqrt()
        own_apart, mirror_apart = rising(apart, *NOSE_TURN_DEG).chunk(2, dim=1)
        return (
            own * (1 - own_apart * self["nose"]),
            mirror * (1 - mirror_apart * self["nose"]),
        )

    def folds(self, attitude: Tensor) -> Tensor:
        """The share of each band that a smile has folded."""
        return rising(attitude[:, SMILE, None], *SMILING) * self["creases"]
