"""A person who does not exist, drawn from the learned model of how people differ."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.texture import flat_texture
from facegraft.model.face import Identity
from facegraft.model.morphable import MorphableModel
from facegraft.model.population import population
from facegraft.transfer.maps import MAP_PX_PER_MM, MAP_SIZE, face_map, map_coords_px, map_pixels

SPREAD, LIMIT = 1.1, 2.0
# An estimate of the kind from one photo stays near the mean, and would blur the sexes.
KIND_GAIN = 1.3
# Along the old face's own direction, a stranger lies this many standard deviations the other way.
# That offsets what the wiping misses. Much more would hand out the old face's negative.
AWAY = 1.5
# The first traits are the head's broad proportions, by which a child looks like a child.
KEPT_TRAITS = 2
# A map is a mix of many people, so it is sharpened, and given a mottling of its own. Each layer of
# that has a size on the map and a strength in log luma.
SHARPENING, SHARPENING_PX = 0.6, 1.2
MOTTLING = (0.5, 0.018), (1.2, 0.006)
PIGMENT = np.array([0.85, 1.05, 1.1], np.float32)


@dataclass(frozen=True, eq=False)
class Stranger:
    draw: Floats
    """Where the person lies in the population, among those of one kind."""
    skin_seed: int
    tooth_size: float

    def identity(self, old: Identity, model: MorphableModel) -> Identity:
        """This person, of the same apparent sex and origin as the one whom they replace."""
        people = population()
        kind, own = people.place(face_map(old.texture, model).planes, old.traits)
        own /= np.linalg.norm(own)
        logs, traits = people.person(KIND_GAIN * kind, self.draw - (self.draw @ own + AWAY) * own)
        traits[:KEPT_TRAITS] = old.traits[:KEPT_TRAITS]
        logs += SHARPENING * (logs - cv2.GaussianBlur(logs, (0, 0), SHARPENING_PX)) + self._mottling
        texture = replace(
            flat_texture(model, map_pixels(logs)),
            coords_px=map_coords_px(model),
            px_per_mm=MAP_PX_PER_MM,
        )
        return Identity(old.shape, texture, traits, True)

    @cached_property
    def _mottling(self) -> Floats:
        rng, total = np.random.default_rng(self.skin_seed), np.zeros(MAP_SIZE[::-1], np.float32)
        for size_px, strength in MOTTLING:
            noise = rng.normal(0, 1, MAP_SIZE[::-1])
            layer = cv2.GaussianBlur(noise, (0, 0), size_px)
            total += strength / layer.std() * layer
        return np.asarray(total[..., None] * PIGMENT)


def sample_stranger(*seeds: object) -> Stranger:
    """The person that the seeds' texts stand for."""
    rng = np.random.default_rng(int.from_bytes(hashlib.sha256(repr(seeds).encode()).digest()))
    draw = rng.normal(0, SPREAD, len(population().by_chance)).clip(-LIMIT, LIMIT)
    return Stranger(draw, int(rng.integers(2**63)), rng.uniform(0.88, 1.1))
