"""The credits and captions of an IPTC record (IIM), which older agency files hold nowhere else."""

import struct
from collections import defaultdict

from facegraft.media.metadata import (
    AUTHOR,
    COPYRIGHT,
    CREATION_TIME,
    CREDIT,
    DESCRIPTION,
    HEADLINE,
    SOURCE,
    TITLE,
)

# By their numbers in the application record. The time is a date and then a time of day.
_NOTES = {5: TITLE, 55: CREATION_TIME, 60: CREATION_TIME, 80: AUTHOR, 105: HEADLINE}
_NOTES |= {110: CREDIT, 115: SOURCE, 116: COPYRIGHT, 120: DESCRIPTION}
_MARKER, _APPLICATION_RECORD, _LONG = 0x1C, 2, 0x8000
_HEAD = struct.Struct(">BBBH")


def iptc_notes(record: bytes) -> dict[str, tuple[str, ...]]:
    """As `Metadata.notes` holds them. Reading stops where the record is damaged."""
    fields = []
    at = 0
    while at + _HEAD.size <= len(record):
        marker, part, number, length = _HEAD.unpack_from(record, at)
        if marker != _MARKER:
            break
        at += _HEAD.size
        if length & _LONG:  # The rest counts the bytes of the true length.
            at, length = at + length - _LONG, int.from_bytes(record[at : at + length - _LONG])
        if part == _APPLICATION_RECORD and number in _NOTES:
            fields.append((number, record[at : at + length]))
        at += length
    notes: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for number, data in sorted(fields, key=lambda field: field[0]):
        if text := decoded(data).strip("\0 "):
            notes[_NOTES[number]] += (text,)
    return dict(notes)


def decoded(text: bytes) -> str:
    """Many programs write UTF-8 without saying so, and Latin text is hardly ever valid as that."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")
