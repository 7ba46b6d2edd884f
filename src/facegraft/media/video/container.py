"""Opening a video file, and knowing at once whether it is whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from facegraft.errors import InputError

CUT_SHORT = "the video is cut short; copy or download it again"
# FFmpeg would otherwise follow a playlist that is named like a video to other files and hosts.
_PLAIN_FILES = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf,flv,mxf",
    "protocol_whitelist": "file",
}
# PyAV would make up the times that an AVI lacks, and those of B-frames come out in disorder.
_STORED_TIMES = {"fflags": "-genpts"}
_OTHER_KIND = "not a video that can be read; convert it to MP4, MOV, MKV or WebM"
_EBML, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    try:
        with path.open("rb") as file:
            head = file.read(256)
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error
    if not head:
        raise InputError(f"{path}: the file is empty; copy or download it again")
    if _declared_size(head) > size:
        raise InputError(f"{path}: {CUT_SHORT}")
    try:
        container = av.open(path, container_options=_PLAIN_FILES | _STORED_TIMES)
    except av.FFmpegError as error:
        # An MP4's index is usually at its end.
        cause = CUT_SHORT if head[4:8] == b"ftyp" else _OTHER_KIND
        raise InputError(f"{path}: {cause}") from error
    with container:
        for entries in (stream.index_entries for stream in container.streams):
            if len(entries) and (last := entries[len(entries) - 1]).pos + last.size > size:
                raise InputError(f"{path}: {CUT_SHORT}")
        yield container


def _declared_size(head: bytes) -> int:
    """Matroska and AVI state their length, which FFmpeg does not hold them to. 0 if unknown."""
    if head.startswith(b"RIFF"):
        length = int.from_bytes(head[4:8], "little")
        return 0 if length == 0xFFFFFFFF else length
    if not head.startswith(_EBML) or _SEGMENT not in head[:-12]:
        return 0
    start = head.index(_SEGMENT) + len(_SEGMENT)
    count = 9 - head[start].bit_length()
    unknown = (1 << 7 * count) - 1
    length = int.from_bytes(head[start : start + count]) & unknown
    return 0 if length == unknown else start + count + length
