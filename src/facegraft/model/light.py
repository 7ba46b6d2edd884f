"""How one photo shows skin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facegraft.arrays import Floats
from facegraft.model.appearance import LUMA, PEDESTAL, default_appearance


@dataclass(frozen=True, eq=False)
class Light:
    """Every field may be averaged over the frames of a video."""

    shading: Floats
    """(vertices, 3): the level, from 0 to 255, of this person's plain skin at each vertex."""
    pigment: Floats
    """(vertices,): the coarse albedo, as a factor on that level."""
    complexion: Floats
    """(3,): the part of `shading` that is the person's skin and not the light, as a factor."""
    colourfulness: float = 1.0
    """0 for a grey or toned photo (the colour contrast of Blanz et al.)."""
    hue_spread: float = 0.075
    """How much hue varies over the face, in log level."""
    contrast: float = 0.15
    """How far the features stand out from the shading, in log level."""
    blur_mm: float = 0.0
    """The standard deviation of the photo's blur, on the face."""

    @cached_property
    def level(self) -> float:
        """The mean luma of plain skin, with room for noise near black."""
        return float(self.shading[::16].mean(axis=0) @ LUMA) + 20

    @cached_property
    def tone(self) -> Floats:
        """(vertices, 3): `shading` with the hue of lips and cheeks, on the pedestal."""
        tint = 1 + np.float32(self.colourfulness) * (default_appearance().tint - 1)
        return np.asarray(self.shading * tint + PEDESTAL, np.float32)
