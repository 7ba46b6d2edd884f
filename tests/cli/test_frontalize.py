import json
import shutil
from pathlib import Path

import pytest

from facegraft import load_picture
from facegraft.media.writing import is_labelled

pytestmark = pytest.mark.usefixtures("photos")


def test_a_folder_is_mirrored_and_a_photo_without_a_face_is_reported(facegraft):
    Path("in/deep").mkdir(parents=True)
    for photo, place in (("source.jpg", "in"), ("group.png", "in/deep"), ("wall.png", "in")):
        shutil.copy(photo, place)
    run = facegraft("frontalize", "in", "-o", "out", "--workers", "1")
    assert run.code == 1
    assert "wall.png: no face found" in run.errors[0]
    written = sorted(path for path in Path("out").rglob("*") if path.is_file())
    assert written == [Path("out/deep/group.png"), Path("out/source.jpg")]
    assert all(map(is_labelled, written))
    assert load_picture(written[0]).pixels.shape == (640, 512, 3)


def test_neither_the_photo_nor_the_portrait_is_replaced(facegraft):
    for output in ("source.jpg", "target.jpg"):
        run = facegraft(
            "frontalize", "source.jpg", "--portrait", "target.jpg", "-o", output, "--force"
        )
        assert "is an input" in run.errors[0]


def test_the_evaluation_reports_each_angle(facegraft, shared):
    for folder, view in (("gallery", "neutral_front"), ("probes/left", "neutral_left_3quarter")):
        Path(folder).mkdir(parents=True)
        for name in ("002.jpg", "008.jpg", "030.jpg"):
            shutil.copy(shared / "data/london" / view / name, folder)
    shutil.copy("wall.png", "probes/002_wall.png")
    line = "evaluate frontal gallery probes -o report --workers 1 --recognizer"
    assert facegraft(*line.split(), shared / "judge/mobilefacenet.onnx").code == 0
    angles = json.loads(Path("report/figures.json").read_text())["angles"]
    assert angles["all"] == {"probes": 4, "without": 75, "with_front_view": 75}
    assert angles["no face found"]["with_front_view"] == 0
    assert Path("report/index.html").read_text().count("<img") == 4
