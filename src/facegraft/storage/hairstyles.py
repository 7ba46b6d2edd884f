"""A library of hairstyles: a folder with one `.hairstyle` file for each."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from facegraft.arrays import Floats
from facegraft.errors import InputError, OutputError
from facegraft.media.files import PathLike, check_replaceable, list_media, write_whole
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, as_method
from facegraft.model.landmarks import Landmarks
from facegraft.model.segmentation import Part, Segmentation
from facegraft.pipeline.analyze import analyze
from facegraft.pipeline.backdrop import Backdrop, cut_layer
from facegraft.storage.archive import Archive, Format, holds, number, pack, unpack

HAIRSTYLE_SUFFIX = ".hairstyle"
HAIRSTYLE = Format("facegraft hairstyle", 1, "add it again with `facegraft hairstyle add --force`")
MAX_VIEWS = 24
MAX_NAME_BYTES = 160
_LAYERS = ("skin", "hair")


@dataclass(frozen=True, eq=False)
class Hairstyle:
    name: str
    views: tuple[Backdrop, ...]
    warnings: tuple[str, ...] = ()
    """What in its photos will show on every customer."""


@dataclass(frozen=True)
class StoredHairstyle:
    """What a library's list shows, read without the pictures."""

    name: str
    views: int
    warnings: tuple[str, ...]
    path: Path


def file_stem(name: str) -> str:
    """The name, less what some file system cannot hold."""
    stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", unicodedata.normalize("NFC", name)).strip(" .")
    is_one_line = not {"Cc", "Cs", "Zl", "Zp"} & set(map(unicodedata.category, name))
    if not stem.strip() or not is_one_line or len(stem.encode()) > MAX_NAME_BYTES:
        raise InputError(f"{name!r} cannot name a hairstyle; use a few words on one line")
    return stem


def place_for(
    name: str, library: PathLike, *, inputs: Iterable[PathLike] = (), force: bool = False
) -> Path:
    """Where a style of that name goes. Raises if one is there already, unless `force`."""
    if Path(library).exists() and not Path(library).is_dir():
        raise OutputError(f"{library}: is a file, and a library is a folder; pick another name")
    if not (path := _find(name, library)):
        is_taken = _with_stem(file_stem(name), library)
        path = Path(library, (_own_stem(name) if is_taken else file_stem(name)) + HAIRSTYLE_SUFFIX)
    if path.exists() and not force:
        raise OutputError(f"{path}: is in the library already; pick another name or use --force")
    check_replaceable(path, inputs, force=force, is_ours=partial(holds, HAIRSTYLE))
    return path


def save_hairstyle(style: Hairstyle, library: PathLike, *, force: bool = False) -> Path:
    path = place_for(style.name, library, force=force)
    entries: dict[str, Floats | Picture] = {}
    views = []
    for index, view in enumerate(style.views, 1):
        entries |= {f"{index}/{name}": entry for name, entry in _view_entries(view).items()}
        views.append({f"{name}_corner_px": getattr(view, name).box[:2] for name in _LAYERS})
    manifest = {"name": style.name, "warnings": style.warnings, "views": views}
    write_whole(path, pack(HAIRSTYLE, manifest, entries))
    return path


def load_hairstyle(path: PathLike, *, method: Method | str = AUTO) -> Hairstyle:
    """Pose and light are fitted anew, in about 2 ms, so a style serves any model and method."""
    with unpack(HAIRSTYLE, path) as archive:
        stored = _summary(archive, Path(path))
        views = [_read_view(archive, stored, n + 1, as_method(method)) for n in range(stored.views)]
    return Hairstyle(stored.name, tuple(views), stored.warnings)


def describe_hairstyle(path: PathLike) -> StoredHairstyle:
    with unpack(HAIRSTYLE, path) as archive:
        return _summary(archive, Path(path))


def hairstyle_paths(library: PathLike) -> list[Path]:
    paths = list_media(library, suffixes=frozenset({HAIRSTYLE_SUFFIX}), recursive=False)
    return sorted(paths, key=lambda path: path.stem.casefold())


def list_hairstyles(library: PathLike) -> list[StoredHairstyle]:
    return [describe_hairstyle(path) for path in hairstyle_paths(library)]


def find_hairstyle(name: str, library: PathLike) -> Path:
    """The file of the style of that name, in any letter case."""
    if path := _find(name, library):
        return path
    raise InputError(f"{library}: has no hairstyle {name!r}; `facegraft hairstyle list` names them")


def remove_hairstyle(name: str, library: PathLike) -> None:
    find_hairstyle(name, library).unlink()


def _find(name: str, library: PathLike) -> Path | None:
    if path := _with_stem(_own_stem(name), library):
        return path
    if path := _with_stem(file_stem(name), library):
        with suppress(InputError):  # A damaged file goes by its stem.
            stored = describe_hairstyle(path).name
            if _folded(name) not in (_folded(stored), _folded(path.stem)):
                return None
    return path


def _own_stem(name: str) -> str:
    """For a name whose `file_stem` is taken by another, as "Bob <5" is by "Bob >5"."""
    return f"{file_stem(name)} {crc32(_folded(name).encode()):08x}"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip(" .").casefold()


def _with_stem(stem: str, library: PathLike) -> Path | None:
    paths = hairstyle_paths(library) if Path(library).is_dir() else []
    return next((path for path in paths if _folded(path.stem) == _folded(stem)), None)


def _summary(archive: Archive, path: Path) -> StoredHairstyle:
    """The file's name wins where it was renamed, so that two styles never share a name."""
    manifest = archive.manifest
    name = manifest["name"]
    name = name if path.stem in (file_stem(name), _own_stem(name)) else path.stem
    count = int(number(len(manifest["views"]), 1, MAX_VIEWS))
    return StoredHairstyle(name, count, tuple(map(str, manifest["warnings"])), path)


def _view_entries(view: Backdrop) -> dict[str, Floats | Picture]:
    analysis, segmentation = view.analysis, view.analysis.segmentation
    if segmentation is None:
        raise InputError(f"{analysis.picture.name}: no hair can be told from its face; use a photo")
    return {
        "photo": analysis.picture.without_private_metadata(),
        "landmarks_px": analysis.landmarks.points_px.astype(np.float32),
        "parts": segmentation.probabilities.astype(np.float16),
        "parts_from_photo": segmentation.crop_from_picture.astype(np.float64),
        **{name: load_picture(getattr(view, name).alpha) for name in _LAYERS},
    }


def _read_view(archive: Archive, style: StoredHairstyle, index: int, method: Method) -> Backdrop:
    picture = replace(archive.picture(f"{index}/photo"), name=style.name).made_from(style.path)
    landmarks = Landmarks(archive.array(f"{index}/landmarks_px", 478, 3))
    number(landmarks.width_px, 4, 4 * max(picture.pixels.shape))
    segmentation = Segmentation(
        archive.array(f"{index}/parts", None, None, len(Part)).clip(0, 1),
        archive.array(f"{index}/parts_from_photo", 2, 3, dtype=np.float64),
    )
    number(float(np.linalg.det(segmentation.crop_from_picture[:, :2])), 1e-8, 1e4)
    analysis = analyze(picture, face=landmarks, method=method, segmentation=segmentation)
    corners = archive.manifest["views"][index - 1]
    skin, hair = (
        cut_layer(picture, corners[f"{name}_corner_px"], archive.grey(f"{index}/{name}"))
        for name in _LAYERS
    )
    return Backdrop(analysis, skin, hair)
