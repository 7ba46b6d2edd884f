"""`facegraft faces`: the numbers that `--face`, `--source-face` and `--replace` take."""

import json
from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options
from facegraft.cli.progress import stage_bars
from facegraft.errors import NoFaceError, naming
from facegraft.media.files import is_video


def command(
    file: Annotated[Path, typer.Argument(metavar="PHOTO|VIDEO")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="Draw the numbered faces in a picture."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="List them as JSON.")] = False,
    force: options.Force = False,
) -> None:
    """List the faces of PHOTO from left to right, each with its number and its box in pixels.

    Of two faces that overlap, one may come last.

    A VIDEO has a number for each face in each shot, in order of appearance, with its first box.
    """
    from facegraft.media.writing import check_output

    if output:
        check_output(output, [file], force)
    rows = (_in_video if is_video(file) else _in_photo)(file, output, force)
    if as_json:
        print(json.dumps([{"face": number, **row} for number, row in enumerate(rows, 1)]))
        return
    for number, row in enumerate(rows, 1):
        print(f"{number}: " + ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in row.items()))


def _in_photo(photo: Path, output: Path | None, force: bool) -> list[dict[str, int]]:
    from facegraft.media.reading import load_picture
    from facegraft.perception.faces import find_faces
    from facegraft.reports.face_numbers import draw_numbers, face_box

    picture = load_picture(photo)
    with naming(photo):
        faces = find_faces(picture.pixels)
    if not faces:
        raise NoFaceError(f"{photo}: no face was found; try a photo with a larger, clearer face")
    if output:
        draw_numbers(picture, faces).save(output, force=force)
    return [face_box(face, picture.pixels.shape)._asdict() for face in faces]


def _in_video(video: Path, output: Path | None, force: bool) -> list[dict[str, int]]:
    from facegraft.reports.contact_sheet import contact_sheet
    from facegraft.reports.face_numbers import face_box
    from facegraft.video.editing import track_faces
    from facegraft.video.store import PORTRAIT_SIZE

    with stage_bars() as progress, track_faces(video, progress=progress) as tracks:
        found, fields = tracks.every(), tracks.video.fields_per_frame
        if output:
            portraits = [tracks.portraits(track)[0][0] for track in found]
            captions = [f"{e.number}: frames {e.first // fields}-{e.last // fields}" for e in found]
            sheet = contact_sheet(portraits, captions=captions, cell_px=PORTRAIT_SIZE)
            sheet.save(output, force=force)
        return [
            {"first_frame": track.first // fields, "last_frame": track.last // fields}
            | face_box(tracks.landmarks(track, track.first), tracks.video.size[::-1])._asdict()
            for track in found
        ]
