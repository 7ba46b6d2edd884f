"""The distance of the model's silhouette from the segmenter's.

The image term reads only pixels that the model covers, so it cannot tell that a nose should reach
further. The paper's users click points on the contour for this.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.fitting.synthesis.samples import HAIRLINE_MM, vertex_slopes
from facegraft.fitting.synthesis.unknowns import Estimate, Rows, projection_slopes
from facegraft.model.geometry import Geometry
from facegraft.model.mask import Mask, sample, scale_of
from facegraft.model.segmentation import Part, Segmentation
from facegraft.rendering.rasteriser import rasterise

ERROR_MM, OUTLIER_MM = 0.8, 3.0
SILHOUETTE_PX_PER_MM = 1.0
# Hair this near to an edge of the skin may lie in front of it.
HAIR_REACH_CELLS = 2
# One vertex speaks for each stretch of this length, so that the dense lips do not outvote a cheek.
STRETCH_MM = 4.0
# Skin no wider than this beside the face is part of it, and not an ear or the neck.
SLIVER_MM = 5.0
MIDDLE_MM = 25.0
GRADUAL, STEEP = 0.4, 0.75
_FACE = (Part.FACE, Part.LENS, Part.SPECTACLES)


@dataclass(frozen=True, eq=False)
class Outline:
    """Each field is (height, width, 4): the signed distance in pixels, its slope, and trust."""

    of_face: Floats
    of_skin: Floats
    from_picture: Floats


def outline_of(segmentation: Segmentation) -> Outline:
    to_cells = segmentation.crop_from_picture
    side = 2 * HAIR_REACH_CELLS + 1
    doubt = Mask.of_parts(segmentation, (Part.HAIR, Part.SPECTACLES)).values
    window = np.ones((side, side), np.uint8)
    unhidden = 1 - cv2.dilate(doubt, window)

    def field(*parts: Part) -> Floats:
        probability = Mask.of_parts(segmentation, parts).values
        inside = (probability > 0.5).astype(np.uint8)
        # The precise mask rounds differently from one call to the next.
        out, within = (
            cv2.distanceTransform(each, cv2.DIST_L2, cv2.DIST_MASK_5).clip(0, len(inside))
            for each in (1 - inside, inside)
        )
        cells = cv2.GaussianBlur(out - within + inside - probability, (0, 0), 0.7)
        distance_px = cells / np.float32(scale_of(to_cells))
        slope = np.dstack(np.gradient(distance_px)[::-1]) @ to_cells[:, :2]
        # Where the network is in doubt its edge is gradual, and says little.
        rise = cv2.morphologyEx(probability, cv2.MORPH_GRADIENT, window)
        trust = unhidden * np.clip((rise - GRADUAL) / (STEEP - GRADUAL), 0, 1)
        return np.dstack([distance_px, slope, trust]).astype(np.float32)

    return Outline(field(*_FACE), field(*_FACE, Part.SKIN), to_cells)


def outline_rows(estimate: Estimate, outline: Outline, blur_mm: float) -> Rows:
    geometry = estimate.geometry
    model, pose = geometry.model, geometry.pose
    index, outward = _silhouette(geometry)
    # The middle of the face is on the silhouette only in profile, where no neck lies beyond it.
    outermost = (model.region("ears") > 0.5) | (abs(model.mean_mm[:, 0]) < MIDDLE_MM)
    of_face, of_skin = (
        _read(each, outline.from_picture, geometry.vertices_px[index, :2])
        for each in (outline.of_face, outline.of_skin)
    )
    sliver = abs(of_face[:, :1] - of_skin[:, :1]) < SLIVER_MM * pose.px_per_mm
    field = np.where(outermost[index, None] | sliver, of_skin, of_face)
    errors_mm, slope = field[:, 0] / pose.px_per_mm, field[:, 1:3]
    # An edge that runs another way than the silhouette belongs to something else.
    parallel = np.clip(2.5 * (slope * outward).sum(axis=1) - 1, 0, 1)
    outlier_mm = OUTLIER_MM + blur_mm
    weights = field[:, 3] * parallel / (ERROR_MM * np.sqrt(1 + (errors_mm / outlier_mm) ** 4))
    by_place = (outward * weights[:, None] / pose.px_per_mm)[:, None]
    by_camera, by_point = projection_slopes(pose, geometry.vertices_mm[index])
    columns = [by_place @ by_camera, by_place @ by_point @ vertex_slopes(model)[index]]
    jacobian = np.concatenate(columns, axis=2, dtype=np.float32)[:, 0]
    return Rows(weights * errors_mm, jacobian, estimate.layout.camera.start)


def _read(field: Floats, from_picture: Floats, points_px: Floats) -> Floats:
    """The field at the points, but with the trust of the nearest edge."""
    values = sample(field, from_picture, points_px)
    values[:, 3] = sample(field, from_picture, points_px - values[:, :1] * values[:, 1:3])[:, 3]
    return values


def _silhouette(geometry: Geometry) -> tuple[Indices, Floats]:
    """The vertices on the outer contour of face and ears, and its outward direction at each."""
    model = geometry.model
    head = np.maximum(model.region("face"), model.region("ears")) * (1 - model.region("neck"))
    points = geometry.vertices_px.copy()
    points[:, :2] -= points[:, :2].min(axis=0)
    points[:, :2] = points[:, :2] * (SILHOUETTE_PX_PER_MM / geometry.pose.px_per_mm) + 8
    width, height = np.minimum(points[:, :2].max(axis=0), 1000).astype(int) + 8
    covered = rasterise(points, model.triangles, (height, width)).covered.astype(np.float32)
    soft = cv2.GaussianBlur(covered, (0, 0), 1.5)
    field = np.dstack([soft, cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)])
    values = sample(field, np.eye(2, 3), points)
    cover, inward = values[:, 0], values[:, 1:]
    index = np.flatnonzero((cover < 0.62) & (head > 0.7) & (model.mean_mm[:, 1] > HAIRLINE_MM))
    index = index[np.argsort(cover[index])]
    stretches = (points[index, :2] // (STRETCH_MM * SILHOUETTE_PX_PER_MM)) @ [1, width]
    index = index[np.unique(stretches, return_index=True)[1]]
    return index, -inward[index] / (np.hypot(*inward[index].T)[:, None] + 1e-6)
