"""What a picture consists of, and so what the writers take. `Picture` adds what users call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media.colour_models import ColourModel
from facegraft.media.metadata import Metadata
from facegraft.media.xmp import Provenance


@dataclass(frozen=True, eq=False)
class MaskedLayer:
    """One step of an edit, as a layered file holds it."""

    name: str
    left: int
    top: int
    pixels: Pixels
    """(h, w, 3), of the picture's type."""
    mask: Pixels | None = None
    """(h, w), uint8."""
    alpha: Pixels | None = None
    """(h, w), of the picture's type."""


@dataclass(frozen=True, eq=False, repr=False)
class Bitmap:
    pixels: Pixels
    """(h, w, 3), uint8 or uint16, C-contiguous."""
    alpha: Pixels | None = None
    """(h, w), of the pixels' type, not premultiplied."""
    name: str = "picture"
    """What messages call it."""
    metadata: Metadata = field(default_factory=Metadata)
    provenance: Provenance = Provenance.COMPOSITE
    """The label that it is saved with."""
    inputs: tuple[Path, ...] = ()
    """The files that it was made from, which `save` never replaces."""
    colour_model: ColourModel | None = None
    """What it is saved as, where the format allows. None is RGB."""
    # These two can show the old face. `dataclasses.replace` skips them, so no edit inherits them.
    following: Sequence[Bitmap] = field(default=(), init=False)
    """The frames or pages after this one."""
    layers: tuple[MaskedLayer, ...] = field(default=(), init=False)
    """From the bottom up. Together they give `pixels`. Only a PSD holds them."""

    def __post_init__(self) -> None:
        is_rgb = isinstance(self.pixels, np.ndarray) and self.pixels.shape[2:] == (3,)
        if not is_rgb or self.pixels.dtype not in (np.uint8, np.uint16):
            raise InputError(
                "a Picture's pixels are (height, width, 3), of uint8 or uint16;"
                " `load_picture` takes every other kind of picture"
            )
