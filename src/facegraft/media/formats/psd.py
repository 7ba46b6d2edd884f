"""Photoshop's format, in RGB, with layers. Of an existing file, only the label is read."""

import io
import re
import struct
from collections.abc import Sequence
from types import ModuleType
from typing import BinaryIO, NoReturn

import numpy as np

from facegraft.errors import MissingExtraError
from facegraft.media.bitmap import MaskedLayer
from facegraft.media.exif import exif_block
from facegraft.media.formats.stored import Header, Page, Samples, UnsupportedError
from facegraft.media.metadata import Metadata

_MAX_SIDE_PX = 30_000
_HEADER_BYTES = 26
_RESOLUTION, _PROFILE, _EXIF, _XMP = 1005, 1039, 1058, 1060
_XMP_RESOURCE = re.compile(b"8BIM" + re.escape(_XMP.to_bytes(2)) + b"\0\0(.{4})", re.DOTALL)


def read_header(file: BinaryIO) -> Header:
    height, width = struct.unpack(">14xII4x", file.read(_HEADER_BYTES))
    file.seek(int.from_bytes(file.read(4)), io.SEEK_CUR)  # A palette.
    resources = file.read(int.from_bytes(file.read(4)))
    found = _XMP_RESOURCE.search(resources)
    xmp = resources[found.end() : found.end() + int.from_bytes(found[1])] if found else b""
    return Header((width, height), _refuse, Metadata(), xmp)


def _refuse() -> NoReturn:
    raise UnsupportedError("is a Photoshop file, which is only written; export it as TIFF or PNG")


def library() -> ModuleType:
    try:
        import psd_tools
    except ImportError:
        raise MissingExtraError("Writing a PSD", "psd") from None
    return psd_tools


def encode_layers(page: Page, layers: Sequence[MaskedLayer]) -> bytes:
    """`page` is what `layers` add up to. Without any, it is the one layer."""
    psd_tools = library()
    samples, metadata, xmp = page
    height, width = samples.colour.shape[:2]
    if max(height, width) > _MAX_SIDE_PX:
        raise UnsupportedError(f"a PSD holds {_MAX_SIDE_PX:,} pixels a side at most; write a TIFF")
    mode = "RGB" if samples.alpha is None else "RGBA"
    document = psd_tools.PSDImage.new(mode, (width, height), depth=8 * samples.colour.itemsize)
    for layer in layers or [MaskedLayer("Picture", 0, 0, samples.colour, alpha=samples.alpha)]:
        added = document.create_pixel_layer_from_array(
            Samples(layer.pixels, layer.alpha).joined(), layer.name, top=layer.top, left=layer.left
        )
        if layer.mask is not None:
            added.create_mask_from_array(layer.mask)
            # A clipped layer changes the colours of a cut-out, and leaves its transparency alone.
            added.clipping = samples.alpha is not None
    resources = {_XMP: xmp, _PROFILE: metadata.icc_profile}
    resources[_EXIF] = exif_block(metadata.output_exif())
    if metadata.dpi:  # In 16.16 fixed point, each with the units to show: inches.
        across, down = (round(dots * 0x10000) for dots in metadata.dpi)
        resources[_RESOLUTION] = struct.pack(">IHHIHH", across, 1, 1, down, 1, 1)
    file = document.low_level
    for key, data in resources.items():
        if data:
            file.image_resources[key] = psd_tools.psd.image_resources.ImageResource(
                key=key, data=data
            )
    # The library's own `save` would blend the layers again, slowly and with further packages.
    merged = samples.on_white().colour
    planes = [*np.moveaxis(merged, 2, 0), *([] if samples.alpha is None else [samples.alpha])]
    big_endian = merged.dtype.newbyteorder(">")
    file.image_data.set_data([plane.astype(big_endian).tobytes() for plane in planes], file.header)
    buffer = io.BytesIO()
    file.write(buffer)
    return buffer.getvalue()
