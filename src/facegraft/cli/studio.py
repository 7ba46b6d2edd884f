"""`facegraft studio`: every job in the browser."""

from pathlib import Path
from typing import Annotated

import typer

from facegraft.cli.progress import say
from facegraft.errors import InputError, MissingExtraError


def command(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    library: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The hairstyles. By default, in your data folder."),
    ] = None,
    label_set: Annotated[
        Path | None,
        typer.Option(metavar="SET", help="A label set to correct or add to, or a new folder."),
    ] = None,
    review: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="IN OUT", help="Review the run of `anonymize` from IN to OUT."),
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="That run's --record, if it had one.")
    ] = None,
    max_upload_mb: Annotated[
        int, typer.Option(metavar="N", min=1, help="The largest file that it takes.")
    ] = 1000,
) -> None:
    """Open a page for every job, with corrections by hand. Only this computer can reach it."""
    import webbrowser
    from importlib.util import find_spec
    from threading import Thread

    if record and not review:
        raise InputError("--record names the record of a run; give that run with --review IN OUT")
    if not find_spec("nicegui"):
        raise MissingExtraError("the studio", "studio")

    from platformdirs import user_data_path

    from facegraft.jobs.swap.photo import swap
    from facegraft.media.samples import sample_paths
    from facegraft.method import PRESETS
    from facegraft.studio.editing.review import open_run
    from facegraft.studio.server import listen, serve
    from facegraft.studio.settings import Settings
    from facegraft.training.label_set import LabelSet

    def announce(address: str) -> None:
        print(f"The studio is at {address} (Ctrl-C closes it)", flush=True)
        if not no_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    try:
        listener = listen(port)
    except OSError:
        raise InputError(f"port {port} is taken or not allowed; choose another --port") from None
    with listener:
        settings = Settings(
            library=library or user_data_path("facegraft", appauthor=False) / "hairstyles",
            label_set=LabelSet.open_or_create(label_set) if label_set else None,
            max_upload_mb=max_upload_mb,
            run=open_run(*review, record) if review else (),
        )
        # Models are fetched and kernels compiled now, so that a first swap waits for neither.
        say("Starting the studio; the first time, this takes a minute or two.")
        for method in PRESETS:
            swap(*sample_paths(), method=method)
        serve(listener, settings, announce)
