"""A reconstruction from files to a `.face` file or a mesh."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from facegraft.errors import InputError, OutputError
from facegraft.jobs.reconstruct.photo import check_photo_count, reconstruct
from facegraft.jobs.reconstruct.views import analyze_views
from facegraft.jobs.sources import as_donor
from facegraft.media.files import PICTURE_SUFFIXES, PathLike, is_face_file, list_media
from facegraft.method import AUTO, Method, as_relighting
from facegraft.model.reconstruction import Face
from facegraft.pipeline.analyze import analyze
from facegraft.storage.face_file import check_face_output, save_face
from facegraft.storage.mesh_file import MESH_SUFFIXES, check_mesh_output, save_mesh


def reconstruct_file(
    photos: Sequence[PathLike],
    output: PathLike,
    *,
    face: int | None = None,
    points: PathLike | Mapping[int, PathLike] | None = None,
    method: Method | str = AUTO,
    force: bool = False,
) -> Face:
    """`photos` are files and folders, or one `.face`. `face` is about the first photo.

    `points` is a file of named points for the first photo, or such files by the photos' numbers.
    """
    clicked = points if isinstance(points, Mapping) else {1: points} if points else {}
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
    check(output, [*paths, *clicked.values(), *filter(None, [method.model])], force)
    if clicked and (is_face_file(paths[0]) or (face is not None and 1 in clicked)):
        raise InputError("points place a face in a photo; give no number or .face file with them")
    if is_face_file(paths[0]):
        result = cast(Face, as_donor(paths[0], method, face=face))
    else:
        first = paths[0] if face is None else analyze(paths[0], face=face, method=method)
        result = reconstruct(analyze_views([first, *paths[1:]], method, clicked), method=method)
    save(result, output, force=force)
    return result


def _photos_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if found := list_media(path, suffixes=PICTURE_SUFFIXES):
        return found
    raise InputError(f"{path}: holds no photos; check the path")
