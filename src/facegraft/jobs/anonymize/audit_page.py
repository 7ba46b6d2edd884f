"""One page of an audit: each original with its faces marked, beside its output."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from facegraft.errors import InputError
from facegraft.jobs.anonymize.corrections import corrections_table
from facegraft.jobs.anonymize.outcome import Correction, FaceOutcome, NearMiss, Status
from facegraft.media.files import is_video
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.model.mask import Box, box_around, within
from facegraft.reports.contact_sheet import thumbnail
from facegraft.reports.page import Html, bullets, element, figure, gallery, page, paragraph, section
from facegraft.reports.page import table as html_table

SIDE_PX, CLOSE_UP_PX = 540, 200
FRAMES_SHOWN = 4
COLOURS = {
    "replaced": (40, 220, 90),
    "covered": (70, 160, 255),
    "spared": (255, 60, 60),
    "left": (255, 220, 0),
}
TURNED_DOWN = "the most like a face of all that was turned down"
FONT = cv2.FONT_HERSHEY_SIMPLEX
_HEADER = ("Face", "Status", "Doubt", "Left", "Top", "Width", "Height", "Frame", "Person", "Why")


@dataclass(frozen=True)
class Case:
    name: str
    original: Path
    output: Path
    faces: Sequence[FaceOutcome] = ()
    doubt: float = 0.0
    warning: str = ""
    near_miss: NearMiss | None = None
    corrections: Sequence[Correction] = ()
    """Those that the output was made with."""


@dataclass(frozen=True)
class Findings:
    cases: list[Case]
    """The most doubtful first."""
    missing: list[str]
    """Each input that has no output, and why."""
    strays: list[Path]


def page_name(number: int) -> str:
    return f"page-{number + 1}.html" if number else "index.html"


def audit_page(
    findings: Findings, cases: Sequence[Case], number: int, count: int, table: Path
) -> bytes:
    """Page `number`, from 0, of `count`, which shows `cases`. The first sums up the whole run."""
    parts = [
        paragraph(
            element("strong", "This page shows the originals. Do not share it."),
            " The most doubtful files come first. Green faces were replaced, blue ones covered and "
            "red ones spared. A yellow box was nearly taken for a face, and was left as it is. "
            "Look for a face in a yellow box, or in none.",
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
    if not number:
        parts += _overview(findings)
    parts += map(_section, cases)
    if number + 1 < count:
        parts.append(paragraph(element("a", "Next page", href=page_name(number + 1))))
    return page(f"Audit, page {number + 1} of {count}", *parts)


def _overview(findings: Findings) -> Iterator[Html]:
    cases = findings.cases
    statuses = Counter(face.status for case in cases for face in case.faces)
    counts = {"Outputs": len(cases), "With a warning": sum(bool(case.warning) for case in cases)}
    counts |= {"Inputs left out": len(findings.missing), "Stray files": len(findings.strays)}
    counts |= {f"Faces {status}": statuses[status] for status in get_args(Status)}
    yield html_table("The whole run", list(counts), [list(map(str, counts.values()))])
    if findings.strays:
        strays = bullets(map(str, findings.strays))
        yield section("Among the outputs, but made from no input", strays)
    if findings.missing:
        yield section("Not among the outputs", bullets(findings.missing))
    near = [(case, face) for case in cases for face in case.faces if face.near_match]
    if near:
        yield section(
            "For your decision",
            paragraph(
                "These faces resemble somebody who consented, but not surely enough, so they are "
                "hidden. If one is that person, add its row to the corrections."
            ),
            gallery(_near_match(*each) for each in near),
        )


def _near_match(case: Case, face: FaceOutcome) -> Html:
    spare = Correction(face.box, "spare", face.frame or 0)
    row = corrections_table({case.name: [spare]}).decode().splitlines()[-1]
    caption = f"{case.name}: {face.reason}"
    try:
        picture = _shown(case.original, face.frame or 0)
        shown = figure(_close_up(picture, face.box), caption)
    except InputError:
        shown = paragraph(caption)
    return element("div", shown, paragraph(element("code", row)))


def _close_up(picture: Picture, box: Box) -> Picture:
    corners_px = np.reshape(box, (2, 2))
    around = box_around(corners_px, (box[2] - box[0]) / 3, picture.pixels.shape)
    crop = picture.with_pixels(np.ascontiguousarray(picture.pixels[within(around)]))
    return Picture(thumbnail(crop, CLOSE_UP_PX, CLOSE_UP_PX))


def _section(case: Case) -> Html:
    parts = [paragraph(element("strong", f"Check: {case.warning}."))] if case.warning else []
    faces = list(case.faces)
    if miss := case.near_miss:
        # It is as bare as a spared face, and is listed last.
        faces.append(FaceOutcome(miss.box, "spared", TURNED_DOWN, miss.doubt, frame=miss.frame))
    doubtful = sorted(faces, key=lambda face: -face.doubt)
    frames = list(dict.fromkeys(face.frame for face in doubtful))[:FRAMES_SHOWN] or [None]
    try:
        parts += [_pair(case, faces, frame) for frame in frames]
    except InputError as error:
        parts.append(paragraph(f"It cannot be shown: {error}"))
    if faces:
        parts.append(html_table("", _HEADER, (_row(*each) for each in enumerate(faces, 1))))
    if hiding := [each for each in case.corrections if each.action != "spare"]:
        rows = corrections_table({case.name: hiding}).decode().splitlines()[1:]
        parts.append(paragraph("These rows hold until one with the action lift takes them back:"))
        parts.append(bullets(element("code", row) for row in rows))
    return section(case.name, *parts)


def _status(face: FaceOutcome) -> str:
    return "left" if face.reason == TURNED_DOWN else face.status


def _row(number: int, face: FaceOutcome) -> list[str]:
    left, top, right, bottom = face.box
    cells = [number, _status(face), f"{face.doubt:.2f}", left, top, right - left, bottom - top]
    cells += [face.frame, face.person, face.reason]
    return ["" if cell is None else str(cell) for cell in cells]


def _pair(case: Case, faces: Sequence[FaceOutcome], frame: int | None) -> Html:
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
    for number, face in enumerate(faces, 1):
        if face.frame == frame:
            left, top, right, bottom = (round(edge * scale) for edge in face.box)
            cv2.rectangle(pixels, (left, top), (right, bottom), COLOURS[_status(face)], 2)
            write(number, left + 3, max(top - 4, 24), COLOURS[_status(face)])
    when = f", frame {frame or 0}" if is_video(case.original) or frame is not None else ""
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
    if is_video(path):
        from facegraft.media.video.reading import open_video

        with closing(open_video(path).frames(frame)) as frames:
            for found in frames:
                return found.picture
    elif frame < len(pictures := load_picture(path).frames):
        return pictures[frame]
    raise InputError(f"{path}: has no frame {frame}; anonymize it again")
