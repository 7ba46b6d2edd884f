"""All of a face that tells who it is, for a picture in which nothing else has to match.

A swap leaves out glasses and fringe, so that the face fits another photo.
A front view is for recognition, where both count.
"""

from dataclasses import replace

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import landmarks_of
from facegraft.jobs.frontalize.symmetry import evenly_lit
from facegraft.model.face import Identity
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import INNER_LIPS, LEFT_EYE, RIGHT_EYE
from facegraft.model.mask import Mask
from facegraft.model.morphable import MorphableModel
from facegraft.model.segmentation import Part
from facegraft.pipeline.analyze import Analysis
from facegraft.transfer.coats import MIRROR_TURN_DEG

# The prior pulls a fitted shape toward the mean, and this gives some of it back.
SHAPE_GAIN = 1.2
# Only what is more likely than this to be background or an object is left out.
DOUBT = 0.8
SHUT_MM = 3.0
CLOSING_REACH_MM = 22.0
# From the side, the landmarks make a face too flat: averaged front views get too wide a nose and
# mouth. For the nose's wing, the mouth's corner and the eye's: how far around the landmark, across
# and down, the surface really lies how much deeper, in mm. It holds in full from the second turn.
DEPTH_BIAS_MM = {358: (9, 14, 4.0), 291: (9, 9, 2.0), 263: (8, 10, -2.0)}
BIAS_TURN_DEG = (20, 45)


def likeness(analysis: Analysis) -> Identity:
    if analysis.segmentation and not analysis.own_mask:
        person = Mask.of_parts(analysis.segmentation, set(Part) - {Part.OTHER})
        values = np.minimum(person.values / (1 - DOUBT), 1)
        analysis = replace(analysis, own_mask=replace(person, values=values))
    geometry, model = analysis.geometry, analysis.geometry.model
    identity = evenly_lit(analysis.identity, model)
    texture = identity.texture
    # Half of the far side stays, however far the head is turned: no face is symmetric.
    halfway_deg = float(np.mean(MIRROR_TURN_DEG))
    yaw_deg = min(max(texture.yaw_deg, -halfway_deg), halfway_deg)
    coords_px = texture.coords_px + _bias_px(geometry)
    texture = replace(texture, coords_px=coords_px, yaw_deg=yaw_deg)
    shape = identity.shape * np.float32(SHAPE_GAIN)
    return replace(identity, shape=shape, texture=texture, residual_mm=geometry.residual_mm)


def with_lips_closed(identity: Identity, model: MorphableModel) -> Identity:
    """A shape that was fitted to a smile keeps some of its gap, and the photo's residual more."""
    residual_mm = 0 if identity.residual_mm is None else identity.residual_mm
    closing_mm = _closing(model, landmarks_of(model, identity.shape) + residual_mm)
    return replace(identity, residual_mm=residual_mm + closing_mm)


def eyes_are_shut(analysis: Analysis) -> bool:
    upper, lower = analysis.landmarks.points_px[np.stack([LEFT_EYE, RIGHT_EYE], 1)[..., 4], :2]
    opening_px = np.linalg.norm(lower - upper, axis=1).max()
    return bool(opening_px < SHUT_MM * analysis.geometry.pose.px_per_mm)


def _bias_px(geometry: Geometry) -> Floats:
    """(vertices, 2): from where the fit puts each vertex in the photo to where it usually is."""
    model, deeper_mm = geometry.model, geometry.vertices_mm.copy()
    share = np.interp(abs(geometry.pose.yaw_deg), BIAS_TURN_DEG, (0, 1))
    for landmark, (across_mm, down_mm, bias_mm) in DEPTH_BIAS_MM.items():
        x, y, _ = model.mean_landmarks_mm[landmark]
        apart = np.hypot(
            (abs(model.mean_mm[:, 0]) - x) / across_mm, (model.mean_mm[:, 1] - y) / down_mm
        )
        deeper_mm[:, 2] += share * bias_mm * np.exp(-0.5 * apart**2)
    return np.asarray((geometry.pose.project(deeper_mm) - geometry.vertices_px)[:, :2])


def _closing(model: MorphableModel, landmarks_mm: Floats) -> Floats:
    """The moves that bring the lips together, and leave each as full as it is."""
    upper, lower = landmarks_mm[INNER_LIPS]
    mean_mm, (mean_upper, mean_lower) = model.mean_landmarks_mm, model.mean_landmarks_mm[INNER_LIPS]
    gaps, middles = (
        np.interp(mean_mm[:, 0], mean_upper[:, 0], each[:, 1])
        for each in (lower - upper, (mean_upper + mean_lower) / 2)
    )
    below_mm = mean_mm[:, 1] - middles
    side = np.sign(below_mm)
    side[INNER_LIPS[0]], side[INNER_LIPS[1]] = -1, 1
    moves_mm = np.zeros_like(landmarks_mm)
    moves_mm[:, 1] = -side * gaps / 2 * np.exp(-((below_mm / CLOSING_REACH_MM) ** 2))
    return moves_mm
