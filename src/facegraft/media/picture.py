"""A picture in memory, with what has to survive an edit."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import cv2
import numpy as np
from PIL import Image

from facegraft.arrays import Pixels
from facegraft.media.bitmap import Bitmap, MaskedLayer
from facegraft.media.files import PathLike
from facegraft.media.formats.stored import Samples
from facegraft.media.icc import nameless_profile
from facegraft.media.writing import encode_picture, save_picture
from facegraft.media.xmp import Provenance, labelled_packet

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer

__all__ = ["Picture", "PictureLike", "Provenance"]

_NOTEBOOK_SIDE_PX = 1024


class Picture(Bitmap):
    """Upright RGB pixels. Treat the arrays as read-only: pictures share them.

    Of an animation or a file of several pages, `pixels` is the first, and `frames` has them all.
    """

    following: "Sequence[Picture]"

    @property
    def icc_profile(self) -> bytes | None:
        """The RGB profile of `pixels`. None is sRGB."""
        return self.metadata.icc_profile

    @property
    def frames(self) -> "list[Picture]":
        """Each frame or page as a picture of its own. They are decoded on first use."""
        if not self.following:
            return [self]
        metadata = replace(self.metadata, frame_count=1)
        return [replace(self, metadata=metadata), *self.following]

    @staticmethod
    def of_frames(frames: "Iterable[Picture]") -> "Picture":
        """The inverse of `frames`: one picture that saves them all, each with its own timing."""
        first, *following = frames
        return first.with_parts(following=following) if following else first

    def with_parts(
        self, *, following: "Sequence[Picture]" = (), layers: Iterable[MaskedLayer] = ()
    ) -> "Picture":
        """The same picture, with these further frames and these layers."""
        whole = replace(self)
        object.__setattr__(whole, "following", following)
        object.__setattr__(whole, "layers", tuple(layers))
        return whole

    def with_pixels(self, new: Pixels, provenance: Provenance = Provenance.COMPOSITE) -> "Picture":
        """An edit of this one frame. It keeps its alpha if it keeps its size."""
        alpha = self.alpha
        if alpha is not None and alpha.shape != new.shape[:2]:
            alpha = None
        if self.provenance is Provenance.COMPOSITE_SYNTHETIC:
            provenance = self.provenance
        return replace(self, pixels=new, alpha=alpha, provenance=provenance)

    def made_from(self, *inputs: PathLike) -> "Picture":
        """The same picture, which protects `inputs` too."""
        paths = (*self.inputs, *(Path(path).absolute() for path in inputs))
        return replace(self, inputs=paths).with_parts(following=self.following, layers=self.layers)

    def without_private_metadata(self, *, keep_time: bool = False) -> "Picture":
        """Keeps what it takes to show the picture: no place, name, caption, camera or time."""

        def stripped(frame: Picture) -> Picture:
            if model := frame.colour_model:
                model = replace(model, icc_profile=nameless_profile(model.icc_profile))
            metadata = frame.metadata.without_private(keep_time=keep_time)
            return replace(frame, metadata=metadata, colour_model=model)

        return Picture.of_frames(map(stripped, self.frames))

    def save(
        self,
        path: PathLike | BinaryIO,
        *,
        format: str | None = None,
        force: bool = False,
        signer: "Signer | None" = None,
    ) -> None:
        """Write it, labelled as altered, to a path or to a file that is open for bytes.

        `format`, such as "jpeg", is by default that of the name's suffix. A path is written
        atomically. An existing file is replaced if it carries our label, or with `force`; an input
        never is. A `signer` adds Content Credentials.
        """
        save_picture(self, path, format=format, force=force, signer=signer)

    def to_pillow(self) -> Image.Image:
        """RGB or RGBA at 8 bits, with the profile and the label in its `info`.

        Pillow's own `save` leaves the label out. Write files and bytes with `Picture.save`.
        """
        image = Image.fromarray(Samples(self.pixels, self.alpha).at_8_bits().joined())
        image.info["xmp"] = labelled_packet(self.provenance, self.metadata.xmp)
        if self.icc_profile:
            image.info["icc_profile"] = self.icc_profile
        return image

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Pixels:
        return np.array(self.pixels, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        height, width = self.pixels.shape[:2]
        kind = f"{8 * self.pixels.itemsize}-bit {'RGB' if self.alpha is None else 'RGBA'}"
        count = f", {len(self.following) + 1} frames" if self.following else ""
        return f"<Picture {self.name!r}, {width} x {height}, {kind}{count}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows. It is stored in the notebook, so it holds no place or name."""
        pixels = Samples(self.pixels, self.alpha).at_8_bits().joined()
        if (scale := _NOTEBOOK_SIDE_PX / max(pixels.shape[:2])) < 1:
            size = [max(round(side * scale), 1) for side in pixels.shape[1::-1]]
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        small, metadata = Samples.split(pixels), self.metadata.without_private()
        shown = Bitmap(small.colour, small.alpha, self.name, metadata, self.provenance)
        return encode_picture(shown, ".png")


type PictureLike = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | np.ndarray | Picture
