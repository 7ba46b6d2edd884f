"""Digests that tell whether an output was made from these very files and settings."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import partial
from importlib.metadata import version
from inspect import isfunction
from pathlib import Path

from facegraft.media.files import PathLike

MODEL_VARIABLES = ("FACEGRAFT_SEGMENTER",)
"""Each names a model file that takes the place of a bundled one, in any job."""


def digest_file(path: PathLike) -> str:
    """By content, since copying may change a file's date or keep it. Empty if it is unreadable."""
    with suppress(OSError):
        # Reading a pipe or a device might never end.
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def combine(*digests: str) -> str:
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:32]


def digest_job(job: object) -> tuple[str, list[Path]]:
    """The digest of a job's settings, and the files that they name.

    A job is a function, a `partial` or a dataclass. Each `Path` in it counts by its content, and
    fields with `compare=False` do not count. The models that the environment chooses count too.
    """
    models = {name: Path(os.environ[name]) for name in MODEL_VARIABLES if os.environ.get(name)}
    return digest_settings([job, models] if models else job)


def digest_settings(settings: object) -> tuple[str, list[Path]]:
    """As `digest_job`, of these settings alone."""
    files: list[Path] = []

    def plain(value: object) -> object:
        if isinstance(value, Path):
            inside = sorted(value.iterdir()) if value.is_dir() else [value]
            files.extend(inside)
            return [digest_file(file) for file in inside]
        if is_dataclass(value):
            counted = {f.name: getattr(value, f.name) for f in fields(value) if f.compare}
            return [type(value).__qualname__, counted]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isfunction(value):
            return [value.__module__, value.__qualname__]
        if isinstance(value, Enum):
            return value.name
        if isinstance(value, set | frozenset):
            return sorted(value)
        # Bytes and arrays. Anything else raises, which is safer than leaving it out.
        return hashlib.sha256(memoryview(value).tobytes()).hexdigest()  # type: ignore[arg-type]

    return combine(version("facegraft"), json.dumps(settings, default=plain, sort_keys=True)), files
