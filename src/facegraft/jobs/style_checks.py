"""What in the photo of a hairstyle would show on every customer."""

import numpy as np

from facegraft.fitting.light import read_probes
from facegraft.model.appearance import LUMA, default_appearance
from facegraft.model.landmarks import INNER_LIPS
from facegraft.model.mask import Mask
from facegraft.model.segmentation import Part
from facegraft.pipeline.analyze import Analysis

SPECTACLES_SHARE = 0.12
OPEN_MOUTH_MM = 3.5
BEARD_SCORE = 0.2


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
    """How much darker and greyer than the cheeks the chin and jaw are, beyond the usual."""
    appearance, geometry = default_appearance(), view.geometry
    probes, model = appearance.probes, geometry.model
    logs, weights = read_probes(view.picture.pixels, geometry, Mask.everywhere(), probes)
    offsets = logs - appearance.probe_log
    x, y, _ = np.abs(model.mean_mm[probes].T)
    below_eyes, bare = model.mean_mm[probes, 1] > 0, model.region("lips")[probes] < 0.5
    cheeks, jaw = (
        below_eyes & (y > 15) & (y < 45) & (x > 20) & (x < 55),
        below_eyes & (y > 55) & bare & (x < 50),
    )
    cheek, beard = (np.average(offsets[part], 0, weights[part] + 1e-6) for part in (cheeks, jaw))
    loss = cheek - beard
    return float(loss @ LUMA + 2 * (loss[0] - loss[1]))
