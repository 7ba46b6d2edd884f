"""The container of stored faces and hairstyles: a ZIP of a manifest, arrays and labelled PNGs."""

import io
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from facegraft.arrays import Floats, Pixels
from facegraft.errors import InputError, OutputError
from facegraft.media.files import PathLike
from facegraft.media.picture import Picture
from facegraft.media.reading import decode_picture
from facegraft.media.writing import encode_picture

MANIFEST = "manifest.json"
MAX_BYTES = 256 * 2**20
"""The limit applies both to a file and to what it unpacks to."""
MAX_MANIFEST_BYTES = 2**20
LARGEST_VALUE = 1e6

DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError),
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError),
    *(SyntaxError, TokenError),
)
"""What reading a damaged ZIP of JSON and arrays can raise."""


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    remedy: str
    """What to do about a damaged file."""


@dataclass(frozen=True)
class Archive:
    """An open file. Whatever is missing or out of range raises, which `unpack` reports."""

    manifest: dict[str, Any]
    entries: ZipFile

    def array(self, name: str, *shape: int | None, dtype: type = np.float32) -> Floats:
        """The array of that name and shape. None in the shape allows any length but 0."""
        array = np.load(io.BytesIO(self.entries.read(f"{name}.npy")), allow_pickle=False)
        sides = zip(array.shape, shape, strict=True)
        if not array.size or any(wanted not in (None, side) for side, wanted in sides):
            raise ValueError(f"{name} has the shape {array.shape}")
        if not float(np.abs(array).max()) < LARGEST_VALUE:
            raise ValueError(f"{name} is out of range")
        return np.ascontiguousarray(array, dtype)

    def picture(self, name: str) -> Picture:
        try:
            return decode_picture(self.entries.read(f"{name}.png"), name)
        except InputError:
            raise ValueError(f"{name}.png cannot be decoded") from None

    def grey(self, name: str) -> Pixels:
        return np.ascontiguousarray(self.picture(name).pixels[..., 0], np.uint8)


def number(value: Any, low: float, high: float) -> float:
    if not low <= value <= high:
        raise ValueError(f"{value} is not between {low} and {high}")
    return float(value)


def pack(
    kind: Format, manifest: Mapping[str, object], entries: Mapping[str, Floats | Picture]
) -> bytes:
    """The bytes of the file. The same content always gives the same bytes."""
    header = {"format": kind.name, "version": kind.version, **manifest}
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        archive.writestr(ZipInfo(MANIFEST), json.dumps(header, indent=1))
        for name, entry in entries.items():
            if isinstance(entry, Picture):
                archive.writestr(ZipInfo(f"{name}.png"), encode_picture(entry, ".png"))
            else:
                with archive.open(ZipInfo(f"{name}.npy"), "w") as file:
                    np.save(file, entry, allow_pickle=False)
    if data.tell() > MAX_BYTES:
        raise OutputError(
            f"the {kind.name} would be larger than {MAX_BYTES // 2**20} MB; use smaller photos"
        )
    return data.getvalue()


@contextmanager
def unpack(kind: Format, file: PathLike | bytes, name: str = "") -> Iterator[Archive]:
    """Open a file, or its bytes. Damage met while it is open becomes an `InputError`."""
    source: Path | IO[bytes] = io.BytesIO(file) if isinstance(file, bytes) else Path(file)
    name = name or str(source)
    try:
        _check_size(len(file) if isinstance(file, bytes) else Path(file).stat().st_size, name)
        with ZipFile(source) as entries:
            _check_size(sum(entry.file_size for entry in entries.infolist()), name)
            manifest = _manifest(entries)
            if manifest["format"] != kind.name:
                raise ValueError("it is of another format")
            if number(manifest["version"], 1, np.inf) > kind.version:
                raise InputError(
                    f"{name}: is in version {manifest['version']} of its format, and this"
                    f" facegraft reads up to {kind.version}; upgrade facegraft"
                )
            yield Archive(manifest, entries)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"{name}: cannot be read ({cause}); check the path") from error
    except DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{name}: is damaged, or is no {kind.name} ({cause}); {kind.remedy}"
        ) from error


def holds(kind: Format, path: PathLike) -> bool:
    """Whether the file says that it is of this format, in any version."""
    try:
        with ZipFile(path) as entries:
            return bool(_manifest(entries)["format"] == kind.name)
    except (OSError, *DAMAGE):
        return False


def _manifest(entries: ZipFile) -> dict[str, Any]:
    with entries.open(MANIFEST) as file:
        return dict(json.loads(file.read(MAX_MANIFEST_BYTES)))


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name}: holds more than {MAX_BYTES // 2**20} MB, which no such file does;"
            " check that it is the right one"
        )
