"""Anything that stands for a picture, as a `Picture`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from facegraft.errors import InputError
from facegraft.media.picture import Picture, PictureLike


def load_picture(picture: PictureLike) -> Picture:
    if isinstance(picture, Picture):
        return picture
    if isinstance(picture, np.ndarray):
        return Picture(np.ascontiguousarray(picture))
    if isinstance(picture, Image.Image):
        return Picture(np.array(picture.convert("RGB")))
    try:
        image = ImageOps.exif_transpose(Image.open(picture))
        return Picture(
            np.array(image.convert("RGB")), name=str(picture), inputs=(Path(picture).absolute(),)
        )
    except OSError as error:
        raise InputError(f"{picture}: {error}") from error
