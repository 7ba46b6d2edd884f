from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facegraft import analyze, load_face, load_picture
from facegraft.media.writing import is_labelled
from facegraft.perception.guided import NAMED_POINTS
from facegraft.storage.hairstyles import load_hairstyle

pytestmark = pytest.mark.usefixtures("photos")


def pixels(path):
    return load_picture(path).pixels.astype(int)


def write_points(path, landmarks):
    rows = (
        f"{name}, {x:.1f}, {y:.1f}"
        for name, (x, y, _) in zip(
            NAMED_POINTS, landmarks.points_px[list(NAMED_POINTS.values())], strict=True
        )
    )
    Path(path).write_text("\n".join(rows))


def test_a_face_file_is_a_source_for_every_job(facegraft):
    assert facegraft("reconstruct", "source.jpg", "-o", "me.face").code == 0
    Path("pairs.csv").write_text("me.face,target.jpg,row.png")
    for line in (
        "swap source.jpg target.jpg -o photo.png",
        "swap me.face target.jpg -o face.png",
        "swap me.face target.jpg -o eyes.png --region eyes",
        "swap group.png --replace 1=me.face -o group-out.png",
        "swap --pairs pairs.csv --workers 1",
        "frontalize me.face -o front.png",
        "try-on me.face target.jpg -o styles",
        "reconstruct me.face -o me.glb",
    ):
        assert facegraft(*line.split()).code == 0, line
    assert np.array_equal(pixels("row.png"), pixels("face.png"))
    from_photo, from_target = (
        np.abs(pixels("face.png") - pixels(p)).mean() for p in ("photo.png", "target.jpg")
    )
    assert from_photo < from_target / 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reconstruct source.jpg -o me.stl", "me.stl: the name gives no format"),
        ("reconstruct wall.png -o me.face", "wall.png: no face found"),
        ("reconstruct source.jpg wall.png -o me.face --face 2", "source.jpg: has no face 2"),
        ("reconstruct source.jpg -o me.face --points 2=p.txt", "p.txt: is for photo 2"),
        ("reconstruct source.jpg other.face -o me.face", "other.face: is finished"),
        ("swap missing.face target.jpg -o me.png", "missing.face: cannot be read"),
        ("swap a.face target.jpg -o me.png --source-face 2", "a.face: holds one finished face"),
        ("swap source.jpg target.jpg -o me.png --target-points none.txt", "none.txt: cannot be"),
        ("swap source.jpg target.jpg -o me.png --target-points p --face 1", "chooses the face"),
        ("swap source.jpg target.jpg -o me/face.png --layers me", "the name of a layer"),
    ],
)
def test_a_mistake_is_told_in_one_line_and_writes_nothing(facegraft, line, message):
    run = facegraft(*line.split())
    assert run.code == 1
    assert len(run.errors) == 1
    assert message in run.errors[0]
    assert not list(Path().glob("me*"))


@pytest.mark.parametrize("options", ["auto", "nirkin", "blanz", "auto --face all --visible-label"])
def test_the_layers_stack_to_the_result(facegraft, options):
    line = f"swap target.jpg group.png -o out.png --layers layers --method {options}"
    assert facegraft(*line.split()).code == 0
    stack = Image.new("RGBA", (1024, 512))
    for name in ("background", "face", "hair"):
        assert is_labelled(f"layers/{name}.png")
        with Image.open(f"layers/{name}.png") as layer:
            stack.alpha_composite(layer)
    assert np.abs(np.asarray(stack)[..., :3] - pixels("out.png")).max() <= 3
    assert np.abs(pixels("layers/background.png") - pixels("out.png")).max() > 50


def test_points_choose_the_faces(facegraft):
    for number in (1, 2):
        write_points(f"{number}.txt", analyze("group.png", face=number).landmarks)
    both = ("swap", "group.png", "group.png", "-o")
    assert (
        facegraft(*both, "a.png", "--source-points", "2.txt", "--target-points", "1.txt").code == 0
    )
    assert facegraft(*both, "b.png", "--source-face", "2", "--face", "1").code == 0
    by_points, by_numbers = (pixels(name) - pixels("group.png") for name in ("a.png", "b.png"))
    assert not by_points[:, 512:].any()
    assert np.abs(by_points - by_numbers).sum() < 0.5 * np.abs(by_numbers).sum()


def test_points_place_a_face_where_no_network_sees_one(facegraft):
    landmarks = analyze("target.jpg").landmarks
    Image.new("RGB", (512, 512), "tan").save("canvas.png")
    write_points("points.txt", landmarks)
    line = "swap source.jpg canvas.png -o out.png --target-points points.txt"
    assert facegraft(*line.split()).code == 0
    y, x = np.nonzero(np.abs(pixels("out.png") - pixels("canvas.png")).max(axis=2) > 15)
    assert len(x) > 500
    assert np.hypot(*np.subtract((x.mean(), y.mean()), landmarks.centre_px)) < 15


@pytest.mark.parametrize("photos_given", ["wall.png source.jpg", "source.jpg wall.png"])
def test_a_photo_without_a_face_is_named_and_the_others_serve(facegraft, photos_given):
    assert facegraft("reconstruct", "source.jpg", "-o", "alone.face").code == 0
    run = facegraft("reconstruct", *photos_given.split(), "-o", "me.face")
    assert run.code == 0
    assert "wall.png: no face found, so it is left out" in run.errors[0]
    assert np.array_equal(*(load_face(name).vertices_mm for name in ("me.face", "alone.face")))
    run = facegraft(*f"hairstyle add {photos_given} --name bob --library styles".split())
    assert "(1 view)" in run.out
    assert "wall.png: no face found" in run.errors[0]


def test_points_place_the_face_in_any_photo_of_a_hairstyle(facegraft):
    smaller = analyze("group.png", face=1).landmarks
    assert analyze("group.png").landmarks.centre_px[0] > 512 > smaller.centre_px[0]
    write_points("p.txt", smaller)
    line = "hairstyle add source.jpg group.png --name bob --library styles --points"
    assert facegraft(*line.split(), "p.txt").code == 2
    assert facegraft(*line.split(), "2=p.txt").code == 0
    found = load_hairstyle("styles/bob.hairstyle").views[1].analysis.landmarks
    assert found.centre_px == pytest.approx(smaller.centre_px, abs=5)
