"""Whatever picture or video a command writes, ExifTool finds the label in it."""

import base64
import json
import re
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import imagecodecs
import pytest
from PIL import Image

from facegraft.cli import invoke
from facegraft.media.files import PICTURE_FORMATS, VIDEO_FORMATS, VIDEO_SUFFIXES
from facegraft.media.picture import Provenance
from tests.actors import ASTRONAUT, HOPPER, stage
from tests.clips import write_clip

REAL, SYNTHETIC = Provenance.COMPOSITE.value, Provenance.COMPOSITE_SYNTHETIC.value
SWAPS = [f"swap a.jpg b.jpg -o out/x{suffix}" for suffix in PICTURE_FORMATS]
VIDEO_SWAPS = [f"swap a.jpg clip.mp4 -o out/x{suffix}" for suffix in VIDEO_FORMATS]
JOBS = {
    "every picture format": (SWAPS, REAL),
    "every video format": (VIDEO_SWAPS, REAL),
    "layers": (["swap a.jpg b.jpg -o out/x.png --layers out/layers --method blanz"], REAL),
    "faces": (["faces b.jpg -o out/x.jpg", "faces clip.mp4 -o out/y.jpg"], REAL),
    "segment": (["segment a.jpg -o out", "segment a.jpg -o out/x.jpg --overlay"], REAL),
    "reconstruct": ([f"reconstruct a.jpg -o out/x.{kind}" for kind in ("face", "obj")], REAL),
    "glb": (["reconstruct a.jpg -o out/x.glb"], REAL),
    "frontalize": (["frontalize a.jpg -o out/x.jpg"], REAL),
    "try-on": (["hairstyle add b.jpg --name b --library out", "try-on a.jpg out -o out/x"], REAL),
    "batch": (["swap a.jpg in -o out --workers 1"], REAL),
    "augment": (["augment in -o out --workers 1"], REAL),
    "label": (["label clip.mp4 -o out --frames 1"], REAL),
    "anonymize": (["anonymize a.jpg -o out/x.jpg", "anonymize clip.mp4 -o out/x.mp4"], SYNTHETIC),
    "audit": (["anonymize a.jpg -o x.jpg", "audit a.jpg x.jpg -o out"], None),
}


@pytest.fixture(autouse=True)
def _unlabelled_inputs(tmp_path, monkeypatch):
    """The photos have a colour profile, as most do."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name, who in ("a.jpg", ASTRONAUT), ("b.jpg", HOPPER):
        Image.fromarray(stage((who, 160))).save(name, icc_profile=imagecodecs.cms_profile("srgb"))
        shutil.copy(name, "in")
    write_clip(Path("clip.mp4"), [stage((HOPPER, 150 + 3 * n)) for n in range(6)])


def embedded_pictures(path):
    """The suffix and the bytes of each picture within a file of another kind."""
    if path.suffix in (".face", ".hairstyle"):
        with zipfile.ZipFile(path) as archive:
            yield from ((".png", archive.read(n)) for n in archive.namelist() if n.endswith(".png"))
    elif path.suffix == ".html":
        found = re.findall(r"data:image/jpeg;base64,([\w+/=]+)", path.read_text("utf-8"))
        yield from ((".jpg", base64.b64decode(text)) for text in found)
    elif path.suffix == ".glb":
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        scene, binary = json.loads(data[20 : 20 + length]), data[28 + length :]
        for view in (scene["bufferViews"][image["bufferView"]] for image in scene["images"]):
            yield ".png", binary[view.get("byteOffset", 0) :][: view["byteLength"]]


def labels(folder, tool):
    """For each picture and video, the digital source type that ExifTool reads."""
    for path in list(folder.rglob("*.*")):
        for number, (suffix, data) in enumerate(embedded_pictures(path)):
            Path(f"{path}-{number}{suffix}").write_bytes(data)
    media = [
        path for path in folder.rglob("*") if path.suffix in {*PICTURE_FORMATS, *VIDEO_SUFFIXES}
    ]
    listing = subprocess.check_output([tool("exiftool"), "-json", "-DigitalSourceType", *media])
    # Matroska puts keys in capitals.
    files = ({key.lower(): tags[key] for key in tags} for tags in json.loads(listing))
    return {tags["sourcefile"]: tags.get("digitalsourcetype") for tags in files}


@pytest.mark.parametrize(("lines", "label"), JOBS.values(), ids=JOBS)
def test_all_that_a_job_writes_is_labelled(tool, lines, label):
    for line in lines:
        assert invoke(line.split()) == 0, line
    found = labels(Path("out"), tool)
    assert len(found) >= (len(lines) if label else 1)
    allowed = [label] if label else [REAL, SYNTHETIC]
    assert {path: read for path, read in found.items() if read not in allowed} == {}


def test_the_inputs_have_no_label(tool):
    shutil.copy("clip.mp4", "in")
    assert list(labels(Path("in"), tool).values()) == [None] * 3
