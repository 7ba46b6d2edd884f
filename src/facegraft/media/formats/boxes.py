"""The container that HEIC and AVIF share: a row of boxes, each with its length in front."""

import io
import struct
from collections.abc import Iterator, Mapping
from typing import BinaryIO

_PLACE = struct.Struct(">H2xHII")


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


def with_metadata_items(avif: bytes, icc_profile: bytes | None, exif: bytes, xmp: bytes) -> bytes:
    """Add a profile, EXIF and XMP to a still picture as libavif writes it (ISO/IEC 23008-12)."""
    top = _children(avif)
    meta = _children(top[b"meta"][4:])
    if meta[b"iloc"][:6] != b"\0\0\0\0\x44\0":
        raise ValueError("its encoder lays it out in an unknown way")
    primary = meta[b"pitm"][4:]
    # Each item has its number and one extent, with an offset and a length.
    places = list(_PLACE.iter_unpack(meta[b"iloc"][8:]))
    infos, references = meta[b"iinf"][6:], meta.get(b"iref", bytes(4))
    end = len(avif)
    items = [(b"ExifExif\0", bytes(4) + exif)] if exif else []
    for kind, data in (*items, (b"mimeXMP\0application/rdf+xml\0", xmp)):
        number = max(place[0] for place in places) + 1
        infos += _joined({b"infe": struct.pack(">B3xH2x", 2, number) + kind})
        references += _joined({b"cdsc": struct.pack(">HH", number, 1) + primary})
        places.append((number, 1, end, len(data)))
        top[b"mdat"] += data
        end += len(data)
    count = len(places).to_bytes(2)
    meta |= {b"iinf": bytes(4) + count + infos, b"iref": references}
    if icc_profile:
        meta[b"iprp"] = _with_property(meta[b"iprp"], _joined({b"colr": b"prof" + icc_profile}))
    meta[b"iloc"] = meta[b"iloc"][:6] + count + bytes(len(places) * _PLACE.size)
    growth = 4 + len(_joined(meta)) - len(top[b"meta"])
    moved = (_PLACE.pack(number, 1, at + growth, length) for number, _, at, length in places)
    meta[b"iloc"] = meta[b"iloc"][:8] + b"".join(moved)
    return _joined(top | {b"meta": bytes(4) + _joined(meta)})


def _with_property(properties: bytes, box: bytes) -> bytes:
    """The content of an `iprp` box, with one more property of the first item."""
    boxes = _children(properties)
    number = sum(1 for _ in _boxes(boxes[b"ipco"])) + 1
    links = boxes[b"ipma"]  # Its version, its count and the first item's number take 10 bytes.
    end = 11 + links[10]
    links = links[:10] + bytes([links[10] + 1]) + links[11:end] + bytes([number]) + links[end:]
    return _joined({b"ipco": boxes[b"ipco"] + box, b"ipma": links})


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        yield kind, data[at + 8 : at + length]
        at += length


def _children(data: bytes) -> dict[bytes, bytes]:
    return dict(_boxes(data))


def _joined(boxes: Mapping[bytes, bytes]) -> bytes:
    return b"".join((len(data) + 8).to_bytes(4) + kind + data for kind, data in boxes.items())
