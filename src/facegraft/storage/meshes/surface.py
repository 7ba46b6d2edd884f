"""One part of an exported head, with its material and its morph targets."""

from dataclasses import dataclass, replace

import numpy as np

from facegraft.arrays import Floats, Indices, Pixels
from facegraft.media.picture import Picture, Provenance
from facegraft.media.writing import encode_picture
from facegraft.rendering.surface import vertex_normals

MARK = "Reconstructed by facegraft"
_TO_VIEWER = np.array([1, -1, -1], np.float32)


@dataclass(frozen=True, eq=False)
class Surface:
    """It is in the model's frame. Triangles face outward, in the order that the model's do."""

    name: str
    vertices_mm: Floats
    """(vertices, 3)."""
    triangles: Indices
    uv: Floats
    """(vertices, 2), from the top left of `albedo`."""
    units_mm: Floats
    """(expression units, vertices, 3): how far each unit moves each vertex."""
    albedo: Pixels
    roughness: float = 0.7

    def keeping(self, triangles: Indices) -> Surface:
        """With these triangles alone, and the vertices that they use."""
        used, renumbered = np.unique(triangles, return_inverse=True)
        return replace(
            self,
            vertices_mm=self.vertices_mm[used],
            triangles=renumbered.reshape(-1, 3),
            uv=self.uv[used],
            units_mm=self.units_mm[:, used],
        )

    def for_viewers(self, moved_mm: Floats | float = 0) -> tuple[Floats, Floats]:
        """Positions in metres and normals, with y up and z toward the viewer."""
        positions_mm = (self.vertices_mm + moved_mm) * _TO_VIEWER
        return positions_mm / 1000, vertex_normals(positions_mm, self.triangles.astype(np.int32))

    def png(self, provenance: Provenance) -> bytes:
        """The albedo, with the label of an altered picture."""
        return encode_picture(Picture(self.albedo, provenance=provenance), ".png")
