"""The three layers as pictures for a retoucher (Blanz et al. 2004, figure 3)."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.layers import Layer, Layers
from facegraft.errors import InputError
from facegraft.media.bitmap import MaskedLayer
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.model.mask import within
from facegraft.pipeline.flatten import flatten

LAYER_NAMES = ("background", "face", "hair")
"""From the bottom to the top."""


def layer_pictures(
    picture: PictureLike, faces: Iterable[Layers], *, finished: Picture | None = None
) -> dict[str, Picture]:
    """Three pictures with alpha, at the picture's size, that stack to what `flatten` gives.

    The face is whole, even where it is covered, and "hair" holds whatever lies in front of it.
    Where `finished` differs from that result, as under a visible label, it goes on top too.
    """
    picture, faces = load_picture(picture), sorted(faces, key=lambda layers: layers.px_per_mm)
    if not faces:
        raise InputError(f"{picture.name}: has no new face to part into layers; give at least one")
    hidden = [replace(layers, face=_cleared(layers)) for layers in faces]
    behind, result = flatten(picture, hidden), flatten(picture, faces)
    left, top = (min(layers.face.box[side] for layers in faces) for side in (0, 1))
    right, bottom = (max(layers.face.box[side] for layers in faces) for side in (2, 3))
    box = (left, top, right, bottom)
    whole, shown = np.zeros((2, bottom - top, right - left, 4), np.float32)
    for layers in faces:
        place, alpha = within(layers.face.box, box), layers.face.alpha / np.float32(255)
        _lay(whole[place], layers.face.pixels, alpha)
        _lay(shown[place], layers.face.pixels, alpha * (~layers.front / np.float32(255)))

    full = np.iinfo(picture.pixels.dtype).max
    opaque = np.full(picture.pixels.shape[:2], full, picture.pixels.dtype)
    face, face_alpha, hair_alpha = np.zeros_like(picture.pixels), opaque * 0, opaque * 0
    colours = np.where(shown[..., 3:] > 0, shown, whole)
    face[within(box)] = np.rint(colours[..., :3] / np.maximum(colours[..., 3:], 1e-9))
    face_alpha[within(box)] = np.rint(whole[..., 3] * full)
    covered = (whole[..., 3] - shown[..., 3]) / np.maximum(whole[..., 3], 1e-9)
    hair_alpha[within(box)] = np.rint(covered.clip(0, 1) * full)
    hair = behind.pixels
    if finished is not None:
        changed = (finished.pixels != result.pixels).any(axis=2)
        hair, hair_alpha[changed] = np.where(changed[..., None], finished.pixels, hair), full

    def layer(pixels: Pixels, alpha: Pixels) -> Picture:
        if picture.alpha is not None:
            alpha = cv2.multiply(alpha, picture.alpha, scale=1 / full)
        return replace(result, pixels=pixels, alpha=alpha)

    stack = layer(behind.pixels, opaque), layer(face, face_alpha), layer(hair, hair_alpha)
    return dict(zip(LAYER_NAMES, stack, strict=True))


def with_layers(picture: Picture, faces: Iterable[Layers]) -> Picture:
    """What `flatten` gives, with the layers that a PSD holds.

    The original is at the bottom. Each face is whole, and its mask leaves out what lies in front.
    """
    faces = sorted(faces, key=lambda layers: layers.px_per_mm)

    def masked(name: str, layer: Layer, mask: Pixels) -> MaskedLayer:
        return MaskedLayer(name, *layer.box[:2], layer.pixels, mask)

    backgrounds, new_faces = [], []
    middles = sorted(layers.face.box[0] + layers.face.box[2] for layers in faces)
    for layers in faces:
        face, background = layers.face, layers.background
        number = f" {middles.index(face.box[0] + face.box[2]) + 1}" if len(faces) > 1 else ""
        if background:
            backgrounds.append(masked(f"Background{number}", background, background.alpha))
        shown = cv2.multiply(face.alpha, ~layers.front, scale=1 / 255)
        new_faces.append(masked(f"Face{number}", face, shown))
    original = MaskedLayer("Original", 0, 0, picture.pixels, alpha=picture.alpha)
    return flatten(picture, faces).with_parts(layers=[original, *backgrounds, *new_faces])


def _cleared(layers: Layers) -> Layer:
    return replace(layers.face, alpha=np.zeros_like(layers.face.alpha))


def _lay(canvas: Floats, pixels: Pixels, alpha: Floats) -> None:
    """Over a canvas of premultiplied colour and alpha, in place."""
    canvas *= 1 - alpha[..., None]
    canvas[..., :3] += pixels * alpha[..., None]
    canvas[..., 3] += alpha
