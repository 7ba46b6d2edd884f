"""The tags of ICC profiles."""

import struct

_COLOUR_TAGS = (
    *(b"wtpt", b"bkpt", b"lumi", b"chad", b"chrm", b"cicp", b"gamt"),
    *(b"rXYZ", b"gXYZ", b"bXYZ", b"rTRC", b"gTRC", b"bTRC", b"kTRC"),
    *(b"A2B", b"B2A", b"D2B", b"B2D"),
)
_HEADER_BYTES = 128
_ENTRY = struct.Struct(">4sII")
_MAX_TAGS = 100  # As in Little CMS.
_DATE = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)
_NAME = "Unnamed"


def colour_codes(icc: bytes | None) -> tuple[int, int] | None:
    """The primaries and the transfer curve of ITU-T H.273, by which a profile says it is HDR."""
    tag = _colour_tags(icc or b"").get(b"cicp", b"")
    return (tag[8], tag[9]) if len(tag) >= 12 else None


def nameless_profile(icc: bytes | None) -> bytes | None:
    """A profile of the same colours, with no text, maker or date. None for a damaged one.

    A display's profile can name its owner and its serial number.
    """
    if not icc or not (tags := _colour_tags(icc)):
        return None
    tags = _text_tags(version=icc[8]) | tags
    first = _HEADER_BYTES + 4 + len(tags) * _ENTRY.size
    body, starts = b"", {}
    for data in dict.fromkeys(tags.values()):  # Tags share their tables, which can be large.
        starts[data] = first + len(body)
        body += data + bytes(-len(data) % 4)
    table = b"".join(_ENTRY.pack(name, starts[data], len(data)) for name, data in tags.items())
    # The size; the version, class and spaces; the date; the intent and illuminant; the tags' count.
    header = struct.pack(
        ">I4x16s12s4s24x16s48xI", first + len(body), icc[8:], _DATE, b"acsp", icc[64:], len(tags)
    )
    return header + table + body


def _colour_tags(icc: bytes) -> dict[bytes, bytes]:
    count = int.from_bytes(icc[_HEADER_BYTES : _HEADER_BYTES + 4])
    table = icc[_HEADER_BYTES + 4 : _HEADER_BYTES + 4 + count * _ENTRY.size]
    if count > _MAX_TAGS or len(table) < count * _ENTRY.size:
        return {}
    return {
        name: icc[start : start + length]
        for name, start, length in _ENTRY.iter_unpack(table)
        if name.startswith(_COLOUR_TAGS)
    }


def _text_tags(version: int) -> dict[bytes, bytes]:
    """The description and the copyright, which every profile must have."""
    if version >= 4:
        text = _NAME.encode("utf-16-be")
        tag = struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(text), 28) + text
        return {b"desc": tag, b"cprt": tag}
    text = _NAME.encode() + b"\0"
    description = struct.pack(">4s4xI", b"desc", len(text)) + text + bytes(78)
    return {b"desc": description, b"cprt": b"text" + bytes(4) + text}
