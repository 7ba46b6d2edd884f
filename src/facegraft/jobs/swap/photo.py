"""Put the face of one photo in the place of the face of another."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from facegraft.compositing.layers import Layers
from facegraft.errors import InputError
from facegraft.jobs.sources import (
    Donor,
    Source,
    as_donor,
    check_unused,
    expression_of,
    identity_for,
    inputs_of,
)
from facegraft.media.masks import load_mask
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, Region, Whose, as_method
from facegraft.model.landmarks import Landmarks
from facegraft.pipeline.analyze import Analysis, analyze, locate_all, numbered
from facegraft.pipeline.compose import compose
from facegraft.pipeline.flatten import flatten


def swap(
    source: Source,
    target: PictureLike | Analysis,
    *,
    method: Method | str = AUTO,
    region: Region | None = None,
    expression: Whose | None = None,
    skin: Whose | None = None,
    strength: float | None = None,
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

    `region` is "face", "eyes" or "mouth". `expression` and `skin` say whose are kept, the "target"
    or the "source". `strength` goes from 0 for the target's shape and skin to 1 for the source's.
    Each of these four is by default what `method` has.
    """
    method = as_method(method, region=region, expression=expression, skin=skin, strength=strength)
    donor = as_donor(source, method, face=source_face, mask=source_mask, covered=source_covered)
    hosts = choose_hosts(target, face, method, target_mask, hair_mask)
    picture, layers = exchange([(donor, host) for host in hosts], method)
    return flatten(picture, layers, spend=isinstance(target, str | Path))


def replace_faces(
    target: PictureLike,
    sources: Mapping[int, Source],
    *,
    method: Method | str = AUTO,
    region: Region | None = None,
    expression: Whose | None = None,
    skin: Whose | None = None,
    strength: float | None = None,
    target_mask: PictureLike | None = None,
    hair_mask: PictureLike | None = None,
) -> Picture:
    """`target` with the face of each number taken from its own source. See `swap`."""
    method = as_method(method, region=region, expression=expression, skin=skin, strength=strength)
    pairs = numbered_pairs(target, sources, method, target_mask, hair_mask)
    return flatten(*exchange(pairs, method))


def choose_hosts(
    target: PictureLike | Analysis,
    face: int | Literal["all"] | Landmarks | list[Landmarks] | None,
    method: Method,
    mask: PictureLike | None,
    hair_mask: PictureLike | None = None,
) -> list[Analysis]:
    """The faces of the target that are to be replaced."""
    if isinstance(target, Analysis):
        check_unused(target, face, mask, hair_mask)
        return [target]
    picture = load_picture(target)
    chosen = locate_all(picture) if face == "all" else face
    return _hosts(
        picture, chosen if isinstance(chosen, list) else [chosen], method, mask, hair_mask
    )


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
    keeps_expression = method.expression == "target" and method.region == "face"
    expression = host.expression if keeps_expression else expression_of(donor)
    return compose(identity_for(donor, host), expression, host.scene, method=method)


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
