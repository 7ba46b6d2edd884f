"""A picture in memory, with what has to survive an edit."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from PIL import Image

from facegraft.arrays import Pixels
from facegraft.media.colour_models import Cmyk, Grey
from facegraft.media.files import PathLike
from facegraft.media.formats.stored import Samples
from facegraft.media.icc import nameless_profile
from facegraft.media.metadata import Metadata
from facegraft.media.xmp import Provenance, labelled_packet

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer

__all__ = ["Picture", "PictureLike", "Provenance"]


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright RGB pixels. Treat the arrays as read-only: pictures share them."""

    pixels: Pixels = field(repr=False)
    """(h, w, 3), uint8 or uint16, C-contiguous."""
    alpha: Pixels | None = field(default=None, repr=False)
    """(h, w), of the pixels' type, not premultiplied."""
    name: str = "picture"
    """What messages call it."""
    metadata: Metadata = field(default_factory=Metadata)
    provenance: Provenance = Provenance.COMPOSITE
    """The label that it is saved with."""
    inputs: tuple[Path, ...] = ()
    """The files that it was made from, which `save` never replaces."""
    colour_model: Grey | Cmyk | None = None
    """What it is saved as, where the format allows. None is RGB."""

    @property
    def icc_profile(self) -> bytes | None:
        """The RGB profile of `pixels`. None is sRGB."""
        return self.metadata.icc_profile

    def with_pixels(self, new: Pixels, provenance: Provenance = Provenance.COMPOSITE) -> "Picture":
        """An edit of this picture. It keeps its alpha if it keeps its size."""
        alpha = self.alpha
        if alpha is not None and alpha.shape != new.shape[:2]:
            alpha = None
        if self.provenance is Provenance.COMPOSITE_SYNTHETIC:
            provenance = self.provenance
        return replace(self, pixels=new, alpha=alpha, provenance=provenance)

    def made_from(self, *inputs: PathLike) -> "Picture":
        """The same picture, which protects `inputs` too."""
        return replace(self, inputs=(*self.inputs, *(Path(path).absolute() for path in inputs)))

    def without_private_metadata(self, *, keep_time: bool = False) -> "Picture":
        """Keeps what it takes to show the picture: no place, name, caption, camera or time."""
        model = self.colour_model
        return replace(
            self,
            metadata=self.metadata.without_private(keep_time=keep_time),
            colour_model=model and replace(model, icc_profile=nameless_profile(model.icc_profile)),
        )

    def save(self, path: PathLike, *, force: bool = False, signer: "Signer | None" = None) -> None:
        """Write it atomically, labelled as altered, in the format of the path's suffix.

        An existing file is replaced if it carries our label, or with `force`; an input never is.
        A `signer` adds Content Credentials.
        """
        from facegraft.media.writing import save_picture

        save_picture(self, path, force=force, signer=signer)

    def to_pillow(self) -> Image.Image:
        """RGB or RGBA at 8 bits, with the profile and the label in its `info`."""
        image = Image.fromarray(Samples(self.pixels, self.alpha).at_8_bits().joined())
        image.info["xmp"] = labelled_packet(self.provenance, self.metadata.xmp)
        if self.icc_profile:
            image.info["icc_profile"] = self.icc_profile
        return image

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Pixels:
        return np.array(self.pixels, dtype=dtype, copy=copy)


PictureLike: TypeAlias = str | os.PathLike[str] | Image.Image | np.ndarray | Picture
