"""A person's face, apart from any photo."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.media.picture import Provenance
from facegraft.model.face import Expression, Identity
from facegraft.model.morphable import MorphableModel

SIDE_TURN_DEG = (12, 38)
# Few enough that the frames of a video share a mix, and enough that none shows a jump.
BLEND_STEPS = 16


@dataclass(frozen=True, eq=False)
class Face:
    """What a `.face` file holds. The identity's texture is a flat map, complete and evenly lit."""

    model: MorphableModel
    identity: Identity
    expression: Expression
    confidence: Pixels
    """uint8, a value for each texel: 255 if seen head-on, half if mirrored, 0 if the model's."""
    inputs: tuple[Path, ...] = ()
    """The files that it was made from, which no output replaces."""
    side_albedo: Pixels | None = None
    """A second map that favours the turned photos. A nose or an eye looks so different from the
    side that no one map serves all views."""
    _blends: dict[float, Identity] = field(default_factory=dict, init=False, repr=False)

    def seen_at(self, yaw_deg: float) -> Identity:
        """The identity, with the mix of the two maps that suits a head turned so far."""
        share = round(BLEND_STEPS * np.interp(abs(yaw_deg), SIDE_TURN_DEG, (0, 1))) / BLEND_STEPS
        if self.side_albedo is None or not share:
            return self.identity
        identity = self._blends.get(share)
        if identity is None:
            texture = self.identity.texture
            pixels = cv2.addWeighted(texture.pixels, 1 - share, self.side_albedo, share, 0)
            identity = replace(self.identity, texture=replace(texture, pixels=pixels))
            self._blends.clear()
            self._blends[share] = identity
        return identity

    @property
    def vertices_mm(self) -> Floats:
        """The head, with no expression."""
        return self.model.vertices(self.identity.shape, None, self.identity.residual_mm)

    @property
    def provenance(self) -> Provenance:
        return Provenance.COMPOSITE_SYNTHETIC if self.identity.synthetic else Provenance.COMPOSITE
