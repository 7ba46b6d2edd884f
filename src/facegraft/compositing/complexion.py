"""Give a scene another person's complexion, so that neck and ears match the face that goes in."""

from dataclasses import replace

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.layers import Layer, draw
from facegraft.compositing.matte import crop_box, soft_matte
from facegraft.media.colour import to_uint8
from facegraft.model.appearance import LUMA
from facegraft.model.face import Scene, Texture
from facegraft.model.mask import Box, Mask, ramp, within
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.crops import Square, crop
from facegraft.transfer.skin_colour import own_skin_colour, shown_level, skin_colour

# Of what the scene's skin leaves unexplained, the share that is taken for its light and kept.
SCENE_LIGHT_SHARE = 0.45
BUST_MM, BUST_PX, BUST_DROP_MM = 560.0, 160, 110.0
COLOUR_SAMPLES = 150
# This near to the skin, hair counts as scalp as it comes within these shares of the skin's colour.
SCALP_REACH_MM, SCALP_LIKENESS = 11.0, (0.55, 0.1)
# In 8-bit L*a*b*: shade changes lightness far more than hue.
COLOUR_REACH = np.array([22, 3, 3], np.float32)


def skin_matte(scene: Scene) -> tuple[Box, Pixels]:
    """Face, ears, neck, and the bare chest and shoulders that adjoin them, as a uint8 matte.

    The segmenter sees only the head. Below it, skin is what has the colours of the skin above.
    """
    pixels, pose, near = scene.picture.pixels, scene.geometry.pose, scene.segmentation
    if near is None:
        box = (0, 0, pixels.shape[1], pixels.shape[0])
        return box, cv2.convertScaleAbs(scene.mask.over(box), alpha=255)
    x, y, _ = pose.project(np.array([[0, BUST_DROP_MM, 60]]))[0].tolist()
    square = Square((x, y), BUST_MM * pose.px_per_mm, np.radians(pose.roll_deg))
    grid = (0, 0, BUST_PX, BUST_PX)
    skin, hair, seen = (
        Mask.of_parts(near, parts).moved(square.to_picture(BUST_PX)).over(grid)
        for parts in ((Part.FACE, Part.LENS, Part.SKIN), (Part.HAIR,), Part)
    )
    colours = cv2.cvtColor(crop(pixels, square, BUST_PX), cv2.COLOR_RGB2Lab) / COLOUR_REACH
    alike, unlike = _density(colours, skin > 0.9), _density(colours, seen - skin > 0.9)
    likely = cv2.blur(alike / (alike + unlike + 2e-3), (3, 3))
    likely[: BUST_PX // 2] = 0
    # A highlight on the chest has no colour of skin, but skin lies all around it.
    likely = cv2.morphologyEx(
        likely, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    )
    skin = np.maximum(skin, likely * (1 - hair))
    pieces = cv2.connectedComponents((skin > 0.5).astype(np.uint8), connectivity=4)[1]
    joined = np.isin(pieces, pieces[(skin * seen > 0.9) & (pieces > 0)]).astype(np.uint8)
    skin *= cv2.dilate(joined, np.ones((5, 5), np.uint8))

    probabilities = np.zeros((BUST_PX, BUST_PX, len(Part)), np.float32)
    probabilities[..., Part.SKIN] = skin
    bust = Segmentation(probabilities, square.to_crop(BUST_PX))
    box = crop_box(bust, pixels.shape)
    matte = cv2.convertScaleAbs(soft_matte(pixels, bust, [Part.SKIN], box, level=0.38), alpha=255)
    matte = cv2.max(
        matte,
        _scalp(
            pixels[within(box)], matte, Mask(hair, bust.crop_from_picture).over(box), pose.px_per_mm
        ),
    )
    left, top, width, height = cv2.boundingRect(matte)
    tight = (left, top, left + max(width, 1), top + max(height, 1))
    return _shifted(tight, box), np.ascontiguousarray(matte[within(tight)])


def with_complexion(scene: Scene, skin: Layer, person: Texture) -> Scene:
    """The scene as if its `skin` were that of the person in this texture."""
    light = scene.light
    old = np.clip(shown_level(light), 4, 240)
    # Dark skin says least about the light.
    share = SCENE_LIGHT_SHARE * min(float(old @ LUMA) / 140, 1) ** 2
    wanted = own_skin_colour(person, scene.geometry.model, scene.picture.icc_profile)
    gain = wanted / old * (old / skin_colour(light)) ** share
    grey = float(gain @ LUMA)
    gain = grey + light.colourfulness * (gain - grey)
    new = np.clip(old * gain, 4, 240)
    top = np.iinfo(skin.pixels.dtype).max
    levels = np.linspace(0, 255, top + 1, dtype=np.float32)[:, None]
    table = np.rint(_toned(levels, old, new) * (top / 255)).astype(skin.pixels.dtype)
    canvas = scene.picture.pixels.copy()
    draw(canvas, *skin.box[:2], cv2.LUT(skin.pixels, table[:, None]), skin.alpha)
    shading = _toned(light.shading, old, new)
    light = replace(light, shading=shading, complexion=light.complexion * new / old)
    return replace(scene, picture=scene.picture.with_pixels(canvas), light=light)


def _scalp(pixels: Pixels, skin: Pixels, hair: Floats, px_per_mm: float) -> Pixels:
    """A uint8 matte of the skin that shows through thin hair, along the hairline and a parting."""
    colours, side = to_uint8(pixels).astype(np.float32), round(SCALP_REACH_MM * px_per_mm) | 1

    def near(plane: Floats) -> Floats:
        return cv2.blur(cv2.blur(plane, (side, side)), (side, side))

    weights = (skin / np.float32(255)) ** 4
    beside = near(weights)
    own = near(colours * weights[..., None]) / (beside[..., None] + 1e-4)
    apart = np.abs(colours - own).max(axis=2) / (own[..., 0] + 20)
    share = ramp(apart, *SCALP_LIKENESS) * ramp(beside, 0, 0.3) * ramp(near(hair), 0.02, 0.15)
    return np.asarray(255 * share * (colours[..., 0] > colours[..., 2] + 6), np.uint8)


def _toned(levels: Floats, old: Floats, new: Floats) -> Floats:
    """Take `old` to `new`: by a gain if darker, and if paler by a curve that spares highlights."""
    power = np.minimum(np.log(new / 255) / np.log(old / 255), 1)
    return np.asarray(255 * (levels / 255) ** power * np.minimum(new / old, 1), np.float32)


def _density(colours: Floats, chosen: Pixels) -> Floats:
    """How common each pixel's colour is among the chosen pixels."""
    samples = colours[chosen]
    samples = samples[:: len(samples) // COLOUR_SAMPLES + 1]
    squared = (colours**2).sum(axis=2, keepdims=True) - 2 * colours @ samples.T
    squared += (samples**2).sum(axis=1)
    return np.asarray(np.exp(-np.minimum(squared, 60) / 2).sum(axis=2) / max(len(samples), 1))


def _shifted(box: Box, origin: Box) -> Box:
    return box[0] + origin[0], box[1] + origin[1], box[2] + origin[0], box[3] + origin[1]
