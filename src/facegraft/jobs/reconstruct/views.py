"""Several photos of one head, of which a profile may need clicked points or be left out."""

import logging
from collections.abc import Mapping, Sequence

from facegraft.errors import InputError, NoFaceError
from facegraft.media.files import PathLike
from facegraft.media.picture import PictureLike
from facegraft.media.reading import load_picture
from facegraft.method import Method
from facegraft.pipeline.analyze import Analysis, analyze
from facegraft.storage.points import locate_by_points

_log = logging.getLogger(__name__)

Photos = PictureLike | Analysis | Sequence[PictureLike | Analysis]


def as_photos(given: Photos) -> Sequence[PictureLike | Analysis]:
    """One photo may be given bare."""
    return given if isinstance(given, Sequence) and not isinstance(given, str | bytes) else [given]


def analyze_views(
    photos: Sequence[PictureLike | Analysis],
    method: Method,
    points: Mapping[int, PathLike] | None = None,
) -> list[Analysis]:
    """Each photo's main face. A photo without one is named and left out, unless all are.

    `points` has a file of named points for some of the photos, by their numbers from 1.
    """
    points = points or {}
    for number, file in points.items():
        if not 1 <= number <= len(photos) or isinstance(photos[number - 1], Analysis):
            raise InputError(f"{file}: is for photo {number}, and no such photo needs points")
    views, faceless = [], {}
    for number, photo in enumerate(photos, 1):
        if isinstance(photo, Analysis):
            views.append(photo)
            continue
        picture, face = load_picture(photo), None
        if number in points:
            picture = picture.made_from(points[number])
            face = locate_by_points(picture, points[number])
        try:
            views.append(analyze(picture, face=face, method=method))
        except NoFaceError:
            faceless[number] = f"{picture.name}: no face found"
    advice = "for a profile, give clicked points with --points {}=FILE"
    if not views:
        raise NoFaceError(f"{faceless[1]}; use a clearer photo or, {advice.format(1)}")
    for number, fault in faceless.items():
        _log.warning("%s, so it is left out; %s", fault, advice.format(number))
    return views
