"""The record of a batch: JSON Lines, one line for each item tried. See docs/batch.md."""

import hashlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from facegraft.errors import OutputError
from facegraft.media.files import PathLike

VERSION = 1
_LINE_START = json.dumps({"facegraft_record": VERSION}).removesuffix("}").encode()
_UNDATED_TIME = "undated_time"
_DATED = re.compile(rb'time": (\d+\.\d+)}$')


@dataclass(frozen=True, slots=True)
class Entry:
    """What became of one task. Its paths are absolute."""

    status: Literal["done", "skipped", "failed"]
    inputs: tuple[str, ...]
    output: str
    origin: str = ""
    error: str | None = None
    details: Any = None
    """What the job returned, as JSON. A skipped task's are on the line of the run that did it."""
    fingerprint: str = ""
    time: float = 0.0
    """When the line was added, in seconds since 1970."""


def state_folder() -> Path:
    from platformdirs import user_state_path

    return user_state_path("facegraft", appauthor=False)


def default_record(place: PathLike) -> Path:
    """The record of the batch that `place`, its output folder or its table, stands for.

    It is in the user's own state folder: it names the inputs, so it must not travel with outputs.
    """
    real = Path(os.path.realpath(place))
    digest = hashlib.sha256(os.fsencode(real)).hexdigest()[:12]
    return state_folder() / f"{real.stem[:40]}-{digest}.jsonl"


def read_record(path: PathLike) -> Iterator[Entry]:
    """The entries, oldest first: the last one for an output counts. No file is an empty record."""
    with suppress(FileNotFoundError), Path(path).open("rb") as file:
        if not _LINE_START.startswith(file.read(len(_LINE_START))):
            raise OutputError(f"{path}: exists, and is not a record; pick another name")
        undated_time = _undated_time(path)
        file.seek(0)
        for line in file:
            # A kill or a full disk can leave a line cut short. Its item is simply done again.
            with suppress(ValueError, TypeError, KeyError):
                values = {"time": undated_time} | json.loads(line)
                del values["facegraft_record"]
                values.pop(_UNDATED_TIME, None)
                yield Entry(**values | {"inputs": tuple(values["inputs"])})


@contextmanager
def appending_to(path: PathLike) -> Iterator[Callable[[Entry], None]]:
    """Gives the function that adds an entry, which is on disk once the function returns."""
    with _explained(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        file = Path(path).open("a+b", buffering=0)  # noqa: SIM115
    undated_time = _undated_time(path)
    once = {_UNDATED_TIME: undated_time} if undated_time else {}

    def append(entry: Entry) -> None:
        values = {name: getattr(entry, name) for name in Entry.__slots__} | {"time": time.time()}
        line = json.dumps({"facegraft_record": VERSION, **values, **once})
        once.clear()
        with _explained(path):
            file.write(line.encode() + b"\n")

    with file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            file.write(b"\n")
        yield append


def _undated_time(path: PathLike) -> float:
    """When the record's first lines were complete, if they have no time of their own, or else 0.

    That is the file's date until a line is added, so that line keeps it.
    """
    with Path(path).open("rb") as file:
        number = -1
        for number, line in enumerate(file):
            if dated := _DATED.search(line[-50:]):
                return float(dated[1]) if number else 0
    return Path(path).stat().st_mtime if number >= 0 else 0


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{path}: the record cannot be written ({error.strerror}); move it with --record"
        ) from error
