import io
import os
import signal
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import facegraft as package
from facegraft.cli import COMMANDS
from facegraft.cli.progress import progress


def modules_loaded_by(*arguments):
    code = "import sys; from facegraft.cli import invoke; invoke(sys.argv[1:]); print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True
    )
    return set(result.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_is_listed_and_has_its_help(facegraft, command):
    assert f"\n  {command} " in facegraft("--help").out
    assert f"Usage: facegraft {command} " in facegraft(command, "--help").out


@pytest.mark.parametrize("arguments", [["--help"], ["swap", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    assert not modules_loaded_by(*arguments) & {"numpy", "cv2", "numba", "rich", "PIL"}


def test_the_default_swap_loads_only_what_it_needs(photos):
    package.swap("source.jpg", "target.jpg")  # Fetches the models, if this is a first run.
    loaded = modules_loaded_by("swap", "source.jpg", "target.jpg", "-o", "out.jpg")
    assert Path("out.jpg").exists()
    unneeded = {"av", "tifffile", "pillow_heif", "rich", "torch", "unearth", "huggingface_hub"}
    assert not loaded & {*unneeded, "scipy.optimize", "distributed"}


def test_the_process_ends_with_one_line_and_code_1(tmp_path):
    command = [sys.executable, "-m", "facegraft", "faces", "gone.jpg"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert line.startswith("facegraft: gone.jpg: ")
    assert (result.returncode, result.stdout) == (1, "")


def test_a_name_that_the_pipe_cannot_spell_is_escaped(photos):
    command = [
        sys.executable,
        "-m",
        "facegraft",
        "hairstyle",
        "add",
        "target.jpg",
        "--library",
        ".",
    ]
    windows_pipe = os.environ | {"PYTHONIOENCODING": "cp1252"}
    told = subprocess.check_output([*command, "--name", "Ko\u0144 ogon"], env=windows_pipe)
    assert told.startswith(b"Added Ko\\u0144 ogon")


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGHUP")
@pytest.mark.parametrize(("handler", "code"), [("SIG_DFL", 128 + signal.SIGTERM), ("SIG_IGN", 0)])
def test_closing_the_terminal_unwinds_except_under_nohup(handler, code):
    lines = [
        f"from signal import *; signal(SIGHUP, {handler})",
        "from facegraft.batch.startup import unwind_on_terminate",
        "unwind_on_terminate(); raise_signal(SIGHUP)",
    ]
    assert subprocess.run([sys.executable, "-c", "\n".join(lines)]).returncode == code


@pytest.mark.parametrize("terminal", [True, False])
def test_a_bar_shows_on_a_terminal_only(monkeypatch, terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    assert list(progress("abc", "[Doing]")) == ["a", "b", "c"]
    assert ("[Doing]" in stderr.getvalue() and "3/3" in stderr.getvalue()) == terminal
    assert bool(stderr.getvalue()) == terminal


def test_every_public_name_loads():
    assert all(getattr(package, name) for name in package.__all__)
    assert package.__version__ == version("facegraft")
    assert isinstance(package.analyze(package.sample_paths()[0]).scene, package.Scene)
