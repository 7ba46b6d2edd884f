"""`facegraft label`: training data from the motion in videos."""

from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli.progress import progress_bar


def command(
    videos: Annotated[list[Path], typer.Argument(metavar="VIDEO...")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="SET", help="A new folder, or a set to add to."),
    ],
    frames: Annotated[
        int, typer.Option(metavar="N", min=1, help="Evenly spaced frames from each video.")
    ] = 20,
    force: Annotated[
        bool, typer.Option("--force", help="Label a video again, losing corrections to its frames.")
    ] = False,
) -> None:
    """Label the main face by the regions that move with it, for `facegraft train segmenter`.

    Regions can then be clicked in or out in `facegraft studio`.
    """
    from facegraft.errors import InputError
    from facegraft.training.video_labels import label_video

    if len({video.stem for video in videos}) < len(videos):
        raise InputError("two videos have one name, which their frames would share; rename one")
    for video in videos:
        with progress_bar(f"Labelling {video.name}") as update:
            label_set = label_video(video, output, frames=frames, force=force, progress=update)
    print(f"{output}: {len(label_set.names)} frames")
