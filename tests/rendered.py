"""Faces drawn from the model under a known pose and light."""

import cv2
import numpy as np

from facegraft.media.picture import Picture
from facegraft.model.appearance import PEDESTAL, albedo_basis, default_appearance
from facegraft.model.geometry import Geometry
from facegraft.model.morphable import default_model
from facegraft.model.phong import Phong
from facegraft.model.pose import Pose, rotation_from_angles
from facegraft.model.segmentation import Part, Segmentation
from facegraft.rendering.rasteriser import rasterise
from facegraft.rendering.surface import vertex_normals

SIDE_PX = 320


def random_face(seed, *, distance_mm=None):
    """A picture, and the geometry and the light that it was drawn with."""
    random, model = np.random.default_rng(seed), default_model()
    distance_mm = distance_mm or random.uniform(600, 2000)
    rotation = rotation_from_angles(*random.uniform(-1, 1, 3) * [40, 15, 15])
    # The camera looks at the middle of the face, as the fit assumes, so the angles compare.
    landmarks_mm = model.mean_landmarks_mm @ rotation.T
    x, y, _ = (landmarks_mm.min(axis=0) + landmarks_mm.max(axis=0)) / 2
    pose = Pose(rotation, np.array([-x, -y, distance_mm]), distance_mm * 0.9, (160.0, 160.0))
    shape = random.normal(size=len(model.shape_basis)).astype(np.float32)
    geometry = Geometry(model, pose, shape, np.zeros(len(model.expression_basis), np.float32))
    azimuth_rad, elevation_rad = np.radians(random.uniform([-70, -20], [70, 50]))
    directed, ambient = random.uniform(0.4, 0.8, (2, 1)) * random.uniform(0.93, 1.07, (2, 3))
    phong = Phong(azimuth_rad, elevation_rad, directed, ambient, 1, np.ones(3), np.zeros(3), 0.08)
    return render(geometry, phong, random), geometry, phong


def render(geometry, phong, random):
    """Lit per pixel on the mesh's own normals, with noise, unlike the fit's smooth model of it."""
    model, mean = geometry.model, default_appearance().albedo
    offsets = np.tensordot(random.normal(size=len(albedo_basis())), albedo_basis(), 1)
    albedo = (mean + PEDESTAL) * np.exp(cv2.resize(offsets, mean.shape[:2])) - PEDESTAL
    points = geometry.pose.scaled(2).project(geometry.vertices_mm)
    fragments = rasterise(points, model.triangles, (2 * SIDE_PX,) * 2)
    texels = fragments.interpolate(model.uv * len(mean) - 0.5)
    colours = cv2.remap(albedo.astype(np.float32), texels, None, cv2.INTER_LINEAR)
    normals = vertex_normals(geometry.vertices_mm, model.triangles) @ geometry.pose.rotation.T
    normals = fragments.interpolate(normals)[fragments.covered]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    levels = np.full(colours.shape, (70.0, 90.0, 110.0))
    levels[fragments.covered] = phong.shade(colours[fragments.covered], normals)
    levels = cv2.resize(levels, (SIDE_PX,) * 2, interpolation=cv2.INTER_AREA)
    return Picture((levels + random.normal(0, 2, levels.shape)).clip(0, 255).astype(np.uint8))


def angle_deg(a, b):
    """Between two unit vectors or two rotations."""
    cosine = a @ b if a.ndim == 1 else (np.trace(a.T @ b) - 1) / 2
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def silhouette_of(geometry):
    """The exact segmentation of a rendered head."""
    model = geometry.model
    fragments = rasterise(geometry.vertices_px, model.triangles, (SIDE_PX, SIDE_PX))
    probabilities = np.zeros((SIDE_PX, SIDE_PX, len(Part)), np.float32)
    probabilities[..., Part.FACE] = fragments.interpolate(model.region("face")) > 0.5
    probabilities[..., Part.SKIN] = fragments.covered - probabilities[..., Part.FACE]
    probabilities[..., Part.OTHER] = ~fragments.covered
    return Segmentation(probabilities, np.eye(2, 3))
