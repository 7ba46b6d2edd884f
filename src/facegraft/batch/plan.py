"""Which files a batch reads and writes, settled before any work starts."""

import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from facegraft.errors import InputError, OutputError
from facegraft.media.files import (
    PICTURE_SUFFIXES,
    VIDEO_SUFFIXES,
    PathLike,
    list_media,
    output_suffix_for,
)


@dataclass(frozen=True, slots=True)
class Task:
    """One output and the files that it is made from. As text, a path takes far less memory."""

    inputs: tuple[str, ...]
    output: str
    origin: str = ""
    """Where the user asked for it, such as a line of a table."""
    fault: str = ""
    """Why it must fail without being tried."""
    keywords: Mapping[str, object] | None = None
    """Settings of its own, which the job is called with."""

    @classmethod
    def of(cls, *inputs: PathLike, output: PathLike, origin: str = "") -> Task:
        return cls(tuple(sys.intern(os.fspath(p)) for p in inputs), os.fspath(output), origin)

    def __str__(self) -> str:
        return self.origin or " + ".join(self.inputs)


def mirror(
    inputs: PathLike | Sequence[PathLike],
    folder: PathLike,
    *,
    suffixes: frozenset[str] = PICTURE_SUFFIXES | VIDEO_SUFFIXES,
    output_suffix: str | None = None,
) -> list[Task]:
    """A task for each file of `inputs`, with its name and its place in `folder`.

    One input folder's layout is repeated in `folder`; among several inputs, a folder keeps its own
    name too. What is already in `folder` is never taken for input.
    """
    check_folder(folder)
    inputs = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    files: list[tuple[Path, Path]] = []
    for given in map(Path, inputs):
        if given.is_dir():
            above = Path(given.resolve().name if len(inputs) > 1 else "")
            names = names_in(given, apart_from=folder, suffixes=suffixes)
            found = ((given / name, above / name) for name in names)
        else:
            found = ((file, Path(file.name)) for file in [given])
        files += found
    names = [name.with_suffix(output_suffix or output_suffix_for(name)) for _, name in files]
    counts = Counter(str(name).lower() for name in names)
    tasks = []
    for (file, own), name in zip(files, names, strict=True):
        if counts[str(name).lower()] > 1 and own.suffix != output_suffix_for(own):
            name = own.with_name(own.name + name.suffix)  # Beside a.png, a.bmp becomes a.bmp.png.
        tasks.append(Task.of(file, output=folder / name))
    return tasks


def names_in(folder: Path, *, apart_from: PathLike, suffixes: frozenset[str]) -> list[Path]:
    """The files under `folder`, relative to it, less those in the output folder `apart_from`."""
    root, outputs = folder.resolve(), Path(apart_from).resolve()
    if root == outputs:
        raise OutputError(f"{apart_from}: is the input folder; write to another folder")
    names = [path.relative_to(folder) for path in list_media(folder, suffixes=suffixes)]
    if outputs.is_relative_to(root):
        inside = outputs.relative_to(root)
        names = [name for name in names if not name.is_relative_to(inside)]
    if not names:
        raise InputError(f"{folder}: holds no file of a kind that this job reads; check the path")
    return names


def check_folder(folder: PathLike) -> None:
    """Raise unless many outputs can go into `folder`, which need not exist yet."""
    path = Path(folder).absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if not nearest.exists():
        raise OutputError(f"{folder}: leads through a link that goes nowhere; pick another place")
    looks_like_a_file = nearest != path and path.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES
    if looks_like_a_file or not nearest.is_dir():
        raise OutputError(f"{folder}: names a file, and a batch writes many; name a folder")


def checked(tasks: Iterable[Task], other_inputs: Iterable[PathLike] = ()) -> list[Task]:
    """The tasks without repeats. Raises if two write one file, or one writes what another reads.

    A task that would replace an input of its own endangers no other, and is left to fail alone.
    """
    identify = _FileIdentifier()
    writers: dict[str, Task] = {}
    kept: list[Task] = []
    for task in tasks:
        if not task.fault:
            output = identify(task.output)
            inputs = list(map(identify, task.inputs))
            if output in inputs:
                fault = f"{task.output}: is an input, which is never replaced; pick a new name"
                task = replace(task, fault=fault)
            elif (earlier := writers.get(output)) is None:
                writers[output] = task
            elif list(map(identify, earlier.inputs)) == inputs:
                continue
            else:
                raise OutputError(
                    f"{task.output}: would be written twice, for {earlier} and for {task}; "
                    "give each its own output"
                )
        kept.append(task)
    for path in chain(other_inputs, {path for task in kept for path in task.inputs}):
        if writer := writers.get(identify(os.fspath(path))):
            raise OutputError(
                f"{path}: is an input of the batch and the output for {writer}; "
                "give that output another name"
            )
    return kept


class _FileIdentifier:
    """Gives one text for all the spellings of a file, whether or not it exists."""

    def __init__(self) -> None:
        self._real_folder = lru_cache(maxsize=1024)(os.path.realpath)

    def __call__(self, path: str) -> str:
        folder, name = os.path.split(path)
        if os.path.islink(path):  # noqa: PTH114
            real = os.path.realpath(path)
        else:
            real = f"{self._real_folder(folder or '.')}{os.sep}{name}"
        # The usual file systems of Windows and macOS ignore letter case.
        return real if sys.platform == "linux" else unicodedata.normalize("NFC", real).casefold()
