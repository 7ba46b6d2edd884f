"""Pictures to labelled files."""

import io
from collections.abc import Iterable
from pathlib import Path

from facegraft.media.files import PICTURE_FORMATS, PathLike, atomic_write, refuse_replacing_inputs
from facegraft.media.picture import Picture


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), force: bool = False) -> None:
    refuse_replacing_inputs(path, inputs)


def encode_picture(picture: Picture, suffix: str) -> bytes:
    buffer = io.BytesIO()
    picture.to_pillow().save(buffer, PICTURE_FORMATS[suffix.lower()], quality=95)
    return buffer.getvalue()


def save_picture(picture: Picture, path: PathLike, *, force: bool = False) -> None:
    check_output(path, picture.inputs, force)
    with atomic_write(path) as partial:
        partial.write_bytes(encode_picture(picture, Path(path).suffix))
