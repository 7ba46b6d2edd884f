"""Put the face of one photo in the place of the face of another."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias, cast

from facegraft.compositing.layers import Layers
from facegraft.errors import InputError
from facegraft.fitting.geometry import model_for
from facegraft.media.files import PathLike, is_face_file
from facegraft.media.masks import load_mask
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, as_method
from facegraft.model.face import Identity
from facegraft.model.landmarks import Landmarks
from facegraft.model.reconstruction import Face
from facegraft.pipeline.analyze import Analysis, analyze, locate_all, numbered
from facegraft.pipeline.compose import compose
from facegraft.pipeline.flatten import flatten
from facegraft.storage.points import locate_by_points

Donor: TypeAlias = Analysis | Face | Identity
Source: TypeAlias = PictureLike | Donor


def swap(
    source: Source,
    target: PictureLike | Analysis,
    *,
    method: Method | str = AUTO,
    source_face: int | Landmarks | None = None,
    face: int | Literal["all"] | Landmarks | None = None,
    source_mask: PictureLike | None = None,
    target_mask: PictureLike | None = None,
    hair_mask: PictureLike | None = None,
    source_covered: Iterable[str] = (),
) -> Picture:
    """`target` with the face of `source`. Faces count from 1, left to right.

    By default each photo's main face is used. A mask is white where its face is uncovered, and
    `hair_mask` where the target's hair lies in front. `source_covered` names the parts of the
    source that are not to be taken: "fringe", "ears".
    """
    method = as_method(method)
    donor = as_donor(source, method, face=source_face, mask=source_mask, covered=source_covered)
    hosts = choose_hosts(target, face, method, target_mask, hair_mask)
    picture, layers = exchange([(donor, host) for host in hosts], method)
    return flatten(picture, layers, spend=isinstance(target, str | Path))


def replace_faces(
    target: PictureLike,
    sources: Mapping[int, Source],
    *,
    method: Method | str = AUTO,
    target_mask: PictureLike | None = None,
    hair_mask: PictureLike | None = None,
) -> Picture:
    """`target` with the face of each number taken from its own source."""
    method = as_method(method)
    pairs = numbered_pairs(target, sources, method, target_mask, hair_mask)
    return flatten(*exchange(pairs, method))


def as_donor(
    source: Source,
    method: Method,
    *,
    face: int | Landmarks | None = None,
    mask: PictureLike | None = None,
    covered: Iterable[str] = (),
) -> Donor:
    """What any job takes a face from: a photo, a `.face` file, or what either became."""
    if isinstance(source, Analysis | Identity):
        return source
    if not isinstance(source, Face) and not is_face_file(source):
        return analyze(source, face=face, method=method, mask=mask, covered=covered)
    from facegraft.storage.face_file import encode_face, load_face

    if face not in (None, 1) or mask is not None or covered:
        name = "a reconstructed face" if isinstance(source, Face) else source
        raise InputError(f"{name}: holds one finished face; give it no number or mask")
    model = model_for(method)
    if isinstance(source, Face):
        moved = source if source.model is model else load_face(encode_face(source), model=model)
        return replace(moved, inputs=source.inputs)
    return load_face(cast(PathLike, source), model=model)


def open_donor(
    path: PathLike,
    method: Method,
    *,
    face: int | None = None,
    points: PathLike | None = None,
    mask: PictureLike | None = None,
    covered: Iterable[str] = (),
) -> Donor:
    """As `as_donor`, where a file of named points may say where the face is."""
    if points is None:
        return as_donor(path, method, face=face, mask=mask, covered=covered)
    if face is not None or is_face_file(path):
        raise InputError(f"{points}: points place a face in a photo; give no number or .face file")
    picture = load_picture(path).made_from(points)
    landmarks = locate_by_points(picture, points)
    return as_donor(picture, method, face=landmarks, mask=mask, covered=covered)


def identity_for(donor: Donor, host: Analysis) -> Identity:
    if isinstance(donor, Face):
        return donor.seen_at(host.geometry.pose.yaw_deg)
    return donor if isinstance(donor, Identity) else donor.identity


def inputs_of(donor: Donor) -> tuple[Path, ...]:
    """The files that a donor came from, which no output may replace."""
    if isinstance(donor, Identity):
        return ()
    return donor.inputs if isinstance(donor, Face) else donor.picture.inputs


def choose_hosts(
    target: PictureLike | Analysis,
    face: int | Literal["all"] | Landmarks | None,
    method: Method,
    mask: PictureLike | None,
    hair_mask: PictureLike | None = None,
) -> list[Analysis]:
    if isinstance(target, Analysis):
        return [target]
    picture = load_picture(target)
    faces = locate_all(picture) if face == "all" else [face]
    return _hosts(picture, faces, method, mask, hair_mask)


def numbered_pairs(
    target: PictureLike,
    sources: Mapping[int, Source],
    method: Method,
    mask: PictureLike | None,
    hair_mask: PictureLike | None = None,
) -> list[tuple[Donor, Analysis]]:
    if not sources:
        raise InputError("no face is given a source; name at least one")
    picture = load_picture(target)
    faces = locate_all(picture)
    chosen = [numbered(faces, n, picture.name) for n in sources]
    hosts = _hosts(picture, chosen, method, mask, hair_mask)
    donors = [as_donor(source, method) for source in sources.values()]
    return list(zip(donors, hosts, strict=True))


def exchange(pairs: list[tuple[Donor, Analysis]], method: Method) -> tuple[Picture, list[Layers]]:
    """The hosts' picture and the layers of each new face, for `flatten` or `layer_pictures`."""
    inputs = (path for donor, _ in pairs for path in inputs_of(donor))
    layers = [swap_layers(donor, host, method) for donor, host in pairs]
    return pairs[0][1].picture.made_from(*inputs), layers


def swap_layers(donor: Donor, host: Analysis, method: Method) -> Layers:
    """The layers of one exchange."""
    identity = identity_for(donor, host)
    if method.expression == "target" and method.region == "face":
        return compose(identity, host.expression, host.scene, method=method)
    if isinstance(donor, Identity):
        raise InputError("a bare identity has no expression of its own; give a photo as the source")
    return compose(identity, donor.expression, host.scene, method=method)


def _hosts(
    picture: Picture,
    faces: Sequence[int | Landmarks | None],
    method: Method,
    mask: PictureLike | None,
    hair_mask: PictureLike | None,
) -> list[Analysis]:
    drawn, hair = (
        None if each is None else load_mask(each, shape=picture.pixels.shape[:2])
        for each in (mask, hair_mask)
    )
    return [analyze(picture, face=f, method=method, mask=drawn, hair_mask=hair) for f in faces]
