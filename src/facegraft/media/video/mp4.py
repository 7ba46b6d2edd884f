"""Add to a finished MP4 or MOV what FFmpeg's muxer leaves out, and put its index in front."""

import re
import struct
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import BinaryIO

import numpy as np

_ON_THE_WAY_TO_SAMPLES = (b"trak", b"mdia", b"minf", b"stbl")
_VISUAL_ENTRY_BYTES = 78
_UTF8 = struct.pack(">2I", 1, 0)
_BLOCK_BYTES = 1 << 22
_SPATIAL_SOUND = re.compile(rb"\0\0\0.SA3D.{,255}", re.DOTALL)
"""Google's Spatial Audio box. It is searched for, since entries of sound have many layouts."""


def box(kind: bytes, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return struct.pack(">I4s", 8 + len(body), kind) + body


def spatial_sound_boxes(path: Path) -> tuple[bytes, ...]:
    """For each track, the box that marks its sound as ambisonic. It is empty for most."""
    with path.open("rb") as file:
        try:
            file.seek(_start_of_index(file))
        except struct.error, OSError, ValueError:  # FFmpeg also finds an index among damage.
            return ()
        length = int.from_bytes(file.read(8)[:4])
        tracks = [body for kind, body in _boxes(file.read(max(length - 8, -1))) if kind == b"trak"]
    found = (_SPATIAL_SOUND.search(track) for track in tracks)
    return tuple(match[0][: match[0][3]] if match else b"" for match in found)


def amend(
    path: Path,
    sample_boxes: bytes,
    tags: Mapping[str, str],
    sound_boxes: Mapping[int, bytes] | None = None,
) -> None:
    """Give the video track `sample_boxes`, and the file `tags` under QuickTime's free keys.

    The tracks of sound get `sound_boxes`, by their numbers from 0.
    FFmpeg wrote the file, with its index last and the video as its first track.
    """
    with path.open("r+b") as file:
        start = int.from_bytes(file.read(4))
        end = _start_of_index(file)
        file.seek(end + 8)
        index = file.read()
        index = _with_sample_boxes(index, sample_boxes, sound_boxes or {})
        index += _keyed(tags) if tags else b""
        shifted = partial(_shifted, is_long=end + 2 * len(index) >= 2**32)
        shift = 8 + len(_edited(index, partial(shifted, 0)))
        for stop in range(end, start, -_BLOCK_BYTES):
            file.seek(first := max(stop - _BLOCK_BYTES, start))
            block = file.read(stop - first)
            file.seek(first + shift)
            file.write(block)
        file.seek(start)
        file.write(box(b"moov", _edited(index, partial(shifted, shift))))
        file.truncate(end + shift)


def _start_of_index(file: BinaryIO) -> int:
    offset = 0
    while True:
        file.seek(offset)
        length, kind, long_length = struct.unpack(">I4sQ", file.read(16))
        if kind == b"moov":
            return offset
        offset += max(long_length if length == 1 else length, 8)


def _boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The kind and the body of each. QuickTime may end a list with four zeros."""
    offset = 0
    while offset + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, offset)
        yield kind, data[offset + 8 : offset + length]
        offset += max(length, 8)


def _edited(data: bytes, edit: Callable[[bytes, bytes], bytes]) -> bytes:
    """`edit` makes a whole box from the kind and the body of each box in the tracks."""
    return b"".join(
        box(kind, _edited(body, edit)) if kind in _ON_THE_WAY_TO_SAMPLES else edit(kind, body)
        for kind, body in _boxes(data)
    )


def _with_sample_boxes(index: bytes, added: bytes, sound_boxes: Mapping[int, bytes]) -> bytes:
    tracks = count()

    def edit(kind: bytes, body: bytes) -> bytes:
        if kind != b"stsd":
            return box(kind, body)
        track, (codec, entry) = next(tracks), next(_boxes(body[8:]))
        if track in sound_boxes:
            return box(kind, body[:8], box(codec, entry, sound_boxes[track]))
        if track or not added:
            return box(kind, body)
        own = dict(_boxes(entry[_VISUAL_ENTRY_BYTES:])) | dict(_boxes(added))
        children = (box(*child) for child in own.items())
        return box(kind, body[:8], box(codec, entry[:_VISUAL_ENTRY_BYTES], *children))

    return _edited(index, edit)


def _shifted(shift: int, kind: bytes, body: bytes, *, is_long: bool) -> bytes:
    """Tables of chunks count from the start of the file."""
    if kind not in (b"stco", b"co64"):
        return box(kind, body)
    offsets = np.frombuffer(body[8:], ">u4" if kind == b"stco" else ">u8").astype(np.int64) + shift
    table = offsets.astype(">u8" if is_long else ">u4").tobytes()
    return box(b"co64" if is_long else b"stco", body[:8], table)


def _keyed(tags: Mapping[str, str]) -> bytes:
    keys = (box(b"mdta", key.encode()) for key in tags)
    items = (
        box(number.to_bytes(4), box(b"data", _UTF8, value.encode()))
        for number, value in enumerate(tags.values(), 1)
    )
    return box(
        b"meta",
        box(b"hdlr", bytes(8), b"mdta", bytes(13)),
        box(b"keys", bytes(4), len(tags).to_bytes(4), *keys),
        box(b"ilst", *items),
    )
