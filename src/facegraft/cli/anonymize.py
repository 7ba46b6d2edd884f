"""`facegraft anonymize`: a photo, a video or a folder."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli import options
from facegraft.jobs.anonymize.outcome import Area, SearchKind, Style


def command(
    given: Annotated[Path, typer.Argument(metavar="IN", help="A photo, a video or a folder.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="The new file, or a folder.")
    ],
    keep: Annotated[
        list[Path] | None,
        typer.Option(metavar="PHOTO", help="Spare this person, who consented. Can be repeated."),
    ] = None,
    style: Annotated[
        Style, typer.Option(help="Draw a stranger's face, or hide the face in another way.")
    ] = "replace",
    area: Annotated[Area, typer.Option(help="Hide the face alone, or the whole head.")] = "face",
    search: Annotated[
        SearchKind,
        typer.Option(help="The bundled search needs no download of YuNet, and misses more faces."),
    ] = "full",
    seed: options.Seed = 0,
    rename: Annotated[
        bool, typer.Option("--rename", help="Drop the names of files and folders.")
    ] = False,
    key: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Give each person one new face in all files. FILE is a CSV of file and person; "
            "if it does not exist, it is written by clustering.",
        ),
    ] = None,
    corrections: Annotated[
        Path | None,
        typer.Option(
            metavar="CSV", help="Missed faces, as rows of file, left, top, width, height."
        ),
    ] = None,
    keep_audio: Annotated[
        bool, typer.Option("--keep-audio", help="Keep the sound of videos, voices included.")
    ] = False,
    keep_time: Annotated[
        bool, typer.Option("--keep-time", help="Keep the time at which each file was taken.")
    ] = False,
    recognizer: options.RecognizerFile = None,
    visible_label: options.VisibleLabel = False,
    certificate: options.Certificate = None,
    signing_key: options.PrivateKey = None,
    force: Annotated[
        bool,
        typer.Option(
            "--force", help="Replace outputs that were edited, or that facegraft did not make."
        ),
    ] = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    record: options.Record = None,
) -> None:
    """Replace every face in IN with one that is nobody's, and cover those that cannot be fitted.

    Hair, body, voice and context still identify people. Check the result with `facegraft audit`.
    """
    from facegraft.cli.batches import batch_options, conclude
    from facegraft.cli.progress import say, stage_bars
    from facegraft.jobs.anonymize.files import AnonymizeSettings
    from facegraft.jobs.anonymize.folder import anonymize_files

    settings = AnonymizeSettings(
        seed=seed,
        style=style,
        area=area,
        search=search,
        keep_time=keep_time,
        keep=tuple(keep or ()),
        recognizer=recognizer,
        audio=keep_audio,
        visible_label=visible_label,
        signer=options.signer_from(certificate, signing_key),
        force=force,
    )
    how = batch_options("Anonymizing", record, workers, scheduler)
    if not given.is_dir():
        del how["progress"]
    with stage_bars() as video_progress:
        summary = anonymize_files(
            given,
            output,
            settings=settings,
            rename=rename,
            key=key,
            corrections=corrections,
            video_progress=None if given.is_dir() else video_progress,
            **how,
        )
    if summary.failures and not given.is_dir():
        say(f"facegraft: {summary.failures[0].error}")
        raise typer.Exit(1)
    counts = Counter(face.status for file in summary.files for face in file.faces)
    told = ", ".join(f"{counts[status]} {status}" for status in ("replaced", "covered", "spared"))
    print(f"Faces: {told}.")
    if bare := [file for file in summary.files if not (file.faces or file.error)]:
        others = f" and {len(bare) - 1} more files" if len(bare) > 1 else ""
        say(f"No face was found in {bare[0].original}{others}; check with `facegraft audit`.")
    if near := sum(bool(face.near_match) for file in summary.files for face in file.faces):
        say(f"Near matches for --keep, which are hidden: {near}; decide with `facegraft audit`.")
    conclude(summary)
