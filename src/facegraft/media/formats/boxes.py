"""The container that HEIC and AVIF share: a row of boxes, each with its length in front."""

import io
import math
import re
import struct
from collections.abc import Iterator, Mapping
from typing import BinaryIO

_PLACE = struct.Struct(">H2xHII")
_DURATION_OFFSETS = {b"elst": (8, 8), b"mvhd": (16, 24), b"tkhd": (20, 28)}
"""Within versions 0 and 1 of these boxes."""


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


def plays_of(head: bytes) -> int:
    """How often an animation plays: its track lasts that many times its edit. 0 is without end."""
    if b"elst" not in head:
        return 0
    if not head[head.index(b"elst") + 7] & 1:  # The flag that repeats the edit.
        return 1
    edit, track = (head[_duration_in(head, kind)] for kind in (b"elst", b"tkhd"))
    is_endless = track[0] >= 0x7F
    return 0 if is_endless else math.ceil(int.from_bytes(track) / max(int.from_bytes(edit), 1))


def with_plays(avif: bytes, plays: int) -> bytes:
    """An endless animation as libavif writes it, made to play so often."""
    data = bytearray(avif)
    total = (plays * int.from_bytes(avif[_duration_in(avif, b"elst")])).to_bytes(8)
    data[_duration_in(avif, b"mvhd")] = total
    # Alpha has a track of its own.
    for track in re.finditer(b"tkhd", avif[: avif.index(b"mdat")]):
        data[_duration_in(avif, b"tkhd", track.start())] = total
    return bytes(data)


def _duration_in(data: bytes, kind: bytes, start: int = 0) -> slice:
    at = data.index(kind, start) + 4
    is_long = data[at] == 1
    at += _DURATION_OFFSETS[kind][is_long]
    return slice(at, at + (8 if is_long else 4))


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
