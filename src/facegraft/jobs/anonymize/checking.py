"""Search a result again. With its neighbours hidden, a face that was missed often stands out."""

from collections.abc import Sequence

import numpy as np

from facegraft.arrays import Pixels
from facegraft.jobs.anonymize.cover import Cover
from facegraft.jobs.anonymize.outcome import SearchKind
from facegraft.perception.spots import Spot
from facegraft.perception.spotting import find_bare

FOUND_LATE, LATE_DOUBT = "found only when the result was searched again", 0.7
HIDDEN_SHARE = 0.7
"""Of the points of its features. A cover itself can look like a face."""


def bare_faces(
    result: Pixels, kind: SearchKind, covers: Sequence[Cover], settled: Sequence[Spot]
) -> list[Spot]:
    """Those outside the covers, and other than the `settled` faces, which are new or spared."""
    return find_bare(result, lambda spot: not is_hidden(spot, covers, settled), full=kind == "full")


def is_hidden(
    spot: Spot, covers: Sequence[Cover], settled: Sequence[Spot], share: float = HIDDEN_SHARE
) -> bool:
    """Whether that share of its features is covered, or it is one of the `settled` faces."""
    x, y = spot.features_px().T
    near = (cover for cover in covers if cover.may_reach(spot))
    opacity = np.max([0 * x, *(cover.opacity_at(x, y) for cover in near)], axis=0)
    return (opacity == 1).mean() >= share or any(each.accounts_for(spot) for each in settled)
