"""Who is in a photo, what their face is doing, and how the photo was taken."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.picture import Picture
from facegraft.model.geometry import Geometry
from facegraft.model.light import Light
from facegraft.model.mask import Mask
from facegraft.model.person import AT_REST
from facegraft.model.phong import Phong
from facegraft.model.segmentation import Segmentation


@dataclass(frozen=True, eq=False)
class Texture:
    """Pixels laid on the model's surface: part of a photo as it was taken, or a flat map.

    A photo is kept as it is so that a swap resamples it only once, at its full resolution.
    Its albedo is `pixels` over `light.shading`.
    """

    pixels: Pixels
    """(height, width, 3) uint8."""
    coords_px: Floats
    """(vertices, 2): where each vertex lies in `pixels`."""
    px_per_mm: float
    facing: Floats
    """(vertices,): the cosine of the viewing angle, and 0 where the head hides the vertex."""
    confidence: Mask
    """Which of `pixels` show the face."""
    light: Light
    gaze: Floats
    """(2,): how far each iris is from the eye's left corner to its right one."""
    yaw_deg: float = 0.0
    icc_profile: bytes | None = None
    attitude: Floats = field(default_factory=AT_REST.copy)
    """What the face was doing. See `ShapeRegressor.attitude`."""
    irises_px: Floats | None = None
    """(2, 3): the centre and the radius of each iris in `pixels`, if they were measured."""
    lit: Floats | float = 1.0
    """(vertices,): 0 where a shadow is too deep or too sharp for `light` to take out."""
    derived: dict[object, Any] = field(default_factory=dict, init=False, repr=False)
    """What was worked out from it, which the next frame or target may reuse."""
    prepared: dict[object, Texture] = field(default_factory=dict, init=False, repr=False)
    """The last copy that was resized for a scene, which the next frame or target may reuse."""

    @property
    def quality(self) -> Floats:
        """(vertices,): how well the albedo can be read there."""
        return self.facing * self.lit


@dataclass(frozen=True, eq=False)
class Identity:
    shape: Floats
    texture: Texture
    traits: Floats
    """The part of the shape that stays the same between photos. See `ShapeRegressor`."""
    synthetic: bool = False
    """Sampled from the model, and so nobody's."""
    residual_mm: Floats | None = None
    """(468, 3): what the landmarks have at rest that the model's shapes cannot give."""


@dataclass(frozen=True, eq=False)
class Expression:
    coefficients: Floats
    residual_mm: Floats | None
    """(468, 3): what the landmarks do that the model's units cannot."""
    shape: Floats
    """The shape that it was measured on."""
    gaze: Floats
    patches: Texture | None
    """The eyes and the inside of the mouth."""


@dataclass(frozen=True, eq=False)
class Occluders:
    """What lies in front of a face, beyond what its segmentation says. The masks are uint8."""

    covered: Floats
    """(468,): from 0 to 1, whether a hand or an object hides each landmark."""
    hairline: Mask
    """Rises toward the hair, except where that lies over the features."""
    frames: Mask | None
    """The frames and dark lenses of spectacles, to the pixel."""


@dataclass(frozen=True, eq=False)
class Scene:
    picture: Picture
    geometry: Geometry
    """The face that is in the picture now."""
    person: Identity
    """Whose face that is."""
    light: Light
    mask: Mask
    """Where that face is not covered."""
    segmentation: Segmentation | None = None
    """What `mask` came from, if not from the user."""
    hair: Mask | None = None
    """The hair in front of the face, if the user drew it."""
    phong: Phong | None = None
    """What `light` came from, if it was fitted by synthesis."""
    occluders: Occluders | None = None

    def shows(self, expression: Expression) -> bool:
        """Whether this is the expression of the face that is in the picture now."""
        own = self.geometry
        return np.array_equal(expression.coefficients, own.expression) and np.array_equal(
            np.asarray(expression.residual_mm), np.asarray(own.residual_mm)
        )
