"""Rules for files of any kind: which ones a folder offers, and how one is written safely."""

import errno
import logging
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facegraft.errors import InputError, OutputError

type PathLike = str | os.PathLike[str]

PICTURE_FORMATS = {
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".jpe": "jpeg",
    ".jfif": "jpeg",
    ".png": "png",
    ".webp": "webp",
    ".tif": "tiff",
    ".tiff": "tiff",
    ".heic": "heic",
    ".heif": "heic",
    ".hif": "heic",
    ".avif": "avif",
    ".gif": "gif",
    ".apng": "png",
    ".psd": "psd",
}
"""Those that are written."""
PICTURE_SUFFIXES = frozenset({*PICTURE_FORMATS, ".bmp", ".ppm", ".pgm", ".pbm", ".pnm"} - {".psd"})
"""Those that are read."""
VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
"""Those that are written, with FFmpeg's names for them."""
VIDEO_SUFFIXES = frozenset(
    {*VIDEO_FORMATS, ".avi", ".3gp", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg", ".wmv", ".flv"}
    | {".mxf"}
)
FRAME_NUMBER = re.compile(r"%(0[1-9])?d(?![^\W\d_])")
"""In the name of an image sequence, as in shot.%04d.png. "50%discount.png" has none."""
FACE_SUFFIX = ".face"

_log = logging.getLogger(__name__)


def is_video(path: PathLike) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES or is_sequence(path)


def is_sequence(path: PathLike) -> bool:
    """Whether `path` names numbered pictures, and not one file that is really called so."""
    path = Path(path)
    # Film's usual formats count, so that they are refused as pictures and not as missing files.
    is_picture = path.suffix.lower() in {*PICTURE_SUFFIXES, ".exr", ".dpx"}
    return is_picture and bool(FRAME_NUMBER.search(path.stem)) and not os.path.lexists(path)


def is_face_file(source: object) -> bool:
    """Whether `source` is the path of a stored face."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == FACE_SUFFIX


def output_suffix_for(path: PathLike) -> str:
    """That of an edited copy: the file's own, unless its format is only read."""
    suffix = Path(path).suffix
    if suffix.lower() in PICTURE_FORMATS | VIDEO_FORMATS:
        return suffix
    if suffix.lower() == ".mxf":  # It holds an editing codec, which an MP4 cannot.
        return ".mov"
    return ".mp4" if is_video(path) else ".png"


def list_media(
    folder: PathLike,
    *,
    suffixes: frozenset[str] = PICTURE_SUFFIXES | VIDEO_SUFFIXES,
    recursive: bool = True,
) -> list[Path]:
    """The folder's pictures and videos, sorted. Hidden files and folders are left out."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder; check the path")
    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=_tell_of_closed_folder):
        folders[:] = [name for name in folders if recursive and not name.startswith(".")]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += (path for path in paths if path.suffix.lower() in suffixes)
    return sorted(path for path in found if not _is_special(path))


def _is_special(path: Path) -> bool:
    """Reading a pipe would wait for ever. A broken link is kept, so that its job reports it."""
    if is_special := os.path.exists(path) and not path.is_file():  # noqa: PTH110
        _log.warning("%s: is a pipe or a device, and is left out", path)
    return is_special


def _tell_of_closed_folder(error: OSError) -> None:
    _log.warning("%s: cannot be read (%s), and is left out", error.filename, error.strerror)


def read_text(path: PathLike, max_bytes: int, what: str) -> str:
    """A small file of UTF-8, with or without a byte-order mark. `what` is what it should hold."""
    try:
        if Path(path).stat().st_size > max_bytes:
            raise InputError(
                f"{path}: is too large for {what}, and over the limit of {max_bytes >> 10:,} kB;"
                " check the path"
            )
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def refuse_replacing_inputs(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Raise if `path` is one of `inputs`, under any spelling or through any link."""
    for original in inputs:
        with suppress(OSError):
            if _destination(path).samefile(original):
                raise OutputError(f"{path}: is an input, which is never replaced; pick a new name")


def check_replaceable(
    path: PathLike,
    inputs: Iterable[PathLike],
    *,
    force: bool,
    is_ours: Callable[[PathLike], bool],
) -> None:
    """Raise if `path` is an input or, without `force`, holds anything but an earlier output."""
    try:
        file = _destination(path)
        status = file.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise OutputError(
                f"{path}: leads through a loop of links; pick another place"
            ) from None
        return
    if not stat.S_ISREG(status.st_mode):
        raise OutputError(f"{path}: is a folder or a device; name a file")
    refuse_replacing_inputs(path, inputs)
    if status.st_size and not force and not is_ours(file):
        raise OutputError(
            f"{path}: exists and was not written by facegraft; pick a new name or use --force"
        )


def _destination(path: PathLike) -> Path:
    """Where `path` will lead once its folders are made: "new/../a.jpg" is "a.jpg" by then."""
    return Path(os.path.realpath(path))


def write_whole(path: PathLike, data: bytes, *, private: bool = False) -> None:
    """Through `atomic_write`. Other users cannot read a `private` file."""
    with atomic_write(path) as partial:
        if private:
            partial.touch(0o600)
        partial.write_bytes(data)


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path beside `path`, with its suffix, which takes its place on success.

    Missing folders are made. After any failure, Ctrl-C included, `path` is as it was.
    """
    final = Path(path)
    partial = final.with_name(f".partial-{os.urandom(6).hex()}{final.suffix}")
    try:
        if not final.parent.is_dir():
            final.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(final)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError):
            cause = error.strerror or error
            raise OutputError(f"{path}: cannot be written ({cause}); pick another place") from error
        raise
