"""A person's face, apart from any photo."""

from dataclasses import dataclass
from pathlib import Path

from facegraft.arrays import Floats, Pixels
from facegraft.media.picture import Provenance
from facegraft.model.face import Expression, Identity
from facegraft.model.morphable import MorphableModel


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

    @property
    def vertices_mm(self) -> Floats:
        """The head, with no expression."""
        return self.model.vertices(self.identity.shape, None, self.identity.residual_mm)

    @property
    def provenance(self) -> Provenance:
        return Provenance.COMPOSITE_SYNTHETIC if self.identity.synthetic else Provenance.COMPOSITE
