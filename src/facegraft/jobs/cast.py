"""Who is who in the frames of an animation, so that each person keeps one new face."""

import math
from collections.abc import Sequence
from itertools import product

from facegraft.model.mask import Box

REACH = 0.75
"""How far a face may move between two frames, in its own widths. Neighbours stand further apart."""


class Cast:
    """Knows each person by the place where they were last seen."""

    def __init__(self) -> None:
        self._last_seen: dict[int, Box] = {}

    def identify(self, faces: Sequence[Box]) -> list[int]:
        """The person that each face of the next frame is. People count from 1, as they appear."""
        pairs = product(enumerate(faces), self._last_seen.items())
        moves = sorted((_move(last, face), index, who) for (index, face), (who, last) in pairs)
        people: dict[int, int] = {}
        for move, index, person in moves:
            if move < REACH and index not in people and person not in people.values():
                people[index] = person
        for index, face in enumerate(faces):
            self._last_seen[people.setdefault(index, len(self._last_seen) + 1)] = face
        return [people[index] for index in range(len(faces))]


def _move(start: Box, end: Box) -> float:
    """Of the centre, in widths."""
    across, down = (end[side] + end[side + 2] - start[side] - start[side + 2] for side in (0, 1))
    return math.hypot(across, down) / 2 / max(start[2] - start[0], 1)
