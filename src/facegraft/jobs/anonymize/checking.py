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

    def is_bare(spot: Spot) -> bool:
        x, y = spot.features_px().T
        opacity = np.max([0 * x, *(cover.opacity_at(x, y) for cover in covers)], axis=0)
        is_covered = (opacity == 1).mean() >= HIDDEN_SHARE
        return not (is_covered or any(each.accounts_for(spot) for each in settled))

    return find_bare(result, is_bare, full=kind == "full")
