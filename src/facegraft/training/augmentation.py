"""An endless supply of varied, partly hidden faces (Nirkin et al. 2017, section 3.2)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.perception.crops import Square
from facegraft.perception.segmenter import FINE_SIZE, move_points, network_input
from facegraft.training import labels
from facegraft.training.examples import EXAMPLE_SIZE, TRAINING_SIZE, Example
from facegraft.training.occluders import solids, sprites, worn
from facegraft.training.occluders.meshes import Mesh, random_microphone
from facegraft.training.occluders.objects import random_object
from facegraft.training.occluders.textures import pick
from facegraft.training.photometry import rephotograph
from facegraft.training.relighting import relight

LABEL_SIZE = TRAINING_SIZE // 2
OBJECT_STOCK, OBJECT_RENEWAL = 600, 0.1
OUTFIT_USES = 5
"""Drawing an object or an outfit costs more than a training step on it, so each is reused."""


@dataclass(frozen=True)
class Occluders:
    """What may be put in front of the faces."""

    hands: Sequence[Pixels] = ()
    """RGBA cut-outs."""
    objects: bool = True
    """Generated objects, loose hair, face masks and hats."""
    solids: bool = True
    """Spectacles, sunglasses and microphones, in 3D."""
    meshes: Sequence[Mesh] = ()
    """The user's own, drawn like the microphones."""


