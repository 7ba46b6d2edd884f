"""The mask of one face, as an array or a file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from facegraft.arrays import Pixels
from facegraft.compositing.matte import crop_box, soft_matte
from facegraft.errors import NoFaceError, OutputError
from facegraft.media.colour import to_uint8
from facegraft.media.files import PathLike
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.media.writing import check_output
from facegraft.model.landmarks import Landmarks
from facegraft.model.segmentation import Part, Segmentation
from facegraft.perception.portrait_guess import guess_portrait_face
from facegraft.perception.segmenter import segment
from facegraft.pipeline.analyze import locate

View = Literal["mask", "soft", "classes", "overlay"]

OVERLAY_COLOURS = {
    Part.FACE: (0, 220, 90),
    Part.HAIR: (255, 140, 0),
    Part.SKIN: (40, 90, 255),
    Part.SPECTACLES: (255, 0, 200),
    Part.LENS: (0, 230, 255),
}
OVERLAY_OPACITY = 0.45
FACE_LEVEL = 0.42
"""Below one half, since the network gives skin beside hair too low a probability."""


def segment_face(
    photo: PictureLike,
    *,
    view: View = "mask",
    face: int | Landmarks | None = None,
    model: PathLike | None = None,
) -> Pixels:
    """A uint8 array of the photo's size, for its main face or the one that `face` names.

    "mask" is 255 on the visible face and 0 elsewhere, "soft" has the levels between as well,
    "classes" holds the numbers of `Part`, and "overlay" is the RGB photo with the parts tinted.
    """
    pixels = (picture := load_picture(photo)).pixels
    landmarks = face if isinstance(face, Landmarks) else locate_or_guess(picture, face)
    segmentation = segment(pixels, landmarks, model=model, thorough=True)
    left, top, right, bottom = box = crop_box(segmentation, pixels.shape)
    result, head = np.zeros(pixels.shape[:2], np.uint8), np.s_[top:bottom, left:right]
    matte = soft_matte(pixels, segmentation, [Part.FACE], box, level=FACE_LEVEL)
    if view in ("mask", "soft"):
        result[head] = np.rint(255 * (matte if view == "soft" else matte > 0.5))
        return result
    result[head] = np.where(matte > 0.5, Part.FACE, _other_parts(pixels, segmentation))
    return result if view == "classes" else _overlay(pixels, result)


def locate_or_guess(picture: Picture, number: int | None = None) -> Landmarks:
    try:
        return locate(picture, number)
    except NoFaceError:
        if number is None and (guess := guess_portrait_face(picture.pixels)):
            return guess
        raise


@dataclass(frozen=True)
class SegmentJob:
    """`segment_face` from file to file, as a batch calls it."""

    view: View = "mask"
    face: int | None = None
    model: Path | None = None
    force: bool = field(default=False, compare=False)

    def __call__(self, photo: Path, output: Path) -> None:
        if self.view != "overlay" and output.suffix.lower() != ".png":
            raise OutputError(f"{output}: a mask needs exact values; end the name in .png")
        check_output(output, [photo], self.force)
        picture = load_picture(photo)
        result = segment_face(picture, view=self.view, face=self.face, model=self.model)
        if self.view == "overlay":
            drawn = Picture(result, metadata=picture.metadata).without_private_metadata()
        else:
            drawn = load_picture(result)
        drawn.made_from(photo).save(output, force=self.force)


def _other_parts(pixels: Pixels, segmentation: Segmentation) -> Pixels:
    """The likeliest part but the face, over the crop's box."""
    box = crop_box(segmentation, pixels.shape)
    best = soft_matte(pixels, segmentation, [Part.OTHER], box)
    parts = np.full(best.shape, Part.OTHER, np.uint8)
    for part in Part.HAIR, Part.SKIN, Part.SPECTACLES, Part.LENS:
        matte = soft_matte(pixels, segmentation, [part], box)
        parts[matte > best] = part
        np.maximum(best, matte, out=best)
    return parts


def _overlay(pixels: Pixels, parts: Pixels) -> Pixels:
    tinted = to_uint8(pixels).copy()
    for part, colour in OVERLAY_COLOURS.items():
        chosen = parts == part
        tinted[chosen] = (1 - OVERLAY_OPACITY) * tinted[chosen] + OVERLAY_OPACITY * np.array(colour)
    return tinted
