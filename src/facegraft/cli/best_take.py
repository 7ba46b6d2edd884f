"""`facegraft best-take`: one photo of a group from a burst."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facegraft.cli import options
from facegraft.errors import InputError
from facegraft.jobs.output import OutputSettings

if TYPE_CHECKING:
    from facegraft.jobs.best_take.burst import Take


def command(
    photos: Annotated[
        list[Path], typer.Argument(metavar="PHOTO...", help="The shots of one group.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The new file.")],
    base: Annotated[
        str | None,
        typer.Option(metavar="N", help="Start from this photo, by its place from 1 or its path."),
    ] = None,
    take: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FACE=PHOTO",
            help="Give that face of the base the person's face from PHOTO. Can be repeated.",
        ),
    ] = None,
    region: Annotated[
        Literal["eyes", "face"] | None,
        typer.Option(help="Take this for everybody. By default it is the eyes, but for --take."),
    ] = None,
    visible_label: options.VisibleLabel = False,
    certificate: options.Certificate = None,
    key: options.PrivateKey = None,
    force: options.Force = False,
) -> None:
    """Pick the best shot, and give whoever blinks or looks away their own eyes from another."""
    from facegraft.jobs.best_take.burst import best_take

    takes = _takes(take or [], photos)
    signer = options.signer_from(certificate, key)
    settings = OutputSettings(visible_label=visible_label, signer=signer, force=force)
    settings.check_output(output, photos)
    first = None if base is None else _number_of(base, photos)
    result = best_take(photos, base=first, takes=takes, region=region)
    settings.save(result.picture, output)
    print(f"Base: photo {result.base}, {photos[result.base - 1]}")
    for each in result.takes:
        print(f"Face {each.face} {_fate(each, photos, is_chosen=each.face in takes)}")


def _takes(texts: list[str], photos: list[Path]) -> dict[int, int]:
    takes: dict[int, int] = {}
    for text in texts:
        face, _, photo = (part.strip() for part in text.partition("="))
        if not (face.isdecimal() and photo):
            raise typer.BadParameter(f"--take {text}: give FACE=PHOTO, as in 2=3 or 2=b.jpg")
        if int(face) in takes:
            raise InputError(f"face {face} is taken twice; name each face once")
        takes[int(face)] = _number_of(photo, photos)
    return takes


def _number_of(text: str, photos: list[Path]) -> int:
    """A photo is named by its number, by its path, or by a file name that no other has."""
    if text.isdecimal():
        return int(text)
    path = os.path.realpath(Path(text).expanduser())
    same = [n for n, photo in enumerate(photos, 1) if os.path.realpath(photo) == path]
    named = [n for n, photo in enumerate(photos, 1) if photo.name == text]
    if not same and len(named) != 1:
        raise InputError(f"{text}: is not one of the photos; give its path, or its place from 1")
    return (same or named)[0]


def _fate(take: "Take", photos: list[Path], *, is_chosen: bool) -> str:
    if take.photo:
        cause = f"{take.fault}, and " if take.fault else ""
        return f"{cause}gets the {take.region} from photo {take.photo}, {photos[take.photo - 1]}"
    if not take.shown_in:
        cause = f"{take.fault}, but " if take.fault else ""
        return f"{cause}stays: no other photo surely shows this person"
    if take.fault and not is_chosen:
        return f"{take.fault}, but stays: no other photo has better eyes in a pose like this"
    return "stays"
