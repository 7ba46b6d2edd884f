"""Take a face's texture from its photo (Blanz et al. 2004, section 3)."""

from functools import lru_cache

import cv2
import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.light import even_light
from facegraft.fitting.view import facing, in_frame
from facegraft.media.colour import to_uint8
from facegraft.media.picture import Picture
from facegraft.model.appearance import PEDESTAL, default_appearance, mean_albedo
from facegraft.model.face import Texture
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import LEFT_EYE, LEFT_IRIS, RIGHT_EYE, RIGHT_IRIS, Landmarks
from facegraft.model.light import Light
from facegraft.model.mask import Box, Mask, box_around, ramp, scale_of, within
from facegraft.model.morphable import MorphableModel

AHEAD = np.array([0.47, 0.53], np.float32)
"""The gaze of a frontal face that looks into the camera."""
# The width of surface that a flat map's side stands for, at the middle of the face.
MAP_SIDE_MM = 200.0
# An occluder's rim and contact shadow reach this far past its mask.
CLEARANCE_MM = 2.0
# A fringe or a brim shades this much of the forehead below it.
SHADOW_MM = 7.0
# Skin with this share of the face's mean light is only noise; at twice as much it is sound.
DEEP_SHADOW = 0.18


def extract_texture(
    picture: Picture,
    landmarks: Landmarks,
    geometry: Geometry,
    light: Light,
    confidence: Mask,
    attitude: Floats,
) -> Texture:
    """The part of the picture that the head covers, copied so that the rest can be freed."""
    vertices_px = geometry.vertices_px[:, :2]
    box = head_box(picture, geometry)
    return Texture(
        pixels=to_uint8(picture.pixels[within(box)]).copy(),
        coords_px=vertices_px - np.array(box[:2], np.float32),
        px_per_mm=geometry.pose.px_per_mm,
        facing=facing(geometry) * in_frame(picture.pixels, vertices_px),
        confidence=confidence.within(box),
        light=light,
        gaze=measure_gaze(landmarks),
        yaw_deg=geometry.pose.yaw_deg,
        icc_profile=picture.icc_profile,
        attitude=attitude,
        irises_px=_irises_px(landmarks) - np.array([*box[:2], 0], np.float32),
        lit=_out_of_shadow(geometry, light, confidence),
    )


def _irises_px(landmarks: Landmarks) -> Floats:
    points = landmarks.points_px[LEFT_IRIS : RIGHT_IRIS + 5, :2].reshape(2, 5, 2)
    radii = np.linalg.norm(points[:, 1:] - points[:, :1], axis=2).mean(axis=1)
    return np.column_stack([points[:, 0], radii])


def head_box(picture: Picture, geometry: Geometry) -> Box:
    head_px = geometry.vertices_px.compress(geometry.model.region("head") > 0, axis=0)
    return box_around(head_px, 2, picture.pixels.shape)


def _out_of_shadow(geometry: Geometry, light: Light, confidence: Mask) -> Floats:
    pose, fringe = geometry.pose, _under_fringe(geometry.model)
    forehead = np.flatnonzero(fringe)
    up_px = -pose.rotation[:2, 1] * SHADOW_MM * pose.px_per_mm
    level = light.shading[:, 1] + np.float32(PEDESTAL)
    share = level * (1 / float(level[default_appearance().probes].mean()))
    lit = np.clip(share / np.float32(DEEP_SHADOW) - 1, 0, 1)
    above = confidence.at(geometry.vertices_px[forehead, :2] + up_px)
    lit[forehead] *= 1 - fringe[forehead] * (1 - above)
    return np.asarray(lit)


@lru_cache(maxsize=4)
def _under_fringe(model: MorphableModel) -> Floats:
    """The forehead, and between the brows, where a fringe's tips are too thin to segment."""
    x, y, _ = model.mean_mm.T
    between_brows = ramp(np.abs(x), 16, 10) * ramp(y, -2, -10)
    return np.asarray(np.maximum(model.region("fringe"), between_brows))


def flat_texture(model: MorphableModel, albedo: Floats | None = None) -> Texture:
    """A square uint8 map of albedo laid out by the model's `uv`; by default the mean face."""
    pixels = mean_albedo(model) if albedo is None else albedo
    return Texture(
        pixels=pixels,
        coords_px=model.uv * np.float32(len(pixels)) - np.float32(0.5),
        px_per_mm=len(pixels) / MAP_SIDE_MM,
        facing=np.ones(len(model.uv), np.float32),
        confidence=Mask.everywhere(),
        light=even_light(),
        gaze=AHEAD,
    )


def sure_part(mask: Mask, px_per_mm: float) -> Mask:
    """What is clear of the mask's edges, fading in."""
    cells_per_px = scale_of(mask.from_picture)
    side = 2 * max(round(CLEARANCE_MM * px_per_mm * cells_per_px / 2), 1) + 1
    shrunk = cv2.erode(mask.values, np.ones((side, side), np.uint8))
    soft = cv2.blur(shrunk, (side, side))
    return Mask(np.clip(soft * 2 - 0.6, 0, 1), mask.from_picture)


def measure_gaze(landmarks: Landmarks) -> Floats:
    """(2,): how far each iris is from the eye's left corner to its right one."""
    points = landmarks.points_px[:, :2]
    left, right = (points[[LEFT_EYE[0, end], RIGHT_EYE[0, end]]] for end in (0, -1))
    along = ((points[[LEFT_IRIS, RIGHT_IRIS]] - left) * (right - left)).sum(axis=1)
    return np.asarray(np.clip(along / (((right - left) ** 2).sum(axis=1) + 1e-6), 0.15, 0.85))
