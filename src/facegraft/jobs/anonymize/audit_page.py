"""One page of an audit: each original with its faces marked, beside its output."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2

from facegraft.errors import InputError
from facegraft.media.files import is_video
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.reports.contact_sheet import thumbnail
from facegraft.reports.page import Html, bullets, element, figure, gallery, page, paragraph, section
from facegraft.reports.page import table as html_table

SIDE_PX = 540
FRAMES_SHOWN = 4
COLOURS = {"replaced": (40, 220, 90), "covered": (70, 160, 255), "spared": (255, 60, 60)}
FONT = cv2.FONT_HERSHEY_SIMPLEX
_HEADER = ("Face", "Status", "Doubt", "Left", "Top", "Width", "Height", "Frame", "Person", "Why")


class Face(Protocol):
    @property
    def box(self) -> tuple[int, int, int, int]: ...
    @property
    def status(self) -> str: ...
    @property
    def reason(self) -> str: ...
    @property
    def doubt(self) -> float: ...
    @property
    def person(self) -> str | None: ...
    @property
    def frame(self) -> int | None: ...


@dataclass(frozen=True)
class Case:
    name: str
    original: Path
    output: Path
    faces: Sequence[Face]
    doubt: float
    warning: str = ""


def page_name(number: int) -> str:
    return f"page-{number + 1}.html" if number else "index.html"


def audit_page(
    cases: Sequence[Case],
    number: int,
    count: int,
    *,
    missing: Sequence[str],
    strays: Sequence[Path],
    table: Path,
) -> bytes:
    """Page `number`, from 0, of `count`. The first lists the files that have no counterpart."""
    parts = [
        paragraph(
            element("strong", "This page shows the originals. Do not share it."),
            " The most doubtful files come first. Green faces were replaced, blue ones covered and "
            "red ones spared. Look for a face that has no box.",
        ),
        paragraph(
            "To hide one, read its place from the rulers and add a row such as ",
            element("code", f"{cases[0].name if cases else 'a.jpg'},120,40,60,70"),
            " (file, left, top, width, height) to ",
            element("code", str(table)),
            ". Then anonymize again, with ",
            element("code", "--corrections"),
            " and that file.",
        ),
    ]
    if strays and not number:
        parts.append(
            section("Among the outputs, but made from no input", bullets(map(str, strays)))
        )
    if missing and not number:
        parts.append(section("Not among the outputs", bullets(missing)))
    parts += map(_section, cases)
    if number + 1 < count:
        parts.append(paragraph(element("a", "Next page", href=page_name(number + 1))))
    return page(f"Audit, page {number + 1} of {count}", *parts)


def _section(case: Case) -> Html:
    parts = [paragraph(element("strong", f"Check: {case.warning}."))] if case.warning else []
    doubtful = sorted(case.faces, key=lambda face: -face.doubt)
    frames = list(dict.fromkeys(face.frame for face in doubtful))[:FRAMES_SHOWN] or [None]
    try:
        parts += [_pair(case, frame) for frame in frames]
    except InputError as error:
        parts.append(paragraph(f"It cannot be shown: {error}"))
    if case.faces:
        parts.append(html_table("", _HEADER, (_row(*each) for each in enumerate(case.faces, 1))))
    return section(case.name, *parts)


def _row(number: int, face: Face) -> list[str]:
    left, top, right, bottom = face.box
    cells = [number, face.status, f"{face.doubt:.2f}", left, top, right - left, bottom - top]
    cells += [face.frame, face.person, face.reason]
    return ["" if cell is None else str(cell) for cell in cells]


def _pair(case: Case, frame: int | None) -> Html:
    before, after = (_shown(path, frame or 0) for path in (case.original, case.output))
    height, width = before.pixels.shape[:2]
    side_px = min(SIDE_PX, 2 * max(height, width))
    pixels = thumbnail(before, side_px, side_px).copy()
    scale = max(pixels.shape[:2]) / max(height, width)

    def write(text: object, x: float, y: float, colour: tuple[int, int, int]) -> None:
        for dx, dy, ink in ((1, 1, (0, 0, 0)), (-1, -1, (0, 0, 0)), (0, 0, colour)):
            cv2.putText(
                pixels, str(text), (int(x) + dx, int(y) + dy), FONT, 0.4, ink, 1, cv2.LINE_AA
            )

    step_px = _ruler_step_px(max(height, width))
    for mark in range(step_px, max(height, width), step_px):
        at = round(mark * scale)
        for ink, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
            cv2.line(pixels, (at, 0), (at, 7), ink, thickness)
            cv2.line(pixels, (0, at), (7, at), ink, thickness)
        write(mark, at + 3, 12, (255, 255, 255))
        write(mark, 2, at - 4, (255, 255, 255))
    for number, face in enumerate(case.faces, 1):
        if face.frame == frame:
            left, top, right, bottom = (round(edge * scale) for edge in face.box)
            cv2.rectangle(pixels, (left, top), (right, bottom), COLOURS[face.status], 2)
            write(number, left + 3, max(top - 4, 24), COLOURS[face.status])
    when = f", frame {frame or 0}" if is_video(case.original) else ""
    small = Picture(thumbnail(after, side_px, side_px), provenance=after.provenance)
    return gallery(
        [
            figure(Picture(pixels), f"Before{when}: {width} x {height} px"),
            figure(small, f"After: {case.output.name}"),
        ]
    )


def _ruler_step_px(length_px: int) -> int:
    decade = 10 ** max(math.floor(math.log10(length_px / 10)), 0)
    return int(next(step * decade for step in (1, 2, 5, 10) if length_px <= 10 * step * decade))


def _shown(path: Path, frame: int) -> Picture:
    if not is_video(path):
        return load_picture(path)
    from facegraft.media.video.reading import open_video

    with closing(open_video(path).frames(frame)) as frames:
        for found in frames:
            return found.picture
    raise InputError(f"{path}: has no frame {frame}; anonymize it again")
