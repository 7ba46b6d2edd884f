"""The morphable model, fitted to one face in one picture."""

from dataclasses import dataclass
from functools import cached_property

from facegraft.arrays import Floats
from facegraft.model.morphable import MorphableModel
from facegraft.model.pose import Pose


@dataclass(frozen=True, eq=False)
class Geometry:
    model: MorphableModel
    pose: Pose
    shape: Floats
    expression: Floats
    residual_mm: Floats | None = None
    """(468, 3): how far each landmark lies from where the coefficients put it."""

    @cached_property
    def vertices_mm(self) -> Floats:
        return self.model.vertices(self.shape, self.expression, self.residual_mm)

    @cached_property
    def vertices_px(self) -> Floats:
        """(vertices, 3): x and y in the picture, and depth in mm."""
        return self.pose.project(self.vertices_mm)
