"""`facegraft swap`: one photo, a table of pairs, or folders."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from facegraft.cli import options
from facegraft.cli.progress import stage_bars
from facegraft.jobs.swap.files import Replacement, SwapSettings, swap_file
from facegraft.media.files import is_video
from facegraft.method import Region, Whose, as_method


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SOURCE TARGET", help="TARGET may be several files, or a folder."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="OUT", help="The new file, or a batch's folder."),
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Swap each row of source, target, output.")
    ] = None,
    source_face: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Which face of SOURCE to take.")
    ] = None,
    face: Annotated[
        str | None, typer.Option(metavar="N|all", help="Which face of TARGET to replace.")
    ] = None,
    replacements: Annotated[
        list[str] | None,
        typer.Option(
            "--replace",
            metavar="N=PHOTO[:M]",
            help="Give face N of TARGET the main face of PHOTO, or its face M. Can be repeated.",
        ),
    ] = None,
    match: Annotated[
        Path | None, typer.Option(metavar="PHOTO", help="Replace the person who is in PHOTO.")
    ] = None,
    recognizer: options.RecognizerFile = None,
    method: options.MethodName = "auto",
    expression: Annotated[
        Whose | None,
        typer.Option(help="Whose expression to keep.  [default: target]"),
    ] = None,
    region: Annotated[Region | None, typer.Option(help="What to replace.  [default: face]")] = None,
    skin: Annotated[
        Whose | None,
        typer.Option(help="Whose complexion to keep.  [default: target]"),
    ] = None,
    strength: Annotated[
        float | None,
        typer.Option(
            metavar="0..1", help="From the target's shape and skin to the source's.  [default: 1]"
        ),
    ] = None,
    source_mask: Annotated[
        Path | None, typer.Option(metavar="PNG", help="White on the face of SOURCE.")
    ] = None,
    target_mask: Annotated[
        Path | None, typer.Option(metavar="PNG", help="White where TARGET may change.")
    ] = None,
    hair_mask: Annotated[
        Path | None, typer.Option(metavar="PNG", help="White on the hair in front, in TARGET.")
    ] = None,
    source_covered: Annotated[
        list[str] | None,
        typer.Option(metavar="fringe|ears", help="A part of SOURCE not to take. Can be repeated."),
    ] = None,
    source_points: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Named points on the face of SOURCE.")
    ] = None,
    target_points: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Named points on the face of TARGET.")
    ] = None,
    layers: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write background, face and hair PNGs.")
    ] = None,
    frames: Annotated[
        str | None,
        typer.Option(metavar="FIRST:LAST", help="Change only these frames, counted from 0."),
    ] = None,
    matte: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the new face's alpha, as video.")
    ] = None,
    codec: options.VideoCodec = None,
    quality: options.VideoQuality = None,
    model: options.ModelFile = None,
    visible_label: options.VisibleLabel = False,
    certificate: options.Certificate = None,
    key: options.PrivateKey = None,
    force: options.Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    record: options.Record = None,
) -> None:
    """Put the face of SOURCE into TARGET.

    TARGET is a photo, a video or an image sequence such as shot.%04d.png. Each file's main face
    is taken, unless you choose by the numbers of `facegraft faces`.

    \b
      facegraft swap me.jpg poster.jpg -o out.jpg
      facegraft swap group.jpg --replace 1=ann.jpg --replace 3=party.jpg:2 -o out.jpg
      facegraft swap me.jpg clip.mp4 -o out.mp4
      facegraft swap me.jpg photos/ -o results/
      facegraft swap --pairs pairs.csv
    """
    chosen = {"expression": expression, "region": region, "skin": skin, "strength": strength}
    settings = SwapSettings(
        method=as_method(method, model=model, **chosen),
        source_face=source_face,
        face=parse_face(face),
        replacements=tuple(map(parse_replacement, replacements or [])),
        match=match,
        recognizer=recognizer,
        source_mask=source_mask,
        target_mask=target_mask,
        hair_mask=hair_mask,
        source_covered=tuple(source_covered or ()),
        source_points=source_points,
        target_points=target_points,
        frames=parse_frames(frames),
        codec=codec,
        quality=quality,
        visible_label=visible_label,
        signer=options.signer_from(certificate, key),
        force=force,
    )
    if pairs and paths:
        raise typer.BadParameter("give either photos or --pairs, not both")
    if not pairs:
        source, targets = _split(paths or [], settings)
        if not output:
            raise typer.BadParameter("say where the result goes, with -o OUT")
        many = len(targets) > 1 or any(path.is_dir() for path in paths or [])
        if not (many or options.names_a_folder(output)):
            if scheduler or record:
                raise typer.BadParameter("--scheduler and --record are for batches; give -o DIR/")
            if (frames or codec or quality) and not is_video(targets[0]):
                raise typer.BadParameter("--frames, --codec and --quality are for videos")
            with stage_bars() as progress:
                swap_file(
                    source,
                    targets[0],
                    output,
                    settings=settings,
                    progress=progress,
                    layers=layers,
                    matte=matte,
                )
            return

    if layers or matte:
        raise typer.BadParameter("--layers and --matte are for one target, and this is a batch")
    from facegraft.cli.batches import batch_options, conclude
    from facegraft.jobs.swap.folder import swap_many, swap_pairs

    how = batch_options("Swapping", record, workers, scheduler)
    if pairs:
        conclude(swap_pairs(pairs, output, settings=settings, **how))
    elif output:
        conclude(swap_many(source, targets, output, settings=settings, **how))


def parse_face(text: str | None) -> int | Literal["all"] | None:
    if text is None:
        return None
    if text.lower() == "all":
        return "all"
    if not re.fullmatch("0*[1-9][0-9]*", text):
        raise typer.BadParameter(f"{text!r} is not a number from 1, or all", param_hint="--face")
    return int(text)


def parse_frames(text: str | None) -> tuple[int, int | None] | None:
    """FIRST:LAST. Either may be left out."""
    if text is None:
        return None
    if not (match := re.fullmatch("([0-9]{0,9}):([0-9]{0,9})", text)):
        raise typer.BadParameter(f"{text!r} is not FIRST:LAST, as in 25:99", param_hint="--frames")
    return int(match[1] or 0), int(match[2]) if match[2] else None


def parse_replacement(text: str) -> Replacement:
    """N=PHOTO[:M]. A colon is part of the name unless digits end it and no file is so named."""
    match = re.fullmatch(r"([1-9][0-9]*)=((.+?)(?::([1-9][0-9]*))?)", text, re.DOTALL)
    if not match:
        raise typer.BadParameter(
            f"{text!r} is not N=PHOTO or N=PHOTO:M, with faces numbered from 1",
            param_hint="--replace",
        )
    face, whole, photo, photo_face = match.groups()
    # Shells leave the ~ of 1=~/photo.jpg as it is.
    whole, photo = map(os.path.expanduser, (whole, photo))
    if photo_face is None or Path(whole).is_file():
        return Replacement(int(face), Path(whole))
    return Replacement(int(face), Path(photo), int(photo_face))


def _split(paths: list[Path], settings: SwapSettings) -> tuple[Path | None, list[Path]]:
    """The source and the targets. A single path is the target of the replacements."""
    if len(paths) > 1:
        return paths[0], paths[1:]
    if not (paths and settings.replacements):
        raise typer.BadParameter("give SOURCE and TARGET, or TARGET and --replace, or --pairs")
    return None, paths
