"""What lies in the input and output folders that a run does not account for, or must remove."""

import os
from collections.abc import Iterable
from pathlib import Path

from facegraft.errors import OutputError
from facegraft.jobs.anonymize.listing import absolute, is_within
from facegraft.media.files import is_video, refuse_replacing_inputs


def other_files(
    folder: Path, known: Iterable[Path], *, apart_from: Path | None = None
) -> list[Path]:
    """The files under `folder` besides the `known`, hidden or not. Links to folders count."""
    accounted = set(known)
    found: list[Path] = []
    skipped = apart_from and os.path.realpath(apart_from)
    # A folder that cannot be read may hold anything, so it counts as well.
    walk = os.walk(folder, onerror=lambda error: found.append(Path(error.filename)))
    for parent, folders, names in walk if folder.is_dir() else ():
        folders[:] = [name for name in folders if os.path.realpath(Path(parent, name)) != skipped]
        names += (name for name in folders if Path(parent, name).is_symlink())
        found += (Path(parent, name) for name in names)
    return sorted(path for path in found if absolute(path) not in accounted)


def left_out(given: Path, originals: Iterable[Path], output: Path) -> list[Path]:
    """The files of the input folder that a run does not read, without the hidden ones."""
    others = other_files(given, originals, apart_from=output)
    return [p for p in others if not any(name[0] == "." for name in p.relative_to(given).parts)]


def refuse_inside(path: Path, output: Path, what: str) -> None:
    if is_within(path, output):
        raise OutputError(
            f"{path}: {what} identifies people, and must not be in {output}; put it elsewhere"
        )


def withdraw(output: Path, original: Path, root: Path, inputs: Iterable[Path]) -> None:
    """Remove `output` unless it is an input, and the folders that this empties."""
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
