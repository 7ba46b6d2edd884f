"""Minimise equation 7 of Blanz et al. 2004 by damped Gauss-Newton steps, from blurred to sharp."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from facegraft.arrays import Floats
from facegraft.fitting.light import fit_light
from facegraft.fitting.synthesis import unknowns
from facegraft.fitting.synthesis.feature_term import feature_rows, only_clicked
from facegraft.fitting.synthesis.image_term import Photo, Reading, blurred_photo, image_rows, read
from facegraft.fitting.synthesis.outline_term import outline_of, outline_rows
from facegraft.fitting.synthesis.priors import Expected, prior, step_bounds, usual_light
from facegraft.fitting.synthesis.samples import sample_albedo
from facegraft.fitting.synthesis.unknowns import (
    Estimate,
    Rows,
    as_phong,
    stepped,
    with_focal_length,
)
from facegraft.media.picture import Picture
from facegraft.model.appearance import LUMA, PEDESTAL, texture_basis
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import Landmarks
from facegraft.model.mask import Mask
from facegraft.model.phong import Phong, diffuse, lamp_direction
from facegraft.model.segmentation import Segmentation

# Each stage's blur in mm, and its number of steps.
STAGES = ((3.0, 3), (1.5, 2), (0.7, 4))
CLICKED_STAGES = ((5.0, 5), (3.0, 5), (1.5, 3), (0.7, 3))
# Without dense landmarks to hold it, the image term bends the shape to explain mere colour.
CLICKED_IMAGE_WEIGHT = 0.4
LIGHT_BLUR_MM, LIGHT_STEPS, FIRST_LIGHT_STEPS = 1.5, 7, 1
DAMPING = 1e-4
# With fewer samples in sight the image term is left out, and the priors decide.
FEWEST_SAMPLES = 30
FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_LAMPS_RAD = np.radians(list(itertools.product(range(-100, 101, 20), range(-40, 61, 20))))


def fit_by_synthesis(
    picture: Picture,
    landmarks: Landmarks,
    start: Geometry,
    mask: Mask,
    segmentation: Segmentation | None = None,
    *,
    stages: Sequence[tuple[float, int]] | None = None,
) -> Estimate:
    """Shape, expression, texture, camera and light together. `mask` is where the face shows."""
    start, focal_px = replace(start, residual_mm=None), exif_focal_px(picture)
    if focal_px:
        start = replace(start, pose=with_focal_length(start.pose, focal_px))
    if only_clicked(landmarks):
        start = replace(start, shape=0 * start.shape, expression=0 * start.expression)
    stages = stages or (CLICKED_STAGES if only_clicked(landmarks) else STAGES)
    photo = blurred_photo(picture.pixels, start, mask, stages[0][0])
    contrast = fit_light(picture.pixels, start, mask).colourfulness
    estimate = _fit_appearance(photo, start, contrast, FIRST_LIGHT_STEPS)
    expected = Expected(contrast, start.expression, focal_px)
    outline = outline_of(segmentation) if segmentation else None
    for blur_mm, steps in stages:
        if blur_mm != photo.blur_mm:
            photo = blurred_photo(picture.pixels, estimate.geometry, mask, blur_mm)
        for _ in range(steps):
            terms = _image_term(estimate, photo, read(photo, estimate.geometry), moving=True)
            if only_clicked(landmarks):
                terms = [rows.scaled(CLICKED_IMAGE_WEIGHT) for rows in terms]
            terms.append(feature_rows(estimate, landmarks))
            if outline:
                terms.append(outline_rows(estimate, outline, blur_mm))
            estimate = _step(estimate, terms, prior(estimate, expected), first=0)
    return estimate


def fit_appearance(picture: Picture, geometry: Geometry, mask: Mask, contrast: float) -> Estimate:
    """Texture, light and colour response alone, on a geometry that stays as it is.

    `contrast` is the expected colour contrast: 1, or 0 for a grey photo.
    """
    photo = blurred_photo(picture.pixels, geometry, mask, LIGHT_BLUR_MM)
    return _fit_appearance(photo, geometry, contrast, LIGHT_STEPS)


def exif_focal_px(picture: Picture) -> float | None:
    focal_mm = picture.metadata.focal_length_35mm
    diagonal_px = math.hypot(*picture.pixels.shape[:2])
    return focal_mm * diagonal_px / FULL_FRAME_DIAGONAL_MM if focal_mm else None


def _fit_appearance(photo: Photo, geometry: Geometry, contrast: float, steps: int) -> Estimate:
    model, reading = geometry.model, read(photo, geometry)
    albedo = np.exp(sample_albedo(model, photo.blur_mm)[0][reading.index]) - PEDESTAL
    texture, stray = np.zeros(len(texture_basis(model))), np.zeros(len(model.landmark_noise))
    estimate = Estimate(geometry, texture, _first_light(reading, albedo, contrast), stray, stray)
    for _ in range(steps):
        terms = _image_term(estimate, photo, reading, moving=False)
        first = estimate.layout.texture.start
        estimate = _step(
            estimate, terms, prior(estimate, Expected(contrast, geometry.expression)), first=first
        )
    return estimate


def _image_term(estimate: Estimate, photo: Photo, reading: Reading, *, moving: bool) -> list[Rows]:
    enough = len(reading.index) >= FEWEST_SAMPLES
    return [image_rows(estimate, photo, reading, moving=moving)] if enough else []


def _first_light(reading: Reading, albedo: Floats, contrast: float) -> Phong:
    """The best of a grid of white lamps, since the cost has a valley for each side."""
    values = usual_light(contrast)
    if len(albedo) >= FEWEST_SAMPLES:
        lamps = np.array([lamp_direction(*angles) for angles in _LAMPS_RAD])
        shading = (reading.colours @ LUMA + 1) / (albedo @ LUMA + 1)
        matt = diffuse(reading.normals @ lamps.T)
        centred = matt - matt.mean(axis=0)
        spread = (centred**2).sum(axis=0) + 0.01 * len(matt)
        best = int(np.argmax(shading @ centred / np.sqrt(spread)))
        directed = max(shading @ centred[:, best] / spread[best], 0.2 * shading.mean())
        ambient = max(shading.mean() - directed * matt[:, best].mean(), 0.2 * shading.mean())
        values[unknowns.LAMP] = _LAMPS_RAD[best]
        values[unknowns.DIRECTED], values[unknowns.AMBIENT] = np.log([directed, ambient])
    return as_phong(values)


def _step(
    estimate: Estimate, terms: Iterable[Rows], priors: tuple[Floats, Floats], *, first: int
) -> Estimate:
    """One step in the unknowns from `first` on, within their bounds."""
    hessian, gradient = priors
    for rows in terms:
        run = slice(rows.first, rows.first + rows.jacobian.shape[1])
        hessian[run, run] += rows.jacobian.T @ rows.jacobian
        gradient[run] += rows.residuals.astype(np.float32) @ rows.jacobian
    np.fill_diagonal(hessian, hessian.diagonal() * (1 + DAMPING) + DAMPING)
    low, high = step_bounds(estimate)
    held = ((low >= 0) & (gradient > 0)) | ((high <= 0) & (gradient < 0))
    free, step = (np.arange(len(low)) >= first) & ~held, np.zeros(len(low))
    # Whatever crosses a bound is held there, and the rest are solved again without it.
    while free.any():
        step[free] = 0
        step[free] = np.linalg.solve(hessian[free][:, free], -(gradient + hessian @ step)[free])
        crossed = free & ((step < low) | (step > high))
        if not crossed.any():
            break
        step[crossed], free = step.clip(low, high)[crossed], free & ~crossed
    return stepped(estimate, step)
