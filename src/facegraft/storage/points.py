"""Files of named points on a face, as people type them and scripts write them."""

import json
import logging
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from facegraft.errors import InputError, naming
from facegraft.media.files import PathLike, read_text
from facegraft.media.picture import Picture
from facegraft.model.landmarks import Landmarks
from facegraft.perception.guided import NAMED_POINTS, landmarks_from_points, stray_point

Points = dict[str, tuple[float, float]]

_log = logging.getLogger(__name__)

MAX_BYTES = 2**16
# Words that a name may have or lack, so "left eye, outer corner" is also "eye_outer_left".
_OPTIONAL_WORDS = {"of", "the", "corner", "bottom", "outer", "tip"}
_FEATURES = {"eye", "nose", "mouth", "chin"}
_DIGITS = re.compile(r"[-+]?\.?\d(?:[\d.,]*\d)?(?:[eE][-+]?\d+)?")
_UNITS = re.compile(r"\b(?:x|y|px)\b|(?<=\d)px", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"^\s*\d+[\W_]+(?=[^\W\d]\D+\d)")


def locate_by_points(picture: Picture, path: PathLike) -> Landmarks:
    """The face that a file of points marks in the picture."""
    points_px = read_points(path)
    with naming(path):
        face = landmarks_from_points(picture.pixels, points_px)
    if name := stray_point(points_px):
        _log.warning(
            "%s: the point at %g, %g is far from the others; check it", path, *points_px[name]
        )
    return face


def read_points(path: PathLike) -> Points:
    """Lines of a name, x and y, or JSON. The keys are those of `NAMED_POINTS`."""
    text = unicodedata.normalize("NFKC", read_text(path, MAX_BYTES, "a few points"))
    is_json = re.match(r'\s*(\{|\[\s*[\[{\]"])', text)
    points: Points = {}
    for label, place in _json_points(text, path) if is_json else _typed_points(text, path):
        name = _name_of(label)
        if name is None:
            raise InputError(f"{path}: no point is called {label!r}; use {'; '.join(NAMED_POINTS)}")
        if points.setdefault(name, place) != place:
            raise InputError(f"{path}: {name} is given in two places; keep one")
    return _as_the_picture_has_them(points)


def _name_of(label: str) -> str | None:
    words = _words(label)
    # A bare "left eye" is its middle to most people, and that is not one of the points.
    if "eye" in words and "outer" not in words:
        return None
    wanted = words - _OPTIONAL_WORDS
    return next((name for name in NAMED_POINTS if _words(name) - _OPTIONAL_WORDS == wanted), None)


def _words(label: str) -> set[str]:
    return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", label).lower()))


def _typed_points(text: str, path: PathLike) -> Iterator[tuple[str, tuple[float, float]]]:
    y_first, in_title = False, True
    for number, line in enumerate(re.sub(r"#.*", "", text).splitlines(), 1):
        if axes := re.search(r"\b([xy])\b.*\b(?!\1)[xy]\b", line.lower()):
            y_first = axes[1] == "y"
        line = _LIST_NUMBER.sub("", _UNITS.sub(" ", line))
        numbers = _DIGITS.findall(line)
        texts = (re.sub(r"^[\W_]+|[\W_]+$", "", text) for text in _DIGITS.split(line))
        label = next(filter(None, texts), "")
        if label and (place := _two_numbers(numbers)):
            in_title = False
            yield label, place[::-1] if y_first else place
        elif _words(label) & _FEATURES or (numbers and not (label and in_title)):
            raise InputError(
                f"{path}: line {number} is not a name, x and y; write it as: nose tip, 120.5, 98"
            )


def _two_numbers(runs: list[str]) -> tuple[float, float] | None:
    """A comma separates x from y in "12,34", and is a decimal mark in "12,5 34,5"."""
    parts = runs[0].split(",") if len(runs) == 1 else [run.replace(",", ".") for run in runs]
    try:
        x, y = map(float, parts)
    except ValueError:
        return None
    return x, y


def _json_points(text: str, path: PathLike) -> list[tuple[str, tuple[float, float]]]:
    def place(value: Any) -> tuple[float, float]:
        x, y = (value["x"], value["y"]) if isinstance(value, dict) else value
        return float(x), float(y)

    try:
        document = json.loads(text)
        if isinstance(document, dict):
            return [(name, place(value)) for name, value in document.items()]
        return [(str(item["name"]), place(item)) for item in document]
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError) as error:
        raise InputError(
            f'{path}: is not JSON of points ({error}); write it as {{"nose tip": [120, 98], ...}}'
        ) from error


def _as_the_picture_has_them(points: Points) -> Points:
    """Exchange left and right if they are plainly the person's own, which no pose would fit."""
    pairs = [
        (complex(*points[name]), complex(*points[twin]))
        for name in points
        if "left" in name and (twin := name.replace("left", "right")) in points
    ]
    order = sorted(points, key=list(NAMED_POINTS).index)
    if not pairs:
        return points
    down = complex(*points[order[-1]]) - complex(*points[order[0]])
    across = sum(right - left for left, right in pairs) / len(pairs)
    if (across * down.conjugate()).imag <= 0.15 * (down * down.conjugate()).real:
        return points
    other = {"left": "right", "right": "left"}
    return {re.sub("left|right", lambda side: other[side[0]], k): v for k, v in points.items()}
