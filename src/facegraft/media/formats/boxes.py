"""The container that HEIC and AVIF share: a row of boxes, each with its length in front."""

import io
import struct
from typing import BinaryIO


def check_whole(file: BinaryIO) -> None:
    """Raise if the last box is cut short. The decoders miss it where that loses only metadata."""
    size = file.seek(0, io.SEEK_END)
    offset = 0
    while offset + 16 <= size:
        file.seek(offset)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
        if length == 1:
            length = long_length
        if kind in (b"meta", b"mdat") and offset + length > size:
            raise EOFError
        offset += length or size  # No length means all the rest.
    file.seek(0)
