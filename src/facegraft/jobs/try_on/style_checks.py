"""What in the photo of a hairstyle would show on every customer."""

import cv2
import numpy as np

from facegraft.arrays import Floats, Indices
from facegraft.fitting.light import read_probes
from facegraft.model.appearance import default_appearance
from facegraft.model.landmarks import INNER_LIPS
from facegraft.model.mask import Mask, sample
from facegraft.model.segmentation import Part
from facegraft.perception.crops import Square, crop
from facegraft.pipeline.analyze import Analysis

SPECTACLES_SHARE = 0.6
OPEN_MOUTH_MM = 3.5
BEARD_SCORE = 0.2
# Less light, and less of it red.
BEARD_COLOUR = np.array([-1.2, 0.7, 0], np.float32)
ROUGHNESS_SHARE = 0.5
CROP_MM = 240


def style_warnings(view: Analysis) -> list[str]:
    """Each completes a sentence that starts with the photo's name."""
    found = {
        "shows glasses, which will stay on every customer": (
            spectacles_share(view) > SPECTACLES_SHARE
        ),
        "shows a beard, which may show around the customer's jaw": beard_score(view) > BEARD_SCORE,
        "shows an open mouth, which lowers the jaw and shades the chin": (
            mouth_gap_mm(view) > OPEN_MOUTH_MM
        ),
    }
    return [f"{text}; prefer a photo without" for text, present in found.items() if present]


def spectacles_share(view: Analysis) -> float:
    """How much of the region of the eyes is behind a frame or a lens."""
    if view.segmentation is None:
        return 0.0
    around_px = view.geometry.vertices_px[view.geometry.model.region("eyes") > 0.5]
    return float(
        Mask.of_parts(view.segmentation, (Part.SPECTACLES, Part.LENS)).at(around_px).mean()
    )


def mouth_gap_mm(view: Analysis) -> float:
    upper, lower = view.landmarks.points_px[INNER_LIPS[:, 4:7], :2].mean(axis=1)
    return float(np.linalg.norm(lower - upper)) / view.geometry.pose.px_per_mm


def beard_score(view: Analysis) -> float:
    """How much darker, greyer and rougher than the cheeks the chin and jaw are, in log level."""
    appearance, geometry, pixels = default_appearance(), view.geometry, view.picture.pixels
    probes, model = appearance.probes, geometry.model
    logs, weights = read_probes(pixels, geometry, Mask.everywhere(), probes)
    offsets = logs - appearance.probe_log
    clues = np.column_stack([offsets @ BEARD_COLOUR, ROUGHNESS_SHARE * _roughness(view, probes)])
    x, y = np.abs(model.mean_mm[probes, 0]), model.mean_mm[probes, 1]
    cheeks = (y > 18) & (y < 45) & (x > 26) & (x < 52)
    jaw = (y > 62) & (x < 50) & (model.region("lips")[probes] < 0.2)
    bare, beard = (np.average(clues[part], 0, weights[part] + 1e-6) for part in (cheeks, jaw))
    return float((beard - bare).sum())


def _roughness(view: Analysis, vertices: Indices) -> Floats:
    """The log of the size of detail of about a millimetre, around each vertex."""
    square = Square(view.landmarks.centre_px, CROP_MM * view.geometry.pose.px_per_mm)
    levels = np.log(crop(view.picture.pixels, square, CROP_MM)[..., 1] + np.float32(20))
    detail = np.abs(levels - cv2.medianBlur(levels, 5))
    size = cv2.blur(np.log(detail + 0.008), (5, 5))
    return sample(size, square.to_crop(CROP_MM), view.geometry.vertices_px[vertices])
