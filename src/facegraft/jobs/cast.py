"""Who is who in the frames of an animation, so that each person keeps one new face."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Generic, TypeVar

from facegraft.model.landmarks import Landmarks

Role = TypeVar("Role")

REACH = 0.75
"""How far a face may move between two frames, in its own widths. Neighbours stand further apart."""


class Cast(Generic[Role]):
    """Knows each person by the place where they were last seen."""

    def __init__(self) -> None:
        self._people: list[tuple[Landmarks, Role]] = []

    def roles(
        self, faces: Sequence[Landmarks], role_of_new: Callable[[Landmarks, list[Role]], Role]
    ) -> list[Role]:
        """For the faces of the next frame. `role_of_new` is also told the roles that are taken."""
        pairs = sorted(
            (math.dist(face.centre_px, last.centre_px) / last.width_px, index, person)
            for (index, face), (person, (last, _)) in product(
                enumerate(faces), enumerate(self._people)
            )
        )
        known: dict[int, int] = {}
        for distance, index, person in pairs:
            if distance < REACH and index not in known and person not in known.values():
                known[index] = person
        taken = [self._people[person][1] for person in known.values()]
        roles = []
        for index, face in enumerate(faces):
            if index in known:
                roles.append(self._people[known[index]][1])
                self._people[known[index]] = face, roles[-1]
            else:
                roles.append(role_of_new(face, taken))
                self._people.append((face, roles[-1]))
        return roles
