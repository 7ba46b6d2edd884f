"""How people differ, in their flat map and their shape together. Strangers are drawn from it.

A person's *kind* is the few directions in which a recogniser finds people to differ most. They go
with apparent sex and origin, though nothing is labelled or named so.
"""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Floats

BUNDLED_POPULATION = Path(__file__).parent / "data" / "population.npz"


@dataclass(frozen=True, eq=False)
class Population:
    """person = mean + (kind @ by_kind + draw @ by_chance) @ components.

    The draw is standard normal. Maps are symmetric, so only their left half is held, as
    (3, height, width / 2) in log colour.
    """

    mean_map: Floats
    maps: Floats
    """(components, 3, height, width / 2)."""
    mean_traits: Floats
    traits: Floats
    """(components, traits)."""
    by_kind: Floats
    """(kinds, components)."""
    by_chance: Floats
    """(components, components)."""
    free: Floats
    """(height, width / 2): the share of the draw that shows. The kind alone decides on a beard."""
    to_place: Floats
    """From `features` and a 1 to the kind and the draw."""

    def place(self, planes: Floats, traits: Floats) -> tuple[Floats, Floats]:
        """The kind and the draw that come nearest to the face with this map and these traits."""
        seen = features(departure(planes, self.mean_map), traits - self.mean_traits)
        place = np.append(seen, 1) @ self.to_place
        return place[: len(self.by_kind)], place[len(self.by_kind) :]

    def person(self, kind: Floats, draw: Floats) -> tuple[Floats, Floats]:
        """A whole (height, width, 3) map of log colour, and the traits that go with it."""
        scores = np.array([kind @ self.by_kind, draw @ self.by_chance], np.float32)
        of_kind, of_chance = np.tensordot(scores, self.maps, 1)
        half = (self.mean_map + of_kind + self.free * of_chance).transpose(1, 2, 0)
        return np.hstack([half, half[:, ::-1]]), self.mean_traits + scores.sum(0) @ self.traits


def departure(planes: Floats, mean_map: Floats) -> Floats:
    """How a half of a (4, height, width) map differs from the mean, apart from its overall colour.

    The two halves are averaged as far as each is seen, and what neither shows counts as average.
    """
    width = mean_map.shape[2]
    halves = np.stack([planes[..., :width], planes[..., ::-1][..., :width]])
    offsets, seen = halves[:, :3] - mean_map, halves[:, 3:]
    colour = (offsets * seen).sum(axis=(0, 2, 3), keepdims=True) / (seen.sum() + 1)
    return np.asarray(((offsets - colour) * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1))


def features(departure: Floats, traits: Floats) -> Floats:
    height, width = departure.shape[1:]
    size = width // 4, height // 4
    small = cv2.resize(cv2.merge(list(departure)), size, interpolation=cv2.INTER_AREA)
    return np.concatenate([small.ravel(), 0.1 * traits])


def save_population(population: Population, path: Path) -> None:
    arrays = {field.name: getattr(population, field.name) for field in fields(population)}
    # Steps this fine do not show, and halve the file.
    arrays["maps"] = np.rint(arrays["maps"] * 2048) / 2048
    np.savez_compressed(path, **{name: each.astype(np.float16) for name, each in arrays.items()})


@cache
def population() -> Population:
    with np.load(BUNDLED_POPULATION) as stored:
        return Population(**{name: each.astype(np.float32) for name, each in stored.items()})
