"""The part of a face's shape that stays the same between photos (Nirkin et al. 2017, 3.1).

A fit to one photo cannot tell a smile or a turn from a person. This regressor, which was trained on
people with several photos, can. It takes the place of the paper's deep one.
"""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE, RIGHT_EYE

BUNDLED_REGRESSOR = Path(__file__).parent / "data" / "person.npz"
ATTITUDE_COUNT, TURN_UNIT_DEG, TILT_UNIT_DEG = 6, 30, 15
TURN, TILT, SMILE = 0, 2, 3
"""Their places in an attitude."""
AT_REST = np.zeros(ATTITUDE_COUNT, np.float32)
# An estimate from one photo stays near the mean face, so the difference of two falls short.
SHAPE_GAIN = 1.5
_USUAL_LID_GAP_MM = 9.0


@dataclass(frozen=True, eq=False)
class ShapeRegressor:
    """person = mean + ((landmarks - mean - view_terms @ by_view) @ to_traits) @ traits."""

    mean_mm: Floats
    """(468, 3)."""
    by_view: Floats
    """(terms, 468 * 3): how the landmarks err as the head turns."""
    to_traits: Floats
    """(468 * 3, k)."""
    traits_mm: Floats
    """(k, 468, 3): the ways in which people differ, each one standard deviation long."""
    to_smile: Floats
    """(468 * 3,): reads about 0 on a face at rest, and 1 on a smile."""

    def traits(self, landmarks_mm: Floats, yaw_deg: float = 0, pitch_deg: float = 0) -> Floats:
        """(k,): whose face these (468, 3) landmarks are, in standard deviations."""
        return np.asarray(self._offsets(landmarks_mm, yaw_deg, pitch_deg) @ self.to_traits)

    def moves_mm(self, traits: Floats) -> Floats:
        """(468, 3): from the mean face to one of these traits."""
        return np.tensordot(traits.astype(np.float32), self.traits_mm, 1)

    def landmarks_mm(self, traits: Floats) -> Floats:
        """(468, 3): the face of these traits, at rest."""
        return self.mean_mm + self.moves_mm(traits)

    def attitude(self, landmarks_mm: Floats, yaw_deg: float, pitch_deg: float) -> Floats:
        """What a flat map no longer shows: the turn, the smile, and how open eyes and mouth are."""
        smile = self._offsets(landmarks_mm, yaw_deg, pitch_deg) @ self.to_smile
        left, right, lips = (
            np.diff(landmarks_mm[opening[:, opening.shape[1] // 2], 1])[0]
            for opening in (LEFT_EYE, RIGHT_EYE, INNER_LIPS)
        )
        lids = (left + right) / _USUAL_LID_GAP_MM - 2
        turn = yaw_deg / TURN_UNIT_DEG
        return np.array(
            [turn, abs(turn), pitch_deg / TILT_UNIT_DEG, smile, lids, lips / 10], np.float32
        )

    def _offsets(self, landmarks_mm: Floats, yaw_deg: float, pitch_deg: float) -> Floats:
        offsets = (landmarks_mm - self.mean_mm).ravel()
        return np.asarray(offsets - view_terms(yaw_deg, pitch_deg) @ self.by_view)


def view_terms(yaw_deg: float, pitch_deg: float) -> Floats:
    turn, tilt = min(abs(yaw_deg) / 45, 1.3), min(max(pitch_deg / 30, -1), 1)
    return np.array([turn, turn**2, tilt, tilt**2, turn * tilt], np.float32)


def save_regressor(regressor: ShapeRegressor, path: Path) -> None:
    arrays = {field.name: getattr(regressor, field.name) for field in fields(regressor)}
    np.savez_compressed(path, **{name: each.astype(np.float32) for name, each in arrays.items()})


@cache
def shape_regressor() -> ShapeRegressor:
    with np.load(BUNDLED_REGRESSOR) as stored:
        return ShapeRegressor(**stored)
