"""`facegraft faces`: the numbers that `--face`, `--source-face` and `--replace` take."""

import json
from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options
from facegraft.errors import InputError, NoFaceError


def command(
    photo: Annotated[Path, typer.Argument(metavar="PHOTO")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Draw the numbers on a copy."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="List them as JSON.")] = False,
    force: options.Force = False,
) -> None:
    """List the faces of PHOTO from left to right, each with its number and its box in pixels."""
    from facegraft.media.reading import load_picture
    from facegraft.media.writing import check_output
    from facegraft.perception.faces import find_faces
    from facegraft.reports.face_numbers import draw_numbers, face_box

    if output:
        check_output(output, [photo], force)
    picture = load_picture(photo)
    try:
        faces = find_faces(picture.pixels)
    except InputError as error:
        raise InputError(f"{photo}: {error}") from error
    if not faces:
        raise NoFaceError(f"{photo}: no face was found; try a photo with a larger, clearer face")
    if output:
        draw_numbers(picture, faces).save(output, force=force)
    boxes = [face_box(face, picture)._asdict() for face in faces]
    if as_json:
        print(json.dumps([{"face": number, **box} for number, box in enumerate(boxes, 1)]))
        return
    for number, box in enumerate(boxes, 1):
        print(f"{number}: " + ", ".join(f"{name} {value}" for name, value in box.items()))
