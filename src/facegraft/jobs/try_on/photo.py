"""A customer's face in photos of hairstyles (Blanz et al. 2004, section 6)."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from facegraft.errors import InputError
from facegraft.jobs.reconstruct.views import Photos, analyze_views, as_photos
from facegraft.jobs.sources import Source, as_donor, identity_for, inputs_of
from facegraft.jobs.try_on.style_checks import style_warnings
from facegraft.media.files import PICTURE_SUFFIXES, PathLike, list_media
from facegraft.media.picture import Picture, PictureLike
from facegraft.method import AUTO, Method, as_relighting
from facegraft.model.face import Identity
from facegraft.pipeline.backdrop import insert_under_hair, prepare_backdrop
from facegraft.storage.hairstyles import (
    HAIRSTYLE_SUFFIX,
    MAX_VIEWS,
    Hairstyle,
    load_hairstyle,
    place_for,
    save_hairstyle,
)


def try_on(
    customer: Source, style: Hairstyle | PictureLike, *, method: Method | str = AUTO
) -> list[Picture]:
    """The customer in each view of a style: a stored one, its file, or a plain photo.

    Shape, complexion, eyes and expression are the customer's. For many styles, pass what
    `analyze` or `reconstruct` returns as the customer.
    """
    # The style's skin has the customer's complexion by then, so the face need not bend to meet it.
    method = replace(as_relighting(method), shape="source", region="face", blend="alpha")
    donor = as_donor(customer, method)
    if isinstance(donor, Identity):
        raise InputError("a bare identity has no expression of its own; give a photo or a .face")
    if not isinstance(style, Hairstyle):
        style = open_style(style, method=method)
    results = (
        insert_under_hair(identity_for(donor, view.analysis), donor.expression, view, method)
        for view in style.views
    )
    return [result.made_from(*inputs_of(donor)) for result in results]


def make_hairstyle(
    name: str,
    photos: Photos,
    *,
    method: Method | str = AUTO,
    points: Mapping[int, PathLike] | None = None,
) -> Hairstyle:
    """Analyse each view of one style. `points` has files of named points, by photo from 1."""
    photos = as_photos(photos)
    if not 1 <= len(photos) <= MAX_VIEWS:
        raise InputError(f"{name}: has {len(photos)} photos; give 1 to {MAX_VIEWS} views")
    method = replace(as_relighting(method), segment=True)
    views = analyze_views(photos, method, points)
    warnings = [
        f"view {number} ({Path(view.picture.name).name}) {warning}"
        for number, view in enumerate(views, 1)
        for warning in style_warnings(view)
    ]
    for warning in warnings:
        logging.getLogger(__name__).warning("%s: %s", name, warning)
    return Hairstyle(name, tuple(map(prepare_backdrop, views)), tuple(warnings))


def add_hairstyle(
    photos: Photos,
    name: str,
    library: PathLike,
    *,
    points: Mapping[int, PathLike] | None = None,
    force: bool = False,
) -> Hairstyle:
    """Analyse a style and store it in the folder `library`. `force` replaces one of its name."""
    place_for(name, library, force=force)
    style = make_hairstyle(name.strip(), photos, points=points)
    save_hairstyle(style, library, force=force)
    return style


def open_style(style: PictureLike, *, method: Method | str = AUTO) -> Hairstyle:
    """A `.hairstyle` file, or a photo, which is named after its file."""
    if not isinstance(style, str | Path):
        return make_hairstyle("style", [style], method=method)
    if Path(style).suffix.lower() == HAIRSTYLE_SUFFIX:
        return load_hairstyle(style, method=method)
    return make_hairstyle(Path(style).stem, [style], method=method)


def style_files(given: Sequence[PathLike]) -> Iterator[Path]:
    """Each file, and each folder's stored styles, or else its photos."""
    for path in map(Path, given):
        if not path.is_dir():
            if not path.exists():
                raise InputError(f"{path}: no such library or photo; check the path")
            yield path
            continue
        kinds = (frozenset({HAIRSTYLE_SUFFIX}), PICTURE_SUFFIXES)
        found = (list_media(path, suffixes=suffixes, recursive=False) for suffixes in kinds)
        if not (files := next(filter(None, found), None)):
            raise InputError(f"{path}: holds no hairstyle; add one with `facegraft hairstyle add`")
        yield from files
