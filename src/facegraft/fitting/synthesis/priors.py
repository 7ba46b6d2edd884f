"""What is likely before the photo is seen, and what is possible: the last terms of equation 7."""

import math
from dataclasses import dataclass

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.landmark_solver import EXPRESSION_SPREAD
from facegraft.fitting.synthesis import unknowns
from facegraft.fitting.synthesis.unknowns import Estimate, light_values, nearness

# One over the distance in metres: most photos are from a metre or more, a selfie from a third.
USUAL_NEARNESS, NEARNESS_SPREAD = 0.7, 0.25
# Of the log of the focal length about EXIF's. Heads differ in size, and a photo may be cropped.
EXIF_SPREAD = 0.12
# The units cannot make a whole smile. So the stronger the strongest of them, the further the
# surface may flex, or the shape would take the smile; at rest, flex would take part of the person.
STRONGEST_UNIT, FLEX_SPREAD = (0.06, 0.25), (0.1, 1.3)
USUAL_DIRECTED, USUAL_AMBIENT, USUAL_GLOSS = 0.45, 0.65, 0.1
# In log level: exposure moves both lights, and the balance between them is wider still. With the
# hue that they share, these decide how much of a dark face is put down to its skin.
EXPOSURE_SPREAD, BALANCE_SPREAD, SHARED_HUE_SPREAD, OWN_HUE_SPREAD = 0.2, 0.6, 0.08, 0.06
LAMP_SPREAD_RAD, CONTRAST_SPREAD, GAIN_SPREAD, OFFSET_SPREAD, GLOSS_SPREAD = 0.9, 0.1, 0.05, 4, 0.1


@dataclass(frozen=True, eq=False)
class Expected:
    """The priors' means that differ between photos."""

    contrast: float
    expression: Floats
    """From the landmarks alone, which see the mouth's opening where the image term does not."""
    focal_px: float | None = None


def prior(estimate: Estimate, expected: Expected) -> tuple[Floats, Floats]:
    """The Hessian and the gradient of half the priors' cost."""
    layout, geometry = estimate.layout, estimate.geometry
    hessian, away = np.eye(layout.count), np.zeros(layout.count)
    away[layout.stray], away[layout.texture] = estimate.stray, estimate.texture
    away[layout.shape], away[layout.flex] = geometry.shape, estimate.flex
    flex_spread = np.interp(expected.expression.max(), STRONGEST_UNIT, FLEX_SPREAD)
    hessian[layout.flex, layout.flex] /= flex_spread**2
    away[layout.expression] = geometry.expression - expected.expression
    hessian[layout.expression, layout.expression] /= EXPRESSION_SPREAD**2
    away[layout.light] = light_values(estimate.phong) - usual_light(expected.contrast)
    hessian[layout.light, layout.light] = _light_precision()
    gradient = hessian @ away

    slope, near = np.zeros(unknowns.CAMERA_COUNT), nearness(geometry.pose)
    if expected.focal_px:
        slope[[unknowns.SIZE, unknowns.NEARNESS]] = 1 / EXIF_SPREAD, -1 / (near * EXIF_SPREAD)
        error = math.log(geometry.pose.focal_px / expected.focal_px) / EXIF_SPREAD
    else:
        slope[unknowns.NEARNESS] = 1 / NEARNESS_SPREAD
        error = (near - USUAL_NEARNESS) / NEARNESS_SPREAD
    # Heavy tails, since a close-up or a crop is rare but far from the usual.
    weight = 1 / (1 + (error / 3) ** 2)
    hessian[layout.camera, layout.camera] = weight * np.outer(slope, slope)
    gradient[layout.camera] = weight * error * slope
    return hessian, gradient


def usual_light(contrast: float) -> Floats:
    values = np.zeros(unknowns.LIGHT_COUNT)
    values[unknowns.DIRECTED] = math.log(USUAL_DIRECTED)
    values[unknowns.AMBIENT] = math.log(USUAL_AMBIENT)
    values[unknowns.CONTRAST], values[unknowns.GLOSS] = contrast, USUAL_GLOSS
    return values


def step_bounds(estimate: Estimate) -> tuple[Floats, Floats]:
    """How far each unknown may go down and up."""
    layout, geometry, phong = estimate.layout, estimate.geometry, estimate.phong
    low, high = np.full(layout.count, -np.inf), np.full(layout.count, np.inf)
    low[layout.expression], high[layout.expression] = -geometry.expression, 1 - geometry.expression
    near, at = nearness(geometry.pose), layout.camera.start + unknowns.NEARNESS
    high[at], low[at] = (1000 / distance_mm - near for distance_mm in unknowns.DISTANCE_RANGE_MM)
    # Beyond this the logarithms' linear model is poor.
    start = layout.light.start
    low[start : start + unknowns.CONTRAST], high[start : start + unknowns.CONTRAST] = -0.7, 0.7
    low[start + unknowns.CONTRAST], low[start + unknowns.GLOSS] = -phong.contrast, -phong.gloss
    return low, high


def _light_precision() -> Floats:
    covariance = np.zeros((unknowns.LIGHT_COUNT,) * 2)
    lights = slice(unknowns.DIRECTED.start, unknowns.AMBIENT.stop)
    balance = np.repeat([USUAL_AMBIENT, -USUAL_DIRECTED], 3) / USUAL_AMBIENT
    covariance[lights, lights] = EXPOSURE_SPREAD**2 + BALANCE_SPREAD**2 * np.outer(balance, balance)
    covariance[lights, lights] += SHARED_HUE_SPREAD**2 * np.tile(np.eye(3), (2, 2))
    spreads = [LAMP_SPREAD_RAD, OWN_HUE_SPREAD, CONTRAST_SPREAD, GAIN_SPREAD, OFFSET_SPREAD]
    own = np.repeat([*spreads, GLOSS_SPREAD], [2, 6, 1, 3, 3, 1])
    return np.asarray(np.linalg.inv(covariance + np.diag(own**2)))
