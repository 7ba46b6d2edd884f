"""Put the face of one photo in the place of the face of another."""

from collections.abc import Iterable, Mapping
from functools import partial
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
from facegraft.jobs.swap.frames import Choice, swap_frames
from facegraft.media.masks import load_mask
from facegraft.media.picture import Picture, PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import AUTO, Method, Region, Whose, as_method
from facegraft.model.landmarks import Landmarks
from facegraft.pipeline.analyze import Analysis, analyze, locate, locate_all, numbered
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
    if isinstance(target, Analysis):
        check_unused(target, face, target_mask, hair_mask)
        picture = target.picture.made_from(*inputs_of(donor))
        return flatten(picture, [swap_layers(donor, target, method)])

    def draw(frame: Picture, choice: Choice) -> Picture:
        layered = exchange(frame, choice, method, target_mask, hair_mask)
        return flatten(*layered, spend=isinstance(target, str | Path))

    picture = load_picture(target)
    if isinstance(face, Landmarks):  # They belong to one frame.
        return draw(picture, [(donor, face)])
    choose = partial(choose_faces, donor, face)
    return swap_frames(picture, choose, draw, by_place=face != "all")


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
    if not isinstance(sources, Mapping) or not sources:
        raise InputError("no face is given a source; name at least one, as in {1: source}")
    donors = {number: as_donor(source, method) for number, source in sources.items()}

    def draw(frame: Picture, choice: Choice) -> Picture:
        return flatten(*exchange(frame, choice, method, target_mask, hair_mask))

    return swap_frames(load_picture(target), partial(choose_numbered, donors), draw, by_place=True)


def choose_faces(donor: Donor, face: int | Literal["all"] | None, picture: Picture) -> Choice:
    """The face of that number, all of them, or the main one."""
    faces = locate_all(picture) if face == "all" else [locate(picture, face)]
    return [(donor, each) for each in faces]


def choose_numbered(donors: Mapping[int, Donor], picture: Picture) -> Choice:
    faces = locate_all(picture)
    return [(donor, numbered(faces, number, picture.name)) for number, donor in donors.items()]


def exchange(
    picture: Picture,
    choice: Choice,
    method: Method,
    mask: PictureLike | None,
    hair_mask: PictureLike | None,
) -> tuple[Picture, list[Layers]]:
    """The picture and the layers of each new face, for `flatten` or `layer_pictures`."""
    drawn, hair = (
        None if each is None else load_mask(each, shape=picture.pixels.shape[:2])
        for each in (mask, hair_mask)
    )
    layers = []
    for donor, face in choice:
        host = analyze(picture, face=face, method=method, mask=drawn, hair_mask=hair)
        layers.append(swap_layers(donor, host, method))
    return picture.made_from(*(path for donor, _ in choice for path in inputs_of(donor))), layers


def swap_layers(donor: Donor, host: Analysis, method: Method) -> Layers:
    """The layers of one exchange."""
    keeps_expression = method.expression == "target" and method.region == "face"
    expression = host.expression if keeps_expression else expression_of(donor)
    return compose(identity_for(donor, host), expression, host.scene, method=method)
