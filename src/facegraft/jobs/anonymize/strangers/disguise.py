"""Put a stranger in the place of a fitted face, through the same transfer as any source.

A swap keeps more of its target than an anonymizer may. So spectacles, the marks on the skin and
the look of the teeth are first wiped from the picture, and the stranger is composed on the rest.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from facegraft.arrays import Pixels
from facegraft.compositing.layers import Layers, draw
from facegraft.compositing.matte import soft_matte
from facegraft.fitting.texture import head_box
from facegraft.jobs.anonymize.regions import replaceable
from facegraft.jobs.anonymize.strangers.marks import unmarked
from facegraft.jobs.anonymize.strangers.stranger import Stranger
from facegraft.jobs.anonymize.strangers.teeth import replace_teeth
from facegraft.media.picture import Picture
from facegraft.model.mask import box_around, within
from facegraft.model.segmentation import FACE_PARTS, Part
from facegraft.pipeline.analyze import Analysis
from facegraft.pipeline.compose import compose
from facegraft.rendering.drawing import fragments_over
from facegraft.rendering.edges import feather

# The skin is wiped from this far inside its edge, so that the outline stays sharp.
EDGE_MM = 2.5


@dataclass(frozen=True, eq=False)
class Disguise:
    """A stranger with the pose, expression, gaze and light of `host`."""

    host: Analysis
    stranger: Stranger

    def wipe(self, canvas: Pixels) -> None:
        host, stranger = self.host, self.stranger
        geometry, pixels = host.geometry, _without_spectacles(host)
        model, px_per_mm = geometry.model, geometry.pose.px_per_mm
        box = box_around(geometry.vertices_px[model.region("face") > 0], 2, pixels.shape)
        fragments = fragments_over(geometry, box)
        assert host.segmentation
        skin = soft_matte(
            pixels, host.segmentation, [*FACE_PARTS, Part.SPECTACLES], box, level=0.35
        )
        skin *= fragments.interpolate(model.region("face"))
        alpha = feather(cv2.convertScaleAbs(skin, alpha=255), EDGE_MM * px_per_mm)
        bare = unmarked(pixels[within(box)], fragments, model, px_per_mm, stranger.skin_seed)
        draw(canvas, *box[:2], bare, alpha)
        replace_teeth(canvas, host.landmarks, host.mask, px_per_mm, stranger.tooth_size)

    def layers(self, wiped: Picture) -> Layers:
        host = self.host
        bare = replace(host, picture=wiped, segmentation=replaceable(host), own_light=host.light)
        identity = self.stranger.identity(host.identity, host.geometry.model)
        return compose(identity, bare.expression, bare.scene)


def _without_spectacles(host: Analysis) -> Pixels:
    if not host.spectacles:
        return host.picture.pixels
    pixels = host.picture.pixels.copy()
    unit = pixels.dtype.type(np.iinfo(pixels.dtype).max // 255)
    pixels[within(head_box(host.picture, host.geometry))] = host.identity.texture.pixels * unit
    return pixels
