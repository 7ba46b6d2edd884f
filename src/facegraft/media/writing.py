"""Pictures to files. Every one is labelled as altered."""

import io
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facegraft.errors import InputError, OutputError
from facegraft.media.colour import to_uint8
from facegraft.media.files import PICTURE_FORMATS, PathLike, check_replaceable, write_whole
from facegraft.media.formats import format_named
from facegraft.media.formats.stored import CMYK, GREY, Samples, UnsupportedError
from facegraft.media.picture import Picture
from facegraft.media.reading import open_header
from facegraft.media.xmp import has_our_label, labelled_packet

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer

_FORMATS_OF_MODEL = {GREY: {"jpeg", "png", "tiff", "heic"}, CMYK: {"jpeg", "tiff"}}


def save_picture(
    picture: Picture, path: PathLike, *, force: bool = False, signer: "Signer | None" = None
) -> None:
    """See `Picture.save`."""
    check_output(path, picture.inputs, force)
    write_whole(path, _encode(picture, path, signer))


def encode_picture(picture: Picture, suffix: str, *, signer: "Signer | None" = None) -> bytes:
    """The bytes of the file that `save` would write under a name with `suffix`, as in ".png"."""
    return _encode(picture, f"picture{suffix}", signer)


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), force: bool = False) -> None:
    """Raise the `OutputError` that saving to `path` would, before a job does its work."""
    _format_of(path)
    check_replaceable(path, inputs, force=force, is_ours=is_labelled)


def is_labelled(path: PathLike) -> bool:
    """Whether `path` is a picture that facegraft wrote. Its pixels are not decoded."""
    try:
        with open_header(path) as header:
            return has_our_label(header.xmp)
    except InputError:
        return False


def _format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in PICTURE_FORMATS:
        raise OutputError(
            f"{path}: the name gives no picture format;"
            " end it in .jpg, .png, .webp, .tif, .heic or .avif"
        )
    return PICTURE_FORMATS[suffix]


def _encode(picture: Picture, path: PathLike, signer: "Signer | None") -> bytes:
    name = _format_of(path)
    colour, alpha, metadata = picture.pixels, picture.alpha, picture.metadata
    if alpha is not None and alpha.dtype != colour.dtype:
        alpha = to_uint8(alpha) if colour.dtype == np.uint8 else alpha * np.uint16(257)
    model = picture.colour_model
    if model and name in _FORMATS_OF_MODEL[model.channels]:
        colour = model.restore(colour)
        metadata = replace(metadata, icc_profile=model.icc_profile)
    packet = labelled_packet(picture.provenance, metadata.xmp)
    try:
        data = format_named(name).encode(Samples(colour, alpha), metadata, packet)
    except UnsupportedError as error:
        raise OutputError(f"{path}: {error}") from None
    except (OSError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise OutputError(f"{path}: cannot be encoded ({cause}); write a PNG") from error
    if signer is None:
        return data
    signed = io.BytesIO()
    signer.sign(io.BytesIO(data), signed, f".{name}", picture.provenance)
    return signed.getvalue()
