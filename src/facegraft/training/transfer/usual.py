"""What any face's map looks like in a given attitude, whoever is in it.

Only the departure from that is exchanged. So a smile's usual folds stay with the photo that smiles,
and what the source hides is filled with the usual face.
"""

from collections.abc import Mapping

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.person import AT_REST, SMILE
from facegraft.training.morphable.variation import within_people
from facegraft.transfer.maps import FaceMap

# The studio's pairs differ in the smile alone, and count this many times.
STUDIO_WEIGHT = 6.0


def learn_usual_face(arrays: Mapping[str, Floats]) -> dict[str, Floats]:
    """`usual` and `by_smile` are (3, height, width) log colours."""
    attitudes, in_studio = arrays["attitude"], arrays["sitting"] >= 0
    doing = within_people(attitudes, arrays["person"])
    weighed = doing.T * np.where(in_studio, STUDIO_WEIGHT, 1)
    smile_shares = np.linalg.solve(weighed @ doing, weighed)[SMILE]

    def planes(index: int) -> Floats:
        flat = FaceMap(arrays["map"][index], arrays["seen"][index] / np.float32(255), AT_REST)
        logs, seen = flat.planes[:3], flat.seen * arrays["skin"]
        logs = logs - (logs * seen).sum((1, 2), keepdims=True) / (seen.sum() + 1)
        return np.concatenate([logs * seen, seen[None]])

    total = _symmetric(sum(map(planes, range(len(attitudes)))))
    usual = total[:3] / (total[3] + 20)
    shown = np.maximum(total[3] / len(attitudes), 0.6)
    moves = (
        share * ((flat := planes(n))[:3] - flat[3] * usual) for n, share in enumerate(smile_shares)
    )
    by_smile = _symmetric(sum(moves)) / shown
    return {"usual": usual - attitudes[:, SMILE].mean() * by_smile, "by_smile": by_smile}


def _symmetric(planes: Floats | int) -> Floats:
    return np.asarray((planes + np.flip(planes, -1)) / 2)
