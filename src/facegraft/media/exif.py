"""EXIF tags, copied byte for byte from an allow-list.

Pillow's writer guesses each tag's type anew and turns a "©" into "?", so tags stay raw here.
The thumbnail's directory and the maker note, which hold previews and face tags, are never kept.
"""

import io
import struct
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np

PREFIX = b"Exif\0\0"
ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 274, 282, 283, 296
ARTIST, COPYRIGHT, DATE_TIME_ORIGINAL, FOCAL_LENGTH_35MM = 315, 33432, 36867, 41989
CAPTURE_TIME = frozenset({DATE_TIME_ORIGINAL, 36868, 36880, 36881, 36882, 37520, 37521, 37522})
CM_PER_INCH = 2.54

_PHOTO_POINTER, _GPS_POINTER = 34665, 34853
_ASCII, _SHORT, _LONG, _RATIONAL, _UTF8 = 2, 3, 4, 5, 129
_INCH, _CENTIMETRE = 2, 3
# For each TIFF type: the bytes in a word, and the words in a value.
_LAYOUT = {1: (1, 1), 2: (1, 1), 3: (2, 1), 4: (4, 1), 5: (4, 2), 7: (1, 1), 9: (4, 1), 10: (4, 2)}
_LAYOUT |= {13: (4, 1), 16: (8, 1), 18: (8, 1), _UTF8: (1, 1)}
_MAX_TAG_BYTES = 2048  # Room for any notice, but for no picture.

_MAIN_TAGS = frozenset(
    {270, 271, 272, 306}  # description, make, model, time of the last change
    | {18246, 18249, 40091, 40093}  # rating, title and author, as Windows writes them
    | {ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, ARTIST, COPYRIGHT}
)
_PHOTO_TAGS = frozenset(
    {33434, 33437, 34850, 34855, 34864, 34866, *range(37377, 37387)}  # exposure, flash, focus
    | {36864, 40961, 41486, 41487, 41488, *range(41985, 41995)}  # version, colour, sensor, modes
    | {42034, 42035, 42036}  # lens
    | {42038, 42039, 42040}  # title, photographer and editor, of Exif 3.0
    | CAPTURE_TIME
)
_GPS_TAGS = range(32)


class Tag(NamedTuple):
    """A TIFF type and its values, little-endian."""

    kind: int
    data: bytes


type Directory = Mapping[int, Tag]


@dataclass(frozen=True)
class Exif:
    """The three directories that describe a photo."""

    main: Directory = field(default_factory=dict)
    photo: Directory = field(default_factory=dict)
    gps: Directory = field(default_factory=dict)

    @property
    def dpi(self) -> tuple[float, float] | None:
        across, down = (number(self.main, code) for code in (X_RESOLUTION, Y_RESOLUTION))
        unit = number(self.main, RESOLUTION_UNIT) or _INCH
        if not across or not down or unit not in (_INCH, _CENTIMETRE):
            return None
        scale = CM_PER_INCH if unit == _CENTIMETRE else 1
        return across * scale, down * scale


def number(directory: Directory, code: int) -> float | None:
    """The first value of an unsigned tag."""
    match directory.get(code):
        case Tag(kind, data) if kind == _RATIONAL:
            numerator, denominator = struct.unpack_from("<2I", data)
            return numerator / denominator if denominator else None
        case Tag(kind, data) if kind != _ASCII:
            return int.from_bytes(data[: _LAYOUT[kind][0]], "little")
    return None


def text_tag(text: str) -> Tag:
    return Tag(_ASCII, text.encode()[: _MAX_TAG_BYTES - 1] + b"\0")


def resolution_tags(dpi: tuple[float, float]) -> Directory:
    across, down = (Tag(_RATIONAL, struct.pack("<2I", round(dots * 100), 100)) for dots in dpi)
    unit = Tag(_SHORT, struct.pack("<H", _INCH))
    return {X_RESOLUTION: across, Y_RESOLUTION: down, RESOLUTION_UNIT: unit}


def parse_exif(block: bytes | None) -> Exif:
    """The allowed tags of an EXIF block, with or without its prefix."""
    return read_exif(io.BytesIO(block.removeprefix(PREFIX))) if block else Exif()


