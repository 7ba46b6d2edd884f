"""Put a stranger in the place of a fitted face, and carry over as little of it as can be.

A swap keeps more of its target than an anonymizer may: the landmarks' residual, the eyes, the
teeth and the finest detail. So the old face is first wiped from the picture, and the new one is
composed on what is left.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.compositing.layers import Layers, draw
from facegraft.compositing.matte import soft_matte
from facegraft.fitting.texture import MAP_SIDE_MM
from facegraft.jobs.anonymize.regions import clear_of_hair, replaceable
from facegraft.jobs.anonymize.strangers.eyeball import iris_offsets_mm
from facegraft.jobs.anonymize.strangers.mimicry import impersonal
from facegraft.jobs.anonymize.strangers.mouth import mouth_alone
from facegraft.jobs.anonymize.strangers.stranger import Stranger
from facegraft.media.picture import Picture
from facegraft.method import AUTO
from facegraft.model.appearance import PEDESTAL
from facegraft.model.face import Identity, Scene
from facegraft.model.mask import Mask, box_around, ramp, resample, within
from facegraft.model.segmentation import FACE_PARTS, Segmentation
from facegraft.pipeline.analyze import Analysis
from facegraft.pipeline.compose import compose
from facegraft.rendering.drawing import fragments_over
from facegraft.transfer.shape import pose_face

# The rim of the face is not wiped, since the new face takes its colour from there.
RIM_MM = (2.0, 7.0)
GRAIN_MM, NOISE_SIDE = 0.4, 128
# A drawn face has edges that no lens would give.
LEAST_BLUR_PX = 0.65


@dataclass(frozen=True, eq=False)
class Disguise:
    """A stranger with the pose, expression and gaze of `host`."""

    host: Analysis
    stranger: Stranger

    def wipe(self, canvas: Pixels) -> None:
        """Turn the face in `canvas` into blank skin with the picture's own amount of grain."""
        geometry, pixels = self.host.geometry, self.host.picture.pixels
        model, px_per_mm = geometry.model, geometry.pose.px_per_mm
        region = model.region("face")
        box = box_around(geometry.vertices_px[region > 0], 2, pixels.shape)
        fragments = fragments_over(geometry, box)
        inside = (fragments.interpolate(region) > 0.95).astype(np.uint8)
        depth_mm = cv2.distanceTransform(inside, cv2.DIST_L2, 3) / px_per_mm
        share = ramp(depth_mm, *RIM_MM)
        share *= soft_matte(pixels, self._segmentation, FACE_PARTS, box)
        share *= self._clear_of_hair.over(box) ** 4
        top = np.iinfo(pixels.dtype).max
        blank = fragments.interpolate(self.host.light.tone - np.float32(PEDESTAL)) * (top / 255)
        noise = _noise(fragments.interpolate(model.uv), px_per_mm, self.stranger.skin_seed)
        blank += _grain(noise, pixels[within(box)], share > 0.9, px_per_mm)[..., None]
        alpha = cv2.convertScaleAbs(share, alpha=255)
        draw(canvas, *box[:2], blank.clip(0, top).astype(pixels.dtype), alpha)

    def layers(self, wiped: Picture) -> Layers:
        host, stranger, segmentation = self.host, self.stranger, self._segmentation
        px_per_mm = host.geometry.pose.px_per_mm
        blur_mm = max(host.light.blur_mm, LEAST_BLUR_PX / px_per_mm)
        mask = Mask.of_parts(segmentation, FACE_PARTS)
        scene = Scene(
            wiped, host.geometry, replace(host.light, blur_mm=blur_mm), mask, segmentation
        )
        assert host.expression.patches
        mouth = mouth_alone(host.expression.patches, host.geometry, stranger.tooth_size)
        expression, smile = impersonal(host.geometry.model, host.expression)
        expression = replace(expression, patches=mouth)
        face = pose_face(Identity(stranger.shape, mouth), expression, scene, AUTO)
        irises_mm = iris_offsets_mm(host.landmarks, px_per_mm)
        identity = stranger.identity(face, host.light, smile, irises_mm, expression.gaze)
        layers = compose(identity, expression, scene)
        hairline = cv2.convertScaleAbs(1 - self._clear_of_hair.over(layers.face.box), alpha=255)
        return replace(layers, front=cv2.max(layers.front, hairline))

    @cached_property
    def _segmentation(self) -> Segmentation:
        return replaceable(self.host)

    @cached_property
    def _clear_of_hair(self) -> Mask:
        return clear_of_hair(self.host)


def _noise(uv: Floats, px_per_mm: float, seed: int) -> Floats:
    """Fixed to the skin, so that it does not seethe in a video."""
    cells_per_mm = min(2.0 ** round(math.log2(px_per_mm)), 1 / GRAIN_MM)
    tile = np.random.default_rng(seed).standard_normal((NOISE_SIDE, NOISE_SIDE), np.float32)
    cells = MAP_SIDE_MM * cells_per_mm
    return resample(np.tile(tile, (math.ceil(cells / NOISE_SIDE),) * 2), uv * np.float32(cells))


def _grain(noise: Floats, pixels: Pixels, where: Floats, px_per_mm: float) -> Floats:
    """The noise, with its finest detail as strong as the picture's."""
    if not where.any():
        return np.zeros(where.shape, np.float32)
    sigma_px = max(GRAIN_MM * px_per_mm, 0.7)
    wanted, own = (
        np.median(np.abs(image - cv2.GaussianBlur(image, (0, 0), sigma_px))[where][::3])
        for image in (pixels[..., 1].astype(np.float32), noise)
    )
    return np.asarray(noise * (wanted / (own + 1e-6)), np.float32)
