"""One 3D face from one or several photos of a person (Blanz et al. 2004, section 3)."""

import math
from dataclasses import replace

import cv2
import numpy as np

from facegraft.errors import InputError
from facegraft.fitting.geometry import fit_geometry
from facegraft.jobs.frontalize.symmetry import evenly_lit
from facegraft.jobs.reconstruct.views import Photos, analyze_views, as_photos
from facegraft.media.picture import Picture, Provenance
from facegraft.method import AUTO, Method, as_relighting
from facegraft.model.appearance import PEDESTAL
from facegraft.model.face import Identity
from facegraft.model.pose import Pose, rotation_from_angles
from facegraft.model.reconstruction import SIDE_TURN_DEG, Face
from facegraft.pipeline.analyze import Analysis
from facegraft.pipeline.baking import bake
from facegraft.rendering.painting import Coat, paint
from facegraft.rendering.rasteriser import rasterise
from facegraft.rendering.surface import vertex_normals

MAX_PHOTOS = 50
# A photo with an expression this strong, as the length of its coefficients, counts half.
HALVING_EXPRESSION = 1.0
# A photo counts in the main map by this power of the cosine of its turn, since landmarks are
# surest from the front.
FRONT_PREFERENCE = 14
LEAST_EXTRA_TURN_DEG = 12
HEAD_VIEW_MM = 280.0
HEAD_CENTRE_MM = np.array([0, 20, 40.0])
LAMP = np.array([-0.3, -0.4, -0.87], np.float32)


def reconstruct(
    photos: Photos,
    *,
    method: Method | str = AUTO,
) -> Face:
    """The main face of the photos, with the expression of the first.

    A photo in which no face is found is left out, with a warning.
    To choose a face, or to correct one, pass what `analyze` returns in place of its photo.
    """
    method = as_relighting(method)
    given = as_photos(photos)
    check_photo_count(len(given))
    views = analyze_views(given, method)
    first, model = views[0], views[0].geometry.model
    identities = [evenly_lit(view.identity, model) for view in views]
    merits = np.array(list(map(_merit, views)))
    ahead = np.array([max(view.geometry.pose.rotation[2, 2], 0.1) for view in views])
    texture, confidence = bake(model, identities, merits, ahead**FRONT_PREFERENCE)
    turns_deg = np.abs([view.geometry.pose.yaw_deg for view in views])
    shape, side_albedo = first.geometry.shape, None
    if turns_deg.max() > max(SIDE_TURN_DEG[0], turns_deg.min()) + LEAST_EXTRA_TURN_DEG:
        turned = np.interp(turns_deg, SIDE_TURN_DEG, (0.03, 1))
        side_albedo = bake(model, identities, merits, turned)[0].pixels
    if len(views) > 1:
        shapes = [view.geometry.shape for view in views]
        shape = np.average(shapes, 0, merits * ahead**4).astype(np.float32)
        geometry = fit_geometry(first.landmarks, method=method, model=model, shape=shape)
        first = replace(first, geometry=geometry)
    synthetic = any(view.picture.provenance is Provenance.COMPOSITE_SYNTHETIC for view in views)
    inputs = tuple(path for view in views for path in view.picture.inputs)
    traits = np.average([view.identity.traits for view in views], 0, merits * ahead**4)
    identity = Identity(shape, texture, traits, synthetic)
    return Face(model, identity, first.expression, confidence, inputs, side_albedo)


def check_photo_count(count: int) -> None:
    if not 1 <= count <= MAX_PHOTOS:
        raise InputError(f"{count} photos were given; give 1 to {MAX_PHOTOS} of one person")


def render_head(
    face: Face, *, yaw_deg: float = 0, pitch_deg: float = 0, size_px: int = 512
) -> Picture:
    """The head at rest on a transparent square. Yaw turns it to the right, and pitch up."""
    model, texture, vertices_mm = face.model, face.seen_at(yaw_deg).texture, face.vertices_mm
    rotation, side = rotation_from_angles(yaw_deg, pitch_deg), 2 * size_px
    translation_mm = np.array([0, 0, 1000]) - rotation @ HEAD_CENTRE_MM
    pose = Pose(rotation, translation_mm, 1000 * side / HEAD_VIEW_MM, (side / 2, side / 2))
    fragments = rasterise(pose.project(vertices_mm), model.triangles, (side, side))
    lit = np.maximum(vertex_normals(vertices_mm, model.triangles) @ (LAMP @ rotation), 0)
    opaque, even = np.ones(len(lit), np.float32), texture.light.tone
    tone = ((even - PEDESTAL) * (0.7 + 0.4 * lit[:, None]) + PEDESTAL).astype(np.float32)
    coat = Coat(texture.pixels, texture.confidence, texture.coords_px, opaque, even)
    colours, alpha = paint(fragments, [coat], tone, model.region("head"), np.dtype(np.uint8))
    colours[~fragments.covered] = tone.mean(axis=0).clip(0, 255)
    small = (
        cv2.resize(each, (size_px,) * 2, interpolation=cv2.INTER_AREA) for each in (colours, alpha)
    )
    return Picture(next(small), next(small), "head", provenance=face.provenance, inputs=face.inputs)


def _merit(view: Analysis) -> float:
    """Sharp photos of a face at rest count most."""
    detail_mm = math.hypot(view.light.blur_mm, 0.5 / view.geometry.pose.px_per_mm, 0.3)
    strength = float(np.linalg.norm(view.geometry.expression)) / HALVING_EXPRESSION
    return 1 / (detail_mm**2 * (1 + strength**2))