class Augmenter:
    def __init__(self, examples: Sequence[Example], occluders: Occluders, seed: int) -> None:
        self.examples, self.occluders = examples, occluders
        self.rng = np.random.default_rng(seed)
        self._grain = self.rng.standard_normal(12 * TRAINING_SIZE**2, np.float32)
        self._objects: dict[int, Pixels] = {}
        self._outfits: list[Example] = []

    def batch(self, count: int, *, hard: bool = False) -> tuple[Pixels, Pixels]:
        """(count, size, size, 4) network inputs, and (count, size / 2, size / 2) label bits.

        A `hard` batch also has hands that barely show, and faces cut by the picture's edge.
        """
        inputs, allowed = zip(*(self._draw(hard) for _ in range(count)), strict=True)
        return np.stack(inputs), np.stack(allowed)

    def _draw(self, hard: bool) -> tuple[Pixels, Pixels]:
        rng = self.rng
        dressed, backdrop, shadow, hand, thing, mismatch = rng.random(6).tolist()
        example = self._dressed_example() if dressed < 0.45 else self._example()
        has_hand = bool(self.occluders.hands) and hand < (0.27 if hard else 0.17)
        things = self.occluders.objects * (2 if thing < 0.08 else 1 if thing < 0.42 else 0)
        # Landmarks err, most of all on a hidden face: the network must not simply copy them.
        strays = rng.random() < (0.4 if has_hand or things else 0.08)
        error = rng.uniform(0.02, 0.06) if strays else 0.011
        pixels, allowed, points_px, width_px = self._frame(example, error)
        if self.occluders.objects and backdrop < 0.17:
            self._change_backdrop(pixels, allowed)
        if self.occluders.objects and shadow < 0.1:
            layer = self._place(self._object(), points_px, width_px * 1.6)
            sprites.cast_shadow(rng, pixels, cv2.blur(layer[..., 3], (5, 5)))
        if has_hand:
            self._add_hand(pixels, allowed, example, points_px, width_px, hard)
        # A thing may be in other light than the face, or in other focus.
        shares_the_light = mismatch > 0.3
        if not shares_the_light:
            pixels = rephotograph(rng, pixels, self._grain)
        for _ in range(things):
            layer = self._place(self._object(), points_px, width_px * rng.uniform(0.4, 1.65))
            gains = np.exp(rng.normal(0, 0.07, 3) + rng.normal(0, 0.15)).astype(np.float32)
            self._cover(pixels, allowed, layer, gains, labels.OTHER)
        if shares_the_light:
            pixels = rephotograph(rng, pixels, self._grain)
        if hard and rng.random() < 0.1:
            self._cut_off(pixels, allowed)
        skew = rng.normal(0, error, (3, 2)).astype(np.float32)
        points_px = points_px + (points_px - points_px[1]) @ (1.5 * skew[:2]) + skew[2] * width_px
        return network_input(pixels, points_px), allowed

    def _example(self) -> Example:
        return pick(self.rng, self.examples)

    def _object(self) -> Pixels:
        slot = int(self.rng.integers(OBJECT_STOCK))
        if slot not in self._objects or self.rng.random() < OBJECT_RENEWAL:
            self._objects[slot] = random_object(self.rng, self.examples)
        return self._objects[slot]

    def _dressed_example(self) -> Example:
        if (len(self._outfits) < OBJECT_STOCK and self.rng.random() < 0.5) or not self._outfits:
            self._outfits += [self._dress(self._example())] * OUTFIT_USES
        return self._outfits.pop(self.rng.integers(len(self._outfits)))

    def _dress(self, example: Example) -> Example:
        rng, kind = self.rng, self.rng.random()
        if rng.random() < 0.2:
            return relight(rng, example)
        if not (self.occluders.solids if kind < 0.66 else self.occluders.objects):
            return example
        if kind < 0.57:
            has_a_pair = (example.allowed & ~np.uint8(labels.EYEWEAR)).min() == 0
            return example if has_a_pair else solids.wear_spectacles(rng, example)
        label = labels.OTHER
        if kind < 0.66:
            layer = solids.solid_layer(rng, self._mesh(example), example, self.examples)
        elif kind < 0.86:
            layer, label = worn.loose_hair(rng, example), labels.HAIR
        else:
            layer = (worn.hat if kind < 0.93 else worn.face_mask)(rng, example, self.examples)
        dressed = replace(example, pixels=example.pixels.copy(), allowed=example.allowed.copy())
        self._cover(dressed.pixels, dressed.allowed, layer, sprites.NO_TINT, label)
        return dressed

    def _mesh(self, example: Example) -> Mesh:
        own = self.occluders.meshes
        if not own or self.rng.random() < 0.3:
            return random_microphone(self.rng, example.landmarks_mm)
        mesh = pick(self.rng, own)
        moved_mm = mesh.vertices_mm * self.rng.normal(1, 0.04) + self.rng.normal(0, 2, 3)
        return replace(mesh, vertices_mm=moved_mm)

    def _frame(self, example: Example, error: float) -> tuple[Pixels, Pixels, Floats, float]:
        """The whole head, or a window of it at the finest scale of use, a little askew."""
        rng = self.rng
        zoom = FINE_SIZE / TRAINING_SIZE if rng.random() < 0.4 else 1
        side_px = FINE_SIZE / zoom * math.exp(rng.normal(0, 0.04 + error))
        shift_px = rng.normal(0, 3 + 80 * error, 2) + rng.uniform(-0.4, 0.4, 2) * (
            FINE_SIZE - FINE_SIZE / zoom
        )
        x, y = (shift_px + EXAMPLE_SIZE / 2 + (0, 16 * (zoom - 1))).tolist()
        square = Square((x, y), side_px, rng.normal(0, 0.05 + 2 * error))
        stretch = math.exp(rng.normal(0, 0.05)) * (1 if rng.random() < 0.5 else -1)
        squeeze = np.array([[stretch, 0, x * (1 - stretch)], [0, 1, 0], [0, 0, 1]])
        to_input, to_label = (square.to_crop(n) @ squeeze for n in (TRAINING_SIZE, LABEL_SIZE))
        pixels = cv2.warpAffine(
            example.pixels,
            to_input,
            (TRAINING_SIZE, TRAINING_SIZE),
            borderMode=cv2.BORDER_REPLICATE,
        )
        allowed = cv2.warpAffine(
            example.allowed,
            to_label,
            (LABEL_SIZE, LABEL_SIZE),
            flags=cv2.INTER_NEAREST,
            borderValue=labels.ANYTHING,
        )
        width_px = example.landmarks.width_px * TRAINING_SIZE / side_px
        return pixels, allowed, move_points(example.landmarks.points_px, to_input), width_px

    def _place(self, sprite: Pixels, points_px: Floats, length_px: float) -> Pixels:
        centre_px = points_px[self.rng.integers(len(points_px))]
        centre_px = centre_px + self.rng.normal(0, 0.22 * length_px, 2)
        return sprites.place_sprite(self.rng, sprite, centre_px, length_px, TRAINING_SIZE)

    def _cover(
        self, pixels: Pixels, allowed: Pixels, layer: Pixels, gains: Floats, label: int
    ) -> None:
        if self.rng.random() < 0.45:
            sprites.cast_shadow(self.rng, pixels, layer[..., 3])
        sprites.paste(pixels, allowed, layer, gains, label)

    def _add_hand(
        self,
        pixels: Pixels,
        allowed: Pixels,
        example: Example,
        points_px: Floats,
        width_px: float,
        hard: bool,
    ) -> None:
        rng = self.rng
        sprite, skin = pick(rng, self.occluders.hands), example.skin_colour
        hides = hard and rng.random() < 0.55
        tint = skin * np.exp(rng.normal(0, 0.1))
        gains = sprites.tint_toward(sprite, tint, 1 if hides else rng.uniform(0.6, 1))
        layer = self._place(sprite, points_px, width_px * rng.uniform(0.9, 2))
        if hides:
            layer = sprites.camouflage(rng, layer, tint / gains)
        self._cover(pixels, allowed, layer, gains, labels.OTHER)

    def _cut_off(self, pixels: Pixels, allowed: Pixels) -> None:
        """Repeat one row or column out to a side, as a crop does beyond the picture's edge."""
        turns, cells = int(self.rng.integers(4)), int(self.rng.integers(8, 26))
        for plane, depth in (pixels, 2 * cells), (allowed, cells):
            turned = np.rot90(plane, turns)
            turned[:depth] = turned[depth]

    def _change_backdrop(self, pixels: Pixels, allowed: Pixels) -> None:
        size = TRAINING_SIZE, TRAINING_SIZE
        layer = cv2.resize(self._object(), size)
        behind = cv2.erode(np.uint8(255) * (allowed == labels.OTHER), sprites.NEIGHBOURS)
        layer[..., 3] = cv2.resize(cv2.blur(behind, (2, 2)), size)
        sprites.paste(pixels, allowed, layer, sprites.NO_TINT, labels.OTHER)
