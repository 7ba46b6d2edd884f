"""Bring a texture to a scene's scale, sharpness and colour profile before it is painted."""

import math
from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.media.colour import convert_profile
from facegraft.model.face import Scene, Texture
from facegraft.model.light import Light

# Within these ratios, bilinear sampling neither skips pixels nor shows their grid.
SAMPLED_AS_IT_IS = (0.7, 1.5)
BILINEAR_VARIANCE_PX = 1 / 6
# More than this raises noise and halos faster than detail.
MOST_SHARPENING = 0.8
# A face may be this much sharper than the old one. Nobody notices that, as they would a softer one.
BLUR_SHARE = 0.85


def prepared_for(
    texture: Texture, scene: Scene, *, match_blur: bool, on_grid: bool = False
) -> Texture:
    """`on_grid` says that the texture's pixels fall on the scene's, so sampling blurs nothing."""
    px_per_mm = scene.geometry.pose.px_per_mm
    ratio = px_per_mm / texture.px_per_mm
    # In steps, so that the frames of a video share one copy.
    low, high = SAMPLED_AS_IT_IS
    zoom = 1.0 if low < ratio < high else 2 ** (round(4 * math.log2(ratio)) / 4)
    variance_px = 0.0
    if match_blur:
        wanted, own = (
            (blur_mm * texture.px_per_mm * min(zoom, 1)) ** 2
            for blur_mm in (scene.light.blur_mm, texture.light.blur_mm)
        )
        own += 0 if on_grid else BILINEAR_VARIANCE_PX * (1 if zoom >= 1 else 2)
        wanted = min(max(own, BLUR_SHARE**2 * wanted), wanted)
        variance_px = round(16 * (wanted - own)) / 16
    key = zoom, variance_px, scene.picture.icc_profile
    prepared = texture.prepared.get(key)
    if prepared is None:
        prepared = _prepare(texture, *key)
        texture.prepared.clear()
        texture.prepared[key] = prepared
    return prepared


def in_profile(light: Light, was: bytes | None, wanted: bytes | None) -> Light:
    if was == wanted:
        return light
    levels = np.rint(light.shading[None].clip(0, 255) * 257).astype(np.uint16)
    return replace(light, shading=convert_profile(levels, was, wanted)[0] / np.float32(257))


def _prepare(texture: Texture, zoom: float, variance_px: float, profile: bytes | None) -> Texture:
    pixels = _resized(texture.pixels, zoom) if zoom < 1 else texture.pixels
    pixels = _blurred(convert_profile(pixels, texture.icc_profile, profile), variance_px)
    pixels = _resized(pixels, zoom) if zoom > 1 else pixels
    x, y = (
        new / old for new, old in zip(pixels.shape[1::-1], texture.pixels.shape[1::-1], strict=True)
    )
    to_old = np.array([[1 / x, 0, 0.5 / x - 0.5], [0, 1 / y, 0.5 / y - 0.5]])
    return replace(
        texture,
        pixels=pixels,
        coords_px=cv2.transform(texture.coords_px[None], cv2.invertAffineTransform(to_old))[0],
        px_per_mm=texture.px_per_mm * zoom,
        confidence=texture.confidence.moved(to_old),
        light=in_profile(texture.light, texture.icc_profile, profile),
        irises_px=None,
        icc_profile=profile,
    )


def _resized(pixels: Pixels, zoom: float) -> Pixels:
    size = [max(round(side * zoom), 1) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)


def _blurred(pixels: Pixels, variance_px: float) -> Pixels:
    """A negative variance sharpens: to first order, an unsharp mask undoes a Gaussian."""
    if variance_px == 0:
        return pixels
    if variance_px > 0.5:
        return cv2.GaussianBlur(pixels, (0, 0), math.sqrt(variance_px))
    amount = min(-variance_px / 0.5, MOST_SHARPENING)
    return cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (3, 3), 0), -amount, 0)
