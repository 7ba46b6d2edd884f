"""Masks as users save them."""

import numpy as np

from facegraft.arrays import Pixels
from facegraft.media.files import PathLike
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture


def load_mask(mask: PictureLike) -> Pixels:
    if isinstance(mask, np.ndarray) and mask.ndim == 2:
        return (mask * 255 if mask.max() <= 1 else mask).astype(np.uint8)
    return load_picture(mask).pixels.max(axis=2)


def save_mask(mask: Pixels, path: PathLike, *, inputs=(), force: bool = False) -> None:
    Picture(np.dstack([load_mask(mask)] * 3)).made_from(*inputs).save(path, force=force)
