"""Put the face of one photo in the place of the face of another."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from facegraft.compositing.layers import Layers
from facegraft.errors import InputError
from facegraft.media.masks import load_mask
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, as_method
from facegraft.model.face import Identity
from facegraft.model.landmarks import Landmarks
from facegraft.pipeline.analyze import Analysis, analyze, locate_all, numbered
from facegraft.pipeline.compose import compose
from facegraft.pipeline.flatten import flatten

Source: TypeAlias = PictureLike | Analysis | Identity


def swap(
    source: Source,
    target: PictureLike | Analysis,
    *,
    method: Method | str = AUTO,
    source_face: int | Landmarks | None = None,
    face: int | Literal["all"] | Landmarks | None = None,
    source_mask: PictureLike | None = None,
    target_mask: PictureLike | None = None,
) -> Picture:
    """`target` with the face of `source`. Faces count from 1, left to right.

    By default each photo's main face is used. A mask is white where its face is uncovered.
    """
    method = as_method(method)
    donor = as_donor(source, method, face=source_face, mask=source_mask)
    if isinstance(target, Analysis):
        return _exchange(target.picture, [(donor, target)], method)
    picture = load_picture(target)
    faces = locate_all(picture) if face == "all" else [face]
    hosts = _hosts(picture, faces, method, target_mask)
    return _exchange(picture, [(donor, host) for host in hosts], method)


def replace_faces(
    target: PictureLike,
    sources: Mapping[int, Source],
    *,
    method: Method | str = AUTO,
    target_mask: PictureLike | None = None,
) -> Picture:
    """`target` with the face of each number taken from its own source."""
    method, picture = as_method(method), load_picture(target)
    faces = locate_all(picture)
    hosts = _hosts(
        picture, [numbered(faces, n, picture.name) for n in sources], method, target_mask
    )
    donors = [as_donor(source, method) for source in sources.values()]
    return _exchange(picture, list(zip(donors, hosts, strict=True)), method)


def as_donor(
    source: Source,
    method: Method,
    *,
    face: int | Landmarks | None = None,
    mask: PictureLike | None = None,
) -> Analysis | Identity:
    if isinstance(source, Analysis | Identity):
        return source
    return analyze(source, face=face, method=method, mask=mask)


def swap_layers(donor: Analysis | Identity, host: Analysis, method: Method) -> Layers:
    """The layers of one exchange."""
    if method.expression == "target" and method.region == "face":
        identity = donor if isinstance(donor, Identity) else donor.identity
        return compose(identity, host.expression, host.scene, method=method)
    if isinstance(donor, Identity):
        raise InputError("a bare identity has no expression of its own; give a photo as the source")
    return compose(donor.identity, donor.expression, host.scene, method=method)


def _hosts(
    picture: Picture,
    faces: Sequence[int | Landmarks | None],
    method: Method,
    mask: PictureLike | None,
) -> list[Analysis]:
    drawn = None if mask is None else load_mask(mask, shape=picture.pixels.shape[:2])
    return [analyze(picture, face=face, method=method, mask=drawn) for face in faces]


def _exchange(
    picture: Picture, pairs: list[tuple[Analysis | Identity, Analysis]], method: Method
) -> Picture:
    result = flatten(picture, [swap_layers(donor, host, method) for donor, host in pairs])
    photos = [donor.picture for donor, _ in pairs if isinstance(donor, Analysis)]
    return result.made_from(*(path for photo in photos for path in photo.inputs))
