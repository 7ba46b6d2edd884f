"""The command line. Each command is the `command` of the module of its name, loaded on demand."""

import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from facegraft.batch.outcome import describe_error
from facegraft.batch.startup import BLAS_THREAD_LIMITS, log_to, take_over_process
from facegraft.cli.progress import StderrHandler, say
from facegraft.errors import FacegraftError

COMMANDS = {
    "swap": "Put the face of one photo into another.",
    "faces": "List the faces of a photo, numbered from left to right.",
    "best-take": "Make one photo of a burst, with everybody's eyes open.",
    "reconstruct": "Make a 3D face from photos: a .face file or a mesh.",
    "frontalize": "Show a face frontal, neutral and evenly lit.",
    "hairstyle": "Keep a library of hairstyles.",
    "try-on": "Show a customer in other hairstyles.",
    "anonymize": "Replace every face with one that is nobody's.",
    "audit": "Show what anonymize did, the most doubtful first.",
    "augment": "Grow a data set by swapping its photos at random.",
    "segment": "Write masks of the visible face.",
    "label": "Label the face in a video, as training data.",
    "train": "Train the segmenter.",
    "evaluate": "Measure swaps and masks, as the papers do.",
    "studio": "Do every job in the browser, with corrections by hand.",
    "models": "List the models with their licences, and fetch them for use offline.",
}


def main() -> None:
    """The entry point of the `facegraft` process."""
    take_over_process()
    # The matrices are small: BLAS's threads cost more to start and to wake than they save.
    for name in BLAS_THREAD_LIMITS:
        os.environ.setdefault(name, "1")
    # A pipe on Windows has a code page, which lacks most letters that a name can hold.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    exit_code = invoke()
    # Spares the interpreter a last walk over everything that was loaded.
    gc.freeze()
    sys.exit(exit_code)


def invoke(arguments: list[str] | None = None) -> int:
    """Run one command line and return its exit code.

    By default it is the process's own, in which Typer expands `*.jpg` and `~` on Windows.
    """
    chosen = next(iter(sys.argv[1:] if arguments is None else arguments), "")
    debug = bool(os.environ.get("FACEGRAFT_DEBUG"))
    log_to(StderrHandler(), logging.DEBUG if debug else logging.INFO)
    try:
        _build_app(chosen)(arguments, prog_name="facegraft")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (FacegraftError, OSError, MemoryError) as error:
        if debug:
            raise
        say(f"facegraft: {describe_error(error)}")
        return 1
    return 0


def _build_app(chosen: str) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    if chosen not in COMMANDS:
        for name, summary in COMMANDS.items():
            app.command(name, short_help=summary)(lambda: None)
        return app
    command = import_module(f"facegraft.cli.{chosen.replace('-', '_')}").command
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=chosen, no_args_is_help=True)
    else:
        app.command(chosen)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"facegraft {version('facegraft')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Exchange faces in photos and video through an explicit 3D model."""
