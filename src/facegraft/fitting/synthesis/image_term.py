"""The difference between the photo and the rendered model (Blanz et al. 2004, eq. 5)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.fitting.synthesis import unknowns
from facegraft.fitting.synthesis.samples import sample_albedo, sample_slopes, surface_samples
from facegraft.fitting.synthesis.unknowns import Estimate, Rows, projection_slopes
from facegraft.fitting.view import facing
from facegraft.model.appearance import LUMA, PEDESTAL
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Mask, sample
from facegraft.model.phong import SHININESS, TERMINATOR, Phong, diffuse, lamp_direction
from facegraft.perception.crops import Square, crop
from facegraft.rendering.normals import camera_normals, unit

CROP_PX, CROP_MM = 288, 290.0
# Brightness and two differences of hue, whose errors are of very different sizes.
OPPONENTS = np.array([[1, 1, 1], [1.5, -1.5, 0], [0.75, 0.75, -1.5]]) / 3
# Neighbouring samples err together, so each counts as if its error were this many times as large.
# Less lets the photo bend the shape further to explain what the texture model cannot.
SHARED_ERROR = 3.5
LEAST_ERROR_LEVELS, BURNT_OUT = 0.7, 249
# Errors of this many times the usual count half: moles, wrinkles, shadows, missed occluders.
OUTLIER = 2.5


@dataclass(frozen=True, eq=False)
class Photo:
    """The face's surroundings at one scale, blurred without mixing in anything that is masked."""

    colours: Floats
    across: Floats
    """The slope of `colours` by the picture's x, and below by its y."""
    down: Floats
    mask: Mask
    blur_mm: float


def blurred_photo(pixels: Pixels, geometry: Geometry, mask: Mask, blur_mm: float) -> Photo:
    x, y, _ = surface_samples(geometry.model).of(geometry.vertices_px).mean(axis=0).tolist()
    square = Square((x, y), CROP_MM * geometry.pose.px_per_mm)
    to_picture = square.to_picture(CROP_PX)
    seen = mask.moved(to_picture).over((0, 0, CROP_PX, CROP_PX))
    places = to_picture[0, 0] * np.arange(CROP_PX) + to_picture[:, 2:]
    in_x, in_y = (places >= 0) & (places < np.array(pixels.shape[1::-1])[:, None])
    seen *= np.outer(in_y, in_x)
    weights, sigma = (seen + np.float32(1e-3))[..., None], blur_mm * CROP_PX / CROP_MM
    colours: Floats = cv2.GaussianBlur(crop(pixels, square, CROP_PX) * weights, (0, 0), sigma)
    colours /= cv2.GaussianBlur(weights, (0, 0), sigma)[..., None]
    per_px = CROP_PX / square.side_px / 8
    across, down = (cv2.Sobel(colours, -1, dx, 1 - dx, scale=per_px) for dx in (1, 0))
    return Photo(colours, across, down, Mask(seen, square.to_crop(CROP_PX)), blur_mm)


@dataclass(frozen=True, eq=False)
class Reading:
    """The samples that the photo shows."""

    index: Floats
    trust: Floats
    points_px: Floats
    colours: Floats
    normals: Floats


def read(photo: Photo, geometry: Geometry) -> Reading:
    samples = surface_samples(geometry.model)
    points_px = samples.of(geometry.vertices_px)
    trust = np.minimum(2.5 * samples.of(facing(geometry)), 1) * photo.mask.at(points_px)
    index = np.flatnonzero(trust > 0.1)
    colours = sample(photo.colours, photo.mask.from_picture, points_px)
    normals = unit(samples.of(camera_normals(geometry)))
    return Reading(index, trust[index], points_px[index], colours[index], normals[index])


