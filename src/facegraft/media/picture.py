"""A picture in memory, with what must survive an edit."""

import os
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from facegraft.arrays import Pixels
from facegraft.media.colour import to_uint8
from facegraft.media.files import PathLike


class Provenance(Enum):
    COMPOSITE = "http://cv.iptc.org/newscodes/digitalsourcetype/composite"
    COMPOSITE_SYNTHETIC = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeSynthetic"


@dataclass(frozen=True)
class Metadata:
    icc_profile: bytes | None = None


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels
    alpha: Pixels | None = None
    name: str = "picture"
    metadata: Metadata = field(default_factory=Metadata)
    provenance: Provenance = Provenance.COMPOSITE
    inputs: tuple[Path, ...] = ()

    @property
    def icc_profile(self) -> bytes | None:
        return self.metadata.icc_profile

    def with_pixels(self, new: Pixels, provenance: Provenance = Provenance.COMPOSITE) -> "Picture":
        return replace(self, pixels=new, provenance=provenance)

    def made_from(self, *inputs: PathLike) -> "Picture":
        return replace(self, inputs=(*self.inputs, *(Path(p).absolute() for p in inputs)))

    def without_private_metadata(self) -> "Picture":
        return self

    def save(self, path: PathLike, *, force: bool = False) -> None:
        from facegraft.media.writing import save_picture

        save_picture(self, path, force=force)

    def to_pillow(self) -> Image.Image:
        return Image.fromarray(to_uint8(self.pixels))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Pixels:
        return np.array(self.pixels, dtype=dtype, copy=copy)


PictureLike: TypeAlias = str | os.PathLike[str] | Image.Image | np.ndarray | Picture
