"""Picture files, opened so that whatever goes wrong becomes an `InputError` of one line."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from PIL import Image

from facegraft.errors import InputError
from facegraft.media import formats
from facegraft.media.files import PathLike, is_face_file, is_video
from facegraft.media.formats.stored import Header, UnsupportedError


@contextmanager
def open_header(path: PathLike) -> Iterator[Header]:
    """A file's header. Any failure, of decoding too, becomes an `InputError`."""
    with open_file(path) as file, explaining_failures(str(path)):
        yield formats.read_header(file)


def open_file(path: PathLike) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check the path") from None
    except IsADirectoryError:
        raise InputError(f"{path}: is a folder; name a picture in it") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot be opened ({cause}); check the path") from None


def read_open_file(file: Any) -> io.BytesIO:
    """All of a file that a user opened, with its `name`. It is rewound first, as Pillow does."""
    path = getattr(file, "name", None)
    name = path if isinstance(path, str) else "the file"
    try:
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        data = None if isinstance(file, io.TextIOBase) else file.read()
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"{name}: cannot be read ({error}); open it with 'rb'") from error
    if not isinstance(data, bytes):
        raise InputError(f"{name}: gives no bytes; open it with 'rb'")
    copy = io.BytesIO(data)
    copy.name = name
    return copy


@contextmanager
def explaining_failures(name: str) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        if is_video(name) or is_face_file(name):
            kind = "video" if is_video(name) else "stored face"
            raise InputError(f"{name}: is a {kind}, which cannot go here; give a picture") from None
        raise InputError(f"{name}: {error}") from None
    except Image.DecompressionBombError:
        raise InputError(
            f"{name}: too large for Pillow, which reads this format; scale it down or give a PNG"
        ) from None
    except MemoryError:
        raise InputError(f"{name}: does not fit in memory; scale it down") from None
    except Exception as error:  # On a damaged file, the decoders raise errors of every kind.
        raise InputError(f"{name}: cut short or damaged; copy or export it again") from error