def image_rows(estimate: Estimate, photo: Photo, reading: Reading, *, moving: bool) -> Rows:
    """Unless `moving`, the derivatives are by texture and light alone."""
    geometry, phong, layout = estimate.geometry, estimate.phong, estimate.layout
    mean, basis = (each[reading.index] for each in sample_albedo(geometry.model, photo.blur_mm))
    raised = np.exp(mean + (basis.reshape(-1, basis.shape[2]) @ estimate.texture).reshape(-1, 3))
    albedo, normals = raised - PEDESTAL, reading.normals
    errors = phong.shade(albedo, normals) - reading.colours
    # A burnt-out channel says only that the face was at least that bright.
    telling = (reading.colours < BURNT_OUT) | (errors < 0)
    errors = (errors * telling) @ OPPONENTS.T
    usual = np.maximum(1.48 * np.median(np.abs(errors), axis=0), LEAST_ERROR_LEVELS)
    agreement = 1 / (1 + ((errors / usual) ** 2).mean(axis=1) / OUTLIER**2)
    weights = (reading.trust * np.sqrt(agreement))[:, None] / (SHARED_ERROR * usual)
    to_rows = weights[..., None] * OPPONENTS * telling[:, None]

    by_albedo, by_normal, by_light = shading_slopes(phong, albedo, normals)
    columns = [_product(to_rows @ (by_albedo * raised[:, None]), basis), to_rows @ by_light]
    if moving:
        columns = _geometry_columns(geometry, photo, reading, to_rows, by_normal) + columns
    jacobian = np.concatenate(columns, axis=2, dtype=np.float32)
    first = layout.camera.start if moving else layout.texture.start
    return Rows((weights * errors).ravel(), jacobian.reshape(-1, jacobian.shape[2]), first)


def shading_slopes(phong: Phong, albedo: Floats, normals: Floats) -> tuple[Floats, Floats, Floats]:
    """Of `phong.shade`: (n, 3, 3) by albedo, (n, 3, 3) by normal, (n, 3, LIGHT_COUNT) by light."""
    response, lamp = phong.response, phong.direction
    cosine, mirrored = (each[:, None] for each in phong.cosines(normals))
    matt, highlight = diffuse(cosine), 255 * mirrored**SHININESS
    lit = phong.lit(albedo, normals)
    by_cosine = (albedo * phong.directed * matt / np.hypot(cosine, TERMINATOR)) @ response.T
    steepness = 255 * phong.gloss * SHININESS * mirrored ** (SHININESS - 1)
    by_mirrored = steepness * (response @ phong.directed)
    by_cosine -= 2 * normals[:, 2:] * by_mirrored
    by_normal = by_cosine[..., None] * lamp
    by_normal[..., 2] -= 2 * cosine * by_mirrored

    azimuth, elevation = phong.azimuth_rad, phong.elevation_rad
    sideways = math.cos(elevation) * lamp_direction(azimuth + math.pi / 2, 0)
    swings = np.column_stack([sideways, lamp_direction(azimuth, elevation + math.pi / 2)])
    by_light = np.empty((len(albedo), 3, unknowns.LIGHT_COUNT))
    by_light[..., unknowns.LAMP] = by_cosine[..., None] * (normals @ swings)[:, None]
    by_light[..., unknowns.LAMP] += by_mirrored[..., None] * swings[2]
    by_light[..., unknowns.DIRECTED] = response * (lit - albedo * phong.ambient)[:, None]
    by_light[..., unknowns.AMBIENT] = response * (albedo * phong.ambient)[:, None]
    by_light[..., unknowns.CONTRAST] = phong.gain * (lit - (lit @ LUMA)[:, None])
    by_light[..., unknowns.GAIN] = np.eye(3) * (lit @ response.T)[:, None]
    by_light[..., unknowns.OFFSET] = np.eye(3)
    by_light[..., unknowns.GLOSS] = highlight * (response @ phong.directed)
    return response * (phong.ambient + phong.directed * matt)[:, None], by_normal, by_light


def _geometry_columns(
    geometry: Geometry, photo: Photo, reading: Reading, to_rows: Floats, by_normal: Floats
) -> list[Floats]:
    """A sample that moves meets another colour in the photo, and one that turns another light."""
    model, pose = geometry.model, geometry.pose
    slopes = [
        sample(each, photo.mask.from_picture, reading.points_px)
        for each in (photo.across, photo.down)
    ]
    by_place, by_normal = to_rows @ -np.stack(slopes, axis=2), to_rows @ by_normal
    points_mm = surface_samples(model).of(geometry.vertices_mm)[reading.index]
    by_camera, by_point = (by_place @ each for each in projection_slopes(pose, points_mm))
    by_camera[..., unknowns.TURN] += np.cross(reading.normals[:, None], by_normal)
    by_surface = np.concatenate([by_point, by_normal @ pose.rotation], axis=2)
    return [by_camera, _product(by_surface, sample_slopes(model)[reading.index])]


def _product(small: Floats, basis: Floats) -> Floats:
    # In single precision, or NumPy would copy the whole basis to double.
    return np.asarray(small.astype(np.float32) @ basis)