def read_exif(tiff: BinaryIO, offset: int | None = None) -> Exif:
    """The allowed tags of a TIFF's first page, or of that at `offset`. Damaged ones are skipped."""
    main = _read_directory(tiff, offset, _MAIN_TAGS | {_PHOTO_POINTER, _GPS_POINTER})
    photo_at, gps_at = number(main, _PHOTO_POINTER), number(main, _GPS_POINTER)
    return Exif(
        {code: tag for code, tag in main.items() if code in _MAIN_TAGS},
        _read_directory(tiff, int(photo_at), _PHOTO_TAGS) if photo_at else {},
        _read_directory(tiff, int(gps_at), _GPS_TAGS) if gps_at else {},
    )


def _read_directory(tiff: BinaryIO, offset: int | None, codes: Container[int]) -> dict[int, Tag]:
    """The wanted tags of the directory at `offset`, or of the first one."""
    size = tiff.seek(0, io.SEEK_END)

    def read(start: int, length: int) -> bytes:
        tiff.seek(min(start, size))
        return tiff.read(length)

    head = read(0, 16).ljust(16, b"\0")
    order = "<" if head.startswith(b"II") else ">"
    is_big = b"+" in head[2:4]
    pointer = struct.Struct(order + ("Q" if is_big else "I"))
    entry = struct.Struct(order + ("HHQ8s" if is_big else "HHI4s"))
    count_bytes = 8 if is_big else 2
    if offset is None:
        offset = pointer.unpack_from(head, pointer.size)[0]
    count = int.from_bytes(read(offset, count_bytes), "little" if order == "<" else "big")
    table = read(offset + count_bytes, min(count, 0xFFFF) * entry.size)
    whole_entries = table[: len(table) - len(table) % entry.size]
    tags = {}
    for code, kind, values, inline in entry.iter_unpack(whole_entries):
        if code not in codes or kind not in _LAYOUT:
            continue
        word, words = _LAYOUT[kind]
        length = word * words * values
        if not 0 < length <= _MAX_TAG_BYTES:
            continue
        data = inline[:length] if length <= len(inline) else read(pointer.unpack(inline)[0], length)
        if len(data) == length:
            little = np.frombuffer(data, f"{order}u{word}").astype(f"<u{word}").tobytes()
            # Readers older than Exif 3.0 skip its type for UTF-8, and take UTF-8 as ASCII's type.
            tags[code] = Tag(_ASCII if kind == _UTF8 else kind, little)
    return tags


def exif_block(exif: Exif) -> bytes:
    """A TIFF structure that holds the tags alone; empty if there are none."""
    if not (exif.main or exif.photo or exif.gps):
        return b""
    tiff = io.BytesIO()
    tiff.write(b"II*\0" + struct.pack("<IHI", 8, 0, 0))
    add_exif(tiff, [exif])
    return tiff.getvalue()


def add_exif(tiff: BinaryIO, pages: Iterable[Exif]) -> None:
    """Add to each page of a little-endian TIFF the tags that its directory lacks."""
    tiff.seek(link := 4)
    old = tiff.read(4)
    for exif in pages:
        tiff.seek(int.from_bytes(old, "little"))
        entries = [tiff.read(12) for _ in range(int.from_bytes(tiff.read(2), "little"))]
        old = tiff.read(4)
        present = {int.from_bytes(entry[:2], "little"): entry for entry in entries}
        main = {code: tag for code, tag in exif.main.items() if code not in present}
        for code, directory in (_PHOTO_POINTER, exif.photo), (_GPS_POINTER, exif.gps):
            if directory:
                main[code] = Tag(_LONG, _append_directory(tiff, directory, {}))
        new = _append_directory(tiff, main, present)
        next_link = tiff.tell() - 4  # A directory ends in the pointer to the next.
        tiff.seek(link)
        tiff.write(new)
        link = next_link


def _append_directory(tiff: BinaryIO, tags: Directory, packed: Mapping[int, bytes]) -> bytes:
    entries = dict(packed)
    for code, (kind, data) in tags.items():
        word, words = _LAYOUT[kind]
        inline = data if len(data) <= 4 else _append(tiff, data)
        entries[code] = struct.pack("<HHI4s", code, kind, len(data) // (word * words), inline)
    table = b"".join(entries[code] for code in sorted(entries))
    return _append(tiff, struct.pack("<H", len(entries)) + table + bytes(4))


def _append(tiff: BinaryIO, data: bytes) -> bytes:
    """Write `data` at the end, on the even offset that TIFF asks for, and return a pointer."""
    end = tiff.seek(0, io.SEEK_END)
    tiff.write(bytes(end % 2) + data)
    return struct.pack("<I", end + end % 2)
