"""Bake photos of one person into one flat, evenly lit texture (Blanz et al. 2004, section 3)."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.light import even_light
from facegraft.fitting.texture import AHEAD, MAP_SIDE_MM, flat_texture
from facegraft.media.picture import Picture
from facegraft.method import AUTO
from facegraft.model.appearance import default_appearance
from facegraft.model.face import Expression, Identity, Scene, Texture
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.mask import Mask
from facegraft.model.morphable import MorphableModel
from facegraft.model.pose import Pose
from facegraft.rendering.drawing import flat_layout
from facegraft.rendering.painting import paint
from facegraft.rendering.rasteriser import Fragments
from facegraft.transfer.coats import choose_coats
from facegraft.transfer.skin_colour import own_skin_colour

# Texels for each of the photo's pixels at the middle of the face. The cheeks get about one.
OVERSAMPLING = 1.6
SIDE_RANGE_PX = (256, 4096)
WEIGHT_SIDE_PX = 256
MIRRORED_CONFIDENCE = 0.5
# Views count by this power of their confidence: higher is sharper, and lower hides seams.
PREFERENCE = 4
# The model's mean face counts as much as a view of this confidence.
MODEL_CONFIDENCE = 0.17


def neutral(model: MorphableModel, shape: Floats) -> Expression:
    """A face at rest that looks ahead."""
    coefficients = np.zeros(len(model.expression_basis), np.float32)
    return Expression(coefficients, np.zeros_like(model.mean_landmarks_mm), shape, AHEAD, None)


def bake(
    model: MorphableModel, views: Sequence[Identity], merits: Floats, favour: Floats
) -> tuple[Texture, Pixels]:
    """The map, and a uint8 confidence for each texel.

    A view counts by its merit, and where others see the same place, by its favour too.
    """
    px_per_mm = OVERSAMPLING * max(view.texture.px_per_mm for view in views)
    side = int(np.clip(px_per_mm * MAP_SIDE_MM, *SIDE_RANGE_PX))
    light = _even_light(model, [view.texture for view in views], merits)
    layout, coarse = flat_layout(model, side), flat_layout(model, WEIGHT_SIDE_PX)
    opaque = np.ones(len(model.uv), np.float32)
    total = np.full((side, side), MODEL_CONFIDENCE**PREFERENCE, np.float32)
    best = np.zeros((WEIGHT_SIDE_PX,) * 2, np.float32)
    albedo = None
    shares = merits * favour / (merits * favour).max()
    for view, share in zip(views, shares.astype(np.float32), strict=True):
        scene = _front_view(model, view, light, side / MAP_SIDE_MM)
        rest = neutral(model, view.shape)
        coats = choose_coats(view, rest, scene, scene.geometry, light.tone, AUTO)
        if albedo is None:
            # The mean face has no more detail than its own map.
            own = flat_layout(model, len(coats[-1].pixels))
            mean = paint(own, coats[-1:], light.tone, opaque, np.dtype(np.uint8))[0]
            albedo = cv2.resize(_bled(mean, own), (side, side))
        colours = paint(layout, coats, light.tone, opaque, np.dtype(np.uint8))[0]
        confidence = _confidence(view.texture, coarse)
        weight = cv2.resize(confidence**PREFERENCE * share, (side, side))
        total += weight
        weight /= total
        albedo = cv2.blendLinear(albedo, colours, 1 - weight, weight)
        best = np.maximum(best, confidence)
    assert albedo is not None
    texels = cv2.resize(cv2.convertScaleAbs(best, alpha=255), (side, side))
    return replace(flat_texture(model, _bled(albedo, layout)), light=light), texels


def _even_light(model: MorphableModel, textures: Sequence[Texture], merits: Floats) -> Light:
    lights = [texture.light for texture in textures]
    # A grey photo knows nothing of hue.
    weights = np.multiply(merits, [0.01 + light.colourfulness for light in lights])
    colours = [own_skin_colour(texture, model, None) for texture in textures]
    colour = np.average(colours, 0, weights).astype(np.float32)
    even = even_light()
    return replace(
        even,
        shading=np.full_like(even.shading, colour),
        pigment=np.average([light.pigment for light in lights], 0, weights).astype(np.float32),
        complexion=colour / default_appearance().skin,
        contrast=float(np.average([light.contrast for light in lights], 0, weights)),
        blur_mm=float(np.average([light.blur_mm for light in lights], 0, weights)),
    )


def _front_view(model: MorphableModel, person: Identity, light: Light, px_per_mm: float) -> Scene:
    pose = Pose(np.eye(3), np.array([0, 0, 1000.0]), 1000 * px_per_mm, (0, 0))
    geometry = Geometry(model, pose, person.shape, neutral(model, person.shape).coefficients)
    blank = Picture(np.zeros((1, 1, 3), np.uint8))
    return Scene(blank, geometry, person, replace(light, blur_mm=0.0), Mask.everywhere())


def _confidence(texture: Texture, layout: Fragments) -> Floats:
    """How squarely each texel was seen where nothing covered it, or else its twin."""
    places = layout.interpolate(texture.coords_px).reshape(-1, 2)
    rows = np.split(places, len(layout.depth))
    seen = layout.interpolate(texture.quality) * [texture.confidence.at(row) for row in rows]
    seen = np.maximum(seen, MIRRORED_CONFIDENCE * seen[:, ::-1]).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(seen, (0, 0), 1.5))


def _bled(albedo: Pixels, layout: Fragments) -> Pixels:
    """Skin colour beyond the mesh, or a viewer's filtering would darken its edge."""
    albedo[~layout.covered] = cv2.mean(albedo, layout.covered.view(np.uint8))[:3]
    return albedo
