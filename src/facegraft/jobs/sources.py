"""What a job takes a face from: a photo, a `.face` file, or what either of them became."""

import io
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import cast

from facegraft.errors import InputError
from facegraft.fitting.geometry import model_for
from facegraft.media.files import PathLike, is_face_file
from facegraft.media.opening import read_open_file
from facegraft.media.picture import PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import Method
from facegraft.model.face import Expression, Identity
from facegraft.model.landmarks import Landmarks
from facegraft.model.reconstruction import Face
from facegraft.pipeline.analyze import Analysis, analyze
from facegraft.storage.points import locate_by_points

Donor = Analysis | Face | Identity
"""A source that has been read."""
type Source = PictureLike | Donor


def as_donor(
    source: Source,
    method: Method,
    *,
    face: int | Landmarks | None = None,
    points: PathLike | None = None,
    mask: PictureLike | None = None,
    covered: Iterable[str] = (),
) -> Donor:
    """The options are for a photo. `points` is a file of named points that place its face."""
    if hasattr(source, "read"):
        source = read_open_file(source)  # A stream can be read only once.
    if not isinstance(source, Donor) and not _is_stored(source):
        picture = load_picture(source)
        if points is not None:
            if face is not None:
                raise InputError(f"{points}: places the face, so give no number with it")
            picture = picture.made_from(points)
            face = locate_by_points(picture, points)
        return analyze(picture, face=face, method=method, mask=mask, covered=covered)
    if isinstance(source, Analysis):
        check_unused(source, face, points, mask, covered or None)
        return source
    if face not in (None, 1) or points is not None or mask is not None or covered:
        name = source if isinstance(source, str | os.PathLike) else "the source"
        raise InputError(f"{name}: holds one finished face; give it no number, points or mask")
    if isinstance(source, io.BytesIO):
        source = source.getvalue()
    if isinstance(source, Identity):
        return source
    return _stored(cast(Face | PathLike | bytes, source), method)


def check_unused(analysis: Analysis, *options: object) -> None:
    """Raise if any of these options of `analyze` is given for a face that is past that stage."""
    if any(option is not None for option in options):
        raise InputError(
            f"{analysis.picture.name}: is analysed already, so its face and masks are settled;"
            " give those options to `analyze`, or give the photo itself"
        )


def identity_for(donor: Donor, host: Analysis) -> Identity:
    """A reconstructed face has a texture for each turn of the head that it goes onto."""
    if isinstance(donor, Face):
        return donor.seen_at(host.geometry.pose.yaw_deg)
    return donor if isinstance(donor, Identity) else donor.identity


def expression_of(donor: Donor) -> Expression:
    if isinstance(donor, Identity):
        raise InputError("a bare identity has no expression of its own; give a photo or a .face")
    return donor.expression


def inputs_of(donor: Donor) -> tuple[Path, ...]:
    """The files that a donor came from, which no output may replace."""
    if isinstance(donor, Identity):
        return ()
    return donor.inputs if isinstance(donor, Face) else donor.picture.inputs


def _is_stored(source: PictureLike) -> bool:
    """A path tells by its suffix. Bytes tell by being a ZIP, which no picture is."""
    data = source.getvalue() if isinstance(source, io.BytesIO) else source
    return is_face_file(data) or (isinstance(data, bytes) and data.startswith(b"PK\3\4"))


def _stored(source: Face | PathLike | bytes, method: Method) -> Face:
    """The face on the method's morphable model, which may not be the one that it was made on."""
    from facegraft.storage.face_file import encode_face, load_face

    model = model_for(method)
    if not isinstance(source, Face):
        name = "the source" if isinstance(source, bytes) else ""
        return load_face(source, model=model, name=name)
    if source.model is model:
        return source
    return replace(load_face(encode_face(source), model=model), inputs=source.inputs)
