"""A reconstruction from files to a `.face` file or a mesh."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from facegraft.errors import InputError, OutputError
from facegraft.jobs.reconstruct.photo import check_photo_count, reconstruct
from facegraft.jobs.swap.photo import open_donor
from facegraft.media.files import PICTURE_SUFFIXES, PathLike, is_face_file, list_media
from facegraft.method import AUTO, Method, as_relighting
from facegraft.model.reconstruction import Face
from facegraft.pipeline.analyze import Analysis
from facegraft.storage.face_file import check_face_output, save_face
from facegraft.storage.mesh_file import MESH_SUFFIXES, check_mesh_output, save_mesh


def reconstruct_file(
    photos: Sequence[PathLike],
    output: PathLike,
    *,
    face: int | None = None,
    points: PathLike | None = None,
    method: Method | str = AUTO,
    force: bool = False,
) -> Face:
    """`photos` are files and folders, or one `.face`. `face` and `points` are about the first."""
    method, output = as_relighting(method), Path(output)
    if not is_face_file(output) and output.suffix.lower() not in MESH_SUFFIXES:
        raise OutputError(f"{output}: the name gives no format; end it in .face, .glb or .obj")
    paths = list(dict.fromkeys(path for given in photos for path in _photos_at(Path(given))))
    check_photo_count(len(paths))
    if len(paths) > 1 and (stored := next(filter(is_face_file, paths), None)):
        raise InputError(f"{stored}: is finished, and takes no more photos; give its photos again")
    check, save = (
        (check_face_output, save_face) if is_face_file(output) else (check_mesh_output, save_mesh)
    )
    check(output, [*paths, *filter(None, [points, method.model])], force)
    first = open_donor(paths[0], method, face=face, points=points)
    if not isinstance(first, Face):
        first = reconstruct([cast(Analysis, first), *paths[1:]], method=method)
    save(first, output, force=force)
    return first


def _photos_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := list_media(path, suffixes=PICTURE_SUFFIXES):
        return found
    raise InputError(f"{path}: holds no photos; check the path")
