"""Examples with another look, another light, and something worn on the head."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from facegraft.arrays import Pixels
from facegraft.model.appearance import LUMA
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, Example
from facegraft.training.occluders import solids, sprites, worn
from facegraft.training.occluders.meshes import Mesh, random_microphone
from facegraft.training.occluders.textures import pick
from facegraft.training.segmenter import makeover
from facegraft.training.segmenter.relighting import relight

OUTFIT_STOCK, OUTFIT_USES = 1500, 8
"""The altered examples kept for reuse, and how often each is used. Drawing one is slow."""
RARE_SHARE, RARE_REPEATS = 0.15, 2
"""The share of faces with the longest hair, and with the darkest skin, that are repeated."""
_MAKEOVERS = (
    (makeover.make_up, 0.2),
    (makeover.blemish, 0.2),
    (makeover.dye_hair, 0.25),
    (makeover.grow_beard, 0.13),
)


@dataclass(frozen=True)
class Occluders:
    """What may be put in front of the faces."""

    hands: Sequence[Pixels] = ()
    """RGBA cut-outs."""
    objects: bool = True
    """Generated objects, other hair, face masks and hats."""
    solids: bool = True
    """Spectacles, sunglasses and microphones, in 3D."""
    meshes: Sequence[Mesh] = ()
    """The user's own, drawn like the microphones."""


class Wardrobe:
    def __init__(self, examples: Sequence[Example], occluders: Occluders, rng: Generator) -> None:
        self.occluders, self.rng = occluders, rng
        rare = round(RARE_SHARE * len(examples))
        self._long_haired = sorted(examples, key=_hair_beside_face, reverse=True)[: rare + 1]
        dark = sorted(examples, key=lambda example: float(example.skin_colour @ LUMA))[:rare]
        self.examples = [*examples, *(self._long_haired + dark) * RARE_REPEATS]
        self._outfits: list[Example] = []

    def plain(self) -> Example:
        return pick(self.rng, self.examples)

    def dressed(self) -> Example:
        if (len(self._outfits) < OUTFIT_STOCK and self.rng.random() < 0.4) or not self._outfits:
            self._outfits += [self._dress(self.plain())] * OUTFIT_USES
        return self._outfits.pop(self.rng.integers(len(self._outfits)))

    def _dress(self, example: Example) -> Example:
        rng, example = self.rng, example.copy()
        if self.occluders.objects and rng.random() < 0.22:
            self._cover(example, self._hair(example), labels.HAIR)
        for change, share in _MAKEOVERS:
            if rng.random() < share:
                change(rng, example)
        kind = rng.random()
        if kind < 0.3 and self.occluders.solids:
            has_a_pair = (example.allowed & ~np.uint8(labels.EYEWEAR)).min() == 0
            if not has_a_pair:
                solids.wear_spectacles(rng, example)
        elif 0.3 <= kind < 0.35 and self.occluders.solids:
            layer = solids.solid_layer(rng, self._mesh(example), example, self.examples)
            self._cover(example, layer, labels.OTHER)
        elif 0.35 <= kind < 0.43 and self.occluders.objects:
            garment = worn.hat if kind < 0.4 else worn.face_mask
            self._cover(example, garment(rng, example, self.examples), labels.OTHER)
        if rng.random() < 0.3:
            relight(rng, example)
        return example

    def _hair(self, example: Example) -> Pixels:
        if self.rng.random() < 0.55:
            return worn.loose_hair(self.rng, example)
        return worn.borrowed_hair(self.rng, example, pick(self.rng, self._long_haired))

    def _cover(self, example: Example, layer: Pixels, label: int) -> None:
        sprites.cover(self.rng, example.pixels, example.allowed, layer, sprites.NO_TINT, label)

    def _mesh(self, example: Example) -> Mesh:
        own = self.occluders.meshes
        if not own or self.rng.random() < 0.3:
            return random_microphone(self.rng, example.landmarks_mm)
        mesh = pick(self.rng, own)
        moved_mm = mesh.vertices_mm * self.rng.normal(1, 0.04) + self.rng.normal(0, 2, 3)
        return replace(mesh, vertices_mm=moved_mm)


def _hair_beside_face(example: Example) -> int:
    return int(np.count_nonzero(example.allowed[EXAMPLE_SIZE * 2 // 5 :] == labels.HAIR))
