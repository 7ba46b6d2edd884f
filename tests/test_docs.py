"""The manual is true: its examples run, its options exist and its links lead somewhere."""

import re
import shlex
import shutil
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest
import typer
from PIL import Image

from facegraft.cli import COMMANDS, _build_app, invoke
from facegraft.media.samples import sample_paths
from tests.actors import ASTRONAUT, HOPPER, stage
from tests.clips import write_clip

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"--[a-z][\w-]*")
# These are parsed and not run: they serve, train, fetch a model, or need the user's own files.
ONLY_PARSED = re.compile(
    r"^(studio|train|models|evaluate) |--(scheduler|match|keep|key|c2pa-key) |\.(onnx|h5) "
)
FOLDERS_OF_PHOTOS = {"photos", "posters", "data", "faces"}


def blocks(page, *languages):
    return [code for said, code in FENCE.findall(page.read_text("utf-8")) if said in languages]


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def command_lines(page):
    """The words of each `facegraft` command, after the settings that come before it."""
    script = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.split(r"\n|&&", script):
        words = shlex.split(line, comments=True)
        settings = [word for word in words[:1] if re.match("[A-Z_]+=", word)]
        if words and Path(words[len(settings)]).name == "facegraft":
            yield settings, words[len(settings) + 1 :]


def pages_with(find):
    pages = [page for page in PAGES if list(find(page))]
    assert pages
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@cache
def commands():
    """Each command and subcommand, by the words that call it."""
    found = {(): typer.main.get_command(_build_app(""))}
    for name in COMMANDS:
        found[name,] = command = typer.main.get_command(_build_app(name)).commands[name]
        found |= {(name, word): sub for word, sub in getattr(command, "commands", {}).items()}
    return found


@pytest.fixture
def _samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for sample, name in zip(sample_paths(), ("source.jpg", "target.jpg"), strict=True):
        shutil.copy(sample, name)


def supply(path):
    """Make a stand-in for an input that an example names."""
    if path.exists():
        return
    if path.suffix in (".mp4", ".mov", ".mkv"):
        write_clip(path, [stage((ASTRONAUT, 80 + 2 * n), (HOPPER, 240)) for n in range(8)])
    elif path.stem in ("group", "party"):
        Image.fromarray(stage((ASTRONAUT, 80), (HOPPER, 240))).save(path)
    elif path.suffix == ".jpg":
        shutil.copy("source.jpg", path)
    elif path.name in ("pairs.csv", "pairings.csv"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{Path.cwd()}/source.jpg,{Path.cwd()}/target.jpg,out/1.jpg\n")
    elif path.name in FOLDERS_OF_PHOTOS:
        path.mkdir()
        for name in "source.jpg", "target.jpg":
            shutil.copy(name, path)


@pages_with(lambda page: blocks(page, "python"))
@pytest.mark.usefixtures("_samples")
def test_python_examples_run(page):
    names = {"__name__": "__main__"}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code, f"{page.name}, example {number}", "exec"), names)


@pages_with(command_lines)
@pytest.mark.usefixtures("_samples")
def test_commands_run_or_at_least_parse(page):
    for settings, words in command_lines(page):
        if settings or ONLY_PARSED.search(" ".join(words) + " "):
            name = max((n for n in commands() if n == tuple(words[: len(n)])), key=len)
            commands()[name].make_context("facegraft", words[len(name) :])
            continue
        outputs = {after for word, after in pairwise(words) if word == "-o"}
        for word in set(words[1:]) - outputs:
            supply(Path(re.sub(r"^\d+=|:\d+$", "", word)))
        assert invoke(words) == 0, shlex.join(words)
        assert all(Path(output).exists() for output in outputs), shlex.join(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_options_named_in_the_text_exist(page):
    known = {"--help"}
    for command in commands().values():
        known.update(*(each.opts + each.secondary_opts for each in command.params))
    spans = re.findall(r"`((?:--|facegraft )[^`]*)`", prose(page))
    named = {option for span in spans for option in OPTION.findall(span)}
    # Those of the benchmarks, and of the other programs that the page's examples call.
    others = [*blocks(page, "sh"), *(p.read_text("utf-8") for p in ROOT.glob("benchmarks/*.py"))]
    assert named - known - set(OPTION.findall(" ".join(others))) == set()


def anchors(page):
    titles = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def resolves(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link)] == []
