"""What lies in the input and output folders that a run does not account for, or must remove."""

import os
from collections.abc import Iterable
from pathlib import Path

from facegraft.errors import OutputError
from facegraft.jobs.anonymize.files import is_copy
from facegraft.jobs.anonymize.listing import absolute, is_within
from facegraft.media.files import is_video, refuse_replacing_inputs


def other_files(
    folder: Path, known: Iterable[Path], *, apart_from: Path | None = None
) -> list[Path]:
    """The files under `folder` besides the `known`, without hidden ones. Links to folders count."""
    accounted = set(known)
    found: list[Path] = []
    skipped = apart_from and apart_from.resolve()
    for parent, folders, names in os.walk(folder):
        paths = {name: Path(parent, name) for name in folders if not name.startswith(".")}
        folders[:] = [name for name, path in paths.items() if path.resolve() != skipped]
        names += (name for name in folders if paths[name].is_symlink())
        found += (Path(parent, name) for name in names if not name.startswith("."))
    return sorted(path for path in found if absolute(path) not in accounted)


def refuse_inside(path: Path, output: Path, what: str) -> None:
    if is_within(path, output):
        raise OutputError(
            f"{path}: {what} identifies people, and must not be in {output}; put it elsewhere"
        )


def withdraw(output: Path, original: Path, root: Path, inputs: Iterable[Path]) -> None:
    """Remove an earlier output or a copy of the original, and the folders that this empties.

    Any other file is the user's, and stays.
    """
    if not output.is_file() or not (is_copy(output, original) or is_labelled(output)):
        return
    try:
        refuse_replacing_inputs(output, [original, *inputs])
    except OutputError:
        return
    output.unlink()
    for folder in absolute(output).parents:
        if root.resolve() not in folder.parents or any(folder.iterdir()):
            break
        folder.rmdir()


def is_labelled(path: Path) -> bool:
    if is_video(path):
        from facegraft.media.video.writing import is_labelled_video

        return is_labelled_video(path)
    from facegraft.media import writing

    return writing.is_labelled(path)
