"""An endless supply of varied, partly hidden faces (Nirkin et al. 2017, section 3.2)."""

from collections.abc import Sequence

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.perception.segmenter import network_input
from facegraft.training import labels
from facegraft.training.examples import Example
from facegraft.training.occluders import sprites
from facegraft.training.occluders.objects import random_object
from facegraft.training.occluders.textures import pick, random_texture
from facegraft.training.photometry import degrade, rephotograph
from facegraft.training.segmenter.framing import View, cut_off, frame, strayed_points
from facegraft.training.segmenter.wardrobe import Occluders, Wardrobe

OBJECT_STOCK, OBJECT_RENEWAL = 1000, 0.15
"""The objects kept for reuse, and the chance of replacing one. Drawing one is slow."""
GRAIN_LENGTH = 1 << 19
DRESSED_SHARE, HAND_SHARE, OBJECT_SHARE = 0.65, 0.22, 0.45


class Augmenter:
    def __init__(
        self, examples: Sequence[Example], occluders: Occluders, seed: int | Sequence[int]
    ) -> None:
        self.examples, self.occluders = examples, occluders
        self.rng = np.random.default_rng(seed)
        self._wardrobe = Wardrobe(examples, occluders, self.rng)
        self._grain = self.rng.standard_normal(GRAIN_LENGTH, np.float32)
        self._objects: dict[int, Pixels] = {}

    def batch(self, count: int, size: int) -> tuple[Pixels, Pixels]:
        """(count, size, size, 4) network inputs, and (count, size / 2, size / 2) label bits."""
        inputs, allowed = zip(*(self._draw(size) for _ in range(count)), strict=True)
        return np.stack(inputs), np.stack(allowed)

    def _draw(self, size: int) -> tuple[Pixels, Pixels]:
        rng = self.rng
        dressed, backdrop, shadow, hand, thing, mismatch, cut, poor = rng.random(8).tolist()
        example = self._wardrobe.dressed() if dressed < DRESSED_SHARE else self._wardrobe.plain()
        has_hand = bool(self.occluders.hands) and hand < HAND_SHARE
        things = self.occluders.objects * ((thing < OBJECT_SHARE) + (thing < OBJECT_SHARE / 5))
        # Landmarks are least exact on a covered face, so the network must not copy them.
        strays = rng.random() < (0.4 if has_hand or things else 0.08)
        error = rng.uniform(0.02, 0.08) if strays else 0.011
        view = frame(rng, example, size, error)
        if self.occluders.objects and backdrop < 0.2:
            self._change_backdrop(view)
        if self.occluders.objects and shadow < 0.1:
            layer = self._place(self._object(), view, 1.6)
            sprites.cast_shadow(rng, view.pixels, cv2.blur(layer[..., 3], (5, 5)))
        if has_hand:
            self._add_hand(view, example.skin_colour)
        # An object may be lit or focused differently from the face.
        shares_the_light = mismatch > 0.3
        if not shares_the_light:
            view.pixels = rephotograph(rng, view.pixels, self._grain)
        for _ in range(things):
            self._add_object(view, example.skin_colour)
        if shares_the_light:
            view.pixels = rephotograph(rng, view.pixels, self._grain)
        if poor < (0.35 if has_hand else 0.12):
            view.pixels = degrade(rng, view.pixels)
        if cut < 0.08:
            cut_off(rng, view)
        return network_input(view.pixels, strayed_points(rng, view, error)), view.allowed

    def _object(self) -> Pixels:
        slot = int(self.rng.integers(OBJECT_STOCK))
        if slot not in self._objects or self.rng.random() < OBJECT_RENEWAL:
            self._objects[slot] = random_object(self.rng, self.examples)
        return self._objects[slot]

    def _place(self, sprite: Pixels, view: View, face_widths: float) -> Pixels:
        length_px = face_widths * view.face_width_px
        centre_px = view.points_px[self.rng.integers(len(view.points_px))] + self.rng.normal(
            0, 0.22 * length_px, 2
        )
        return sprites.place_sprite(self.rng, sprite, centre_px, length_px, len(view.pixels))

    def _add_object(self, view: View, skin: Floats) -> None:
        rng, sprite = self.rng, self._object()
        gains = np.exp(rng.normal(0, 0.07, 3) + rng.normal(0, 0.15)).astype(np.float32)
        if rng.random() < 0.2:
            gains *= sprites.tint_toward(sprite, skin, rng.uniform(0.4, 0.9)).clip(0, 2.5)
        layer = self._place(sprite, view, rng.uniform(0.35, 1.6))
        sprites.cover(rng, view.pixels, view.allowed, layer, gains, labels.OTHER)

    def _add_hand(self, view: View, skin: Floats) -> None:
        rng = self.rng
        sprite, hides = pick(rng, self.occluders.hands), rng.random() < 0.4
        tint = skin * np.exp(rng.normal(0.03, 0.12))
        gains = sprites.tint_toward(sprite, tint, 1 if hides else rng.uniform(0.6, 1))
        layer = self._place(sprite, view, rng.uniform(0.9, 2.2))
        if hides:
            layer = sprites.camouflage(rng, layer, tint / gains)
        sprites.cover(rng, view.pixels, view.allowed, layer, gains, labels.OTHER)

    def _change_backdrop(self, view: View) -> None:
        size = view.pixels.shape[1::-1]
        surface = self._object()[..., :3]
        if self.rng.random() < 0.3:
            surface = random_texture(self.rng, self.examples)
        behind = cv2.erode(np.uint8(255) * (view.allowed == labels.OTHER), sprites.NEIGHBOURS)
        layer = np.dstack([cv2.resize(surface, size), cv2.resize(cv2.blur(behind, (2, 2)), size)])
        sprites.paste(view.pixels, view.allowed, layer, sprites.NO_TINT, labels.OTHER)
