"""Pictures to files. Every one is labelled as altered."""

import io
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from facegraft.errors import InputError, OutputError
from facegraft.media.bitmap import Bitmap
from facegraft.media.colour import to_depth
from facegraft.media.colour_models import Hdr
from facegraft.media.exif import Exif
from facegraft.media.files import PICTURE_FORMATS, PathLike, check_replaceable, write_whole
from facegraft.media.formats import format_named
from facegraft.media.formats.stored import Page, Samples, UnsupportedError
from facegraft.media.opening import open_header
from facegraft.media.xmp import Provenance, has_our_label, labelled_packet

if TYPE_CHECKING:
    from facegraft.media.credentials import Signer

_ANIMATED, _PAGED = {"gif", "png", "webp", "avif"}, {"tiff", "heic"}
_DEEP = {"png", "tiff", "heic", "avif", "psd"}
_SUFFIXES = ".jpg, .png, .webp, .tif, .heic, .avif, .gif or .psd"

_log = logging.getLogger(__name__)


def save_picture(
    picture: Bitmap,
    place: PathLike | BinaryIO,
    *,
    format: str | None = None,
    force: bool = False,
    signer: "Signer | None" = None,
) -> None:
    """See `Picture.save`."""
    if isinstance(place, str | os.PathLike):
        name = os.fspath(place)
        kind = _format_of(name, format)
        check_replaceable(place, picture.inputs, force=force, is_ours=is_labelled)
        write_whole(place, _encode(picture, kind, name, signer))
    else:
        name = str(getattr(place, "name", "the file"))
        if isinstance(place, io.TextIOBase) or not hasattr(place, "write"):
            raise OutputError(f"{name}: takes no bytes; give a path, or a file opened with 'wb'")
        if not format and not Path(name).suffix:
            raise OutputError(f'{name}: has no suffix to tell a format by; add format="png"')
        kind = _format_of(name, format)
        data = _encode(picture, kind, name, signer)
        try:
            place.write(data)
        except (OSError, ValueError) as error:
            raise OutputError(f"{name}: cannot be written ({error}); check the file") from error
    if losses := "; ".join(_losses(picture, kind)):
        _log.warning("%s: %s", name, losses)


def encode_picture(picture: Bitmap, suffix: str, *, signer: "Signer | None" = None) -> bytes:
    """The bytes of the file that `save` would write under a name with `suffix`, as in ".png"."""
    name = f"picture{suffix}"
    return _encode(picture, _format_of(name), name, signer)


def check_output(path: PathLike, inputs: Iterable[PathLike] = (), force: bool = False) -> None:
    """Raise the error that saving to `path` would, before a job does its work."""
    if _format_of(path) == "psd":
        from facegraft.media.formats.psd import library

        library()
    check_replaceable(path, inputs, force=force, is_ours=is_labelled)


def is_labelled(path: PathLike) -> bool:
    """Whether `path` is a picture that facegraft wrote. Only its header is read."""
    try:
        with open_header(path) as header:
            return has_our_label(header.xmp)
    except InputError:
        return False


def _format_of(path: PathLike, given: str | None = None) -> str:
    suffix = f".{str(given).lstrip('.')}" if given else Path(path).suffix
    if kind := PICTURE_FORMATS.get(suffix.lower()):
        return kind
    if given:
        raise OutputError(f"{path}: {given!r} is not a format that is written; use {_SUFFIXES}")
    raise OutputError(f"{path}: the name gives no picture format; end it in {_SUFFIXES}")


def _encode(picture: Bitmap, kind: str, name: str, signer: "Signer | None") -> bytes:
    frames = _frames_held(picture, kind)
    is_synthetic = any(frame.provenance is Provenance.COMPOSITE_SYNTHETIC for frame in frames)
    provenance = Provenance.COMPOSITE_SYNTHETIC if is_synthetic else Provenance.COMPOSITE
    if signer and kind == "psd":
        raise OutputError(f"{name}: a PSD cannot be signed; write a TIFF, or leave out the signing")
    try:
        pages = [_page_of(frame, kind, provenance) for frame in frames]
        if kind == "psd":
            from facegraft.media.formats import psd

            return psd.encode_layers(pages[0], picture.layers)
        data = format_named(kind).encode(_of_one_kind(pages) if kind in _ANIMATED else pages)
    except UnsupportedError as error:
        raise OutputError(f"{name}: {error}") from None
    except (OSError, RuntimeError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise OutputError(f"{name}: cannot be encoded ({cause}); write a PNG") from error
    if signer is None:
        return data
    signed = io.BytesIO()
    signer.sign(io.BytesIO(data), signed, f".{kind}", provenance)
    return signed.getvalue()


def _frames_held(picture: Bitmap, kind: str) -> list[Bitmap]:
    holds_all = kind in _PAGED or (picture.metadata.is_animation and kind in _ANIMATED)
    return [picture, *picture.following] if holds_all else [picture]


def _page_of(frame: Bitmap, kind: str, provenance: Provenance) -> Page:
    colour, metadata, model = frame.pixels, frame.metadata, frame.colour_model
    if model and model.fits(kind, colour):
        colour = model.restore(colour)
        encoding = model.encoding if isinstance(model, Hdr) else metadata.encoding
        metadata = replace(metadata, icc_profile=model.icc_profile, encoding=encoding)
    alpha = None if frame.alpha is None else to_depth(frame.alpha, colour.dtype)
    return Page(Samples(colour, alpha), metadata, labelled_packet(provenance, metadata.xmp))


def _of_one_kind(pages: Sequence[Page]) -> list[Page]:
    """An animation's frames share their size, and have alpha all or none."""
    if len({page.samples.colour.shape[:2] for page in pages}) > 1:
        raise UnsupportedError("its frames differ in size; write a TIFF")
    has_alpha = any(page.samples.alpha is not None for page in pages)
    channels = max(page.samples.channels for page in pages)

    def completed(samples: Samples) -> Samples:
        colour, alpha = samples.colour, samples.alpha
        if has_alpha and alpha is None:
            alpha = np.full(colour.shape[:2], np.iinfo(colour.dtype).max, colour.dtype)
        return Samples(colour if samples.channels == channels else colour.repeat(3, 2), alpha)

    return [page._replace(samples=completed(page.samples)) for page in pages]


def _losses(picture: Bitmap, kind: str) -> Iterator[str]:
    """What the picture's own file had, and one of this format will lack."""
    metadata, model, title = picture.metadata, picture.colour_model, kind.upper()
    is_animation, held = metadata.is_animation, len(_frames_held(picture, kind))
    count, parts = len(picture.following) + 1, "frames" if is_animation else "pages"
    if held < count:
        other = ".webp or .gif" if is_animation else ".tif"
        yield f"{title} holds only the first of the {count} {parts}, and {other} holds all"
    elif count == 1 < metadata.frame_count:
        yield f"made of the first of {metadata.frame_count} {parts}, as no other was edited"
    elif held > 1 and is_animation and kind in _PAGED:
        yield f"{title} holds the frames as pages, without their timing"
    if isinstance(model, Hdr) and not model.fits(kind, picture.pixels):
        yield "it is tone-mapped to SDR, as only PNG, HEIC and AVIF of the same size keep HDR"
    elif picture.pixels.dtype == np.uint16 and (kind not in _DEEP or (kind == "avif" and held > 1)):
        yield f"it is cut to 8 bits, as this {title} is written with no more"
    if kind == "jpeg" and picture.alpha is not None and not picture.alpha.all():
        yield "JPEG has no transparency, so that part is white"
    if kind == "gif" and metadata.output_exif() != Exif():
        yield "GIF has no place for its EXIF tags"
