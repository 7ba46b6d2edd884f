import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from PIL import Image

from facegraft.cli import invoke
from facegraft.media.samples import sample_paths


class Run(NamedTuple):
    code: int
    out: str
    errors: list[str]


@pytest.fixture
def facegraft(capsys):
    """Runs a command line in this process. `errors` are the lines of stderr."""

    def run(*arguments):
        code = invoke([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return Run(code, out, err.splitlines())

    return run


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Works in a folder of source.jpg, target.jpg, both side by side in group.png, and wall.png."""
    monkeypatch.chdir(tmp_path)
    group = Image.new("RGB", (1024, 512))
    for left, name, sample in zip((0, 512), ("target", "source"), sample_paths(), strict=True):
        shutil.copy(sample, f"{name}.jpg")
        with Image.open(sample) as image:
            group.paste(image, (left, 0))
    group.save("group.png", compress_level=1)
    Image.new("RGB", (200, 200), "grey").save("wall.png")
    return Path.cwd()
