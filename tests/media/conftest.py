import json
import subprocess

import cv2
import imagecodecs
import numpy as np
import pytest

from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths


@pytest.fixture(scope="session")
def photo():
    """A small RGB portrait with odd, unequal sides."""
    pixels = cv2.resize(
        load_picture(sample_paths()[0]).pixels, (75, 51), interpolation=cv2.INTER_AREA
    )
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def deep_photo(photo):
    """The portrait at 16 bits, with noise in the low byte."""
    return photo * np.uint16(256) + np.random.default_rng(0).integers(
        0, 256, photo.shape, np.uint16
    )


@pytest.fixture(scope="session")
def adobe_rgb():
    return imagecodecs.cms_profile("adobergb")


@pytest.fixture(scope="session")
def edit():
    """Loads a file, paints a patch as a job would, and saves it. Returns the output's path."""

    def paint_and_save(path, suffix=None):
        picture = load_picture(path)
        pixels = picture.pixels.copy()
        pixels[:16, :16] = np.array([0.8, 0.6, 0.5]) * np.iinfo(pixels.dtype).max
        output = path.with_name("edited" + (suffix or path.suffix))
        picture.with_pixels(pixels).save(output)
        return output

    return paint_and_save


@pytest.fixture(scope="session")
def exiftool(tool):
    """Runs ExifTool on a file. Returns the tags that it then finds there, by "group:name"."""
    command = [tool("exiftool"), "-stay_open", "True", "-@", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:

        def execute(*arguments):
            print(*arguments, "-execute", sep="\n", file=process.stdin, flush=True)
            return "".join(iter(process.stdout.readline, "{ready}\n"))

        def run(path, *assignments):
            if assignments:
                assert "1 image files updated" in execute("-overwrite_original", *assignments, path)
            return json.loads(execute("-json", "-G0", "-a", "-validate", "-warning", "-all", path))[
                0
            ]

        yield run
        print("-stay_open", "False", sep="\n", file=process.stdin, flush=True)
