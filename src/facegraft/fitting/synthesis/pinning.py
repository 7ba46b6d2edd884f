"""The geometry that the rest of the pipeline takes from analysis by synthesis."""

from dataclasses import replace

import numpy as np

from facegraft.fitting.geometry import pin
from facegraft.fitting.synthesis.feature_term import only_clicked
from facegraft.model.geometry import Geometry
from facegraft.model.landmarks import Landmarks


def pin_openings(geometry: Geometry, landmarks: Landmarks) -> Geometry:
    """Bend lids and lips onto their landmarks, which see them more finely than the image term."""
    if only_clicked(landmarks):
        return geometry
    model = geometry.model
    near = model.at_landmarks(np.maximum(model.region("lids"), model.region("lips"))[:, None])
    residual_mm = near * pin(geometry, landmarks).residual_mm + (1 - near) * geometry.residual_mm
    return replace(geometry, residual_mm=residual_mm)
