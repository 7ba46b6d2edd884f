import csv
import json
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from facegraft import load_picture, sample_paths

FACE = np.s_[85:145, 85:140]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Works beside "in", which holds one person in Ann Lee/1.png and in Ann Lee/2.png."""
    monkeypatch.chdir(tmp_path)
    Path("in/Ann Lee").mkdir(parents=True)
    head = load_picture(sample_paths()[0]).pixels[8:232, 114:338]
    for name, gain in (("1", 1), ("2", 0.99)):
        Image.fromarray((head * gain).astype(np.uint8)).save(f"in/Ann Lee/{name}.png")


@pytest.fixture
def anonymize(folder, facegraft):
    return lambda *options: facegraft("anonymize", "in", "-o", "out", "--workers", 1, *options)


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def difference(first, second):
    return cv2.absdiff(load_picture(first).pixels, load_picture(second).pixels)[FACE].mean()


def test_a_folder_is_mirrored_and_each_face_is_recorded_elsewhere(anonymize):
    Path("in/names.txt").write_text("Ann Lee")
    run = anonymize("--record", "record.jsonl")
    assert run.code == 0
    assert "2 replaced, 0 covered, 0 spared" in run.out
    assert any("Left out" in line and "names.txt" in line for line in run.errors)
    assert files_in("out") == ["Ann Lee/1.png", "Ann Lee/2.png"]
    assert difference("out/Ann Lee/1.png", "out/Ann Lee/2.png") > 6, "files cannot be linked"
    lines = map(json.loads, Path("record.jsonl").read_text().splitlines())
    assert [line["details"]["faces"][0]["status"] for line in lines] == ["replaced"] * 2
    again = anonymize("--record", "record.jsonl")
    assert "2 replaced" in again.out
    assert "2 skipped" in again.out


def test_metadata_passes_by_allow_list(folder, facegraft):
    exif = Image.Exif()
    exif[0x013B], exif[0x010E] = "SECRET artist", "SECRET caption"
    exif.get_ifd(0x8769).update({0xA431: "SECRET serial", 0x9003: "2020:01:02 03:04:05"})
    exif.get_ifd(0x8825).update({1: "N", 2: (48.0, 8.0, 0.0)})
    with Image.open("in/Ann Lee/1.png") as image:
        image.save("a.jpg", exif=exif, comment="SECRET comment", xmp=b"<x>SECRET tag</x>")
    with Path("a.jpg").open("ab") as file:
        file.write(b"SECRET motion photo")
    assert facegraft("anonymize", "a.jpg", "-o", "b.jpg").code == 0
    assert b"SECRET" not in Path("b.jpg").read_bytes()
    with Image.open("b.jpg") as image:
        assert not image.getexif().get_ifd(0x8825)
        assert not image.getexif().get_ifd(0x8769).get(0x9003)
        assert b"compositeSynthetic" in image.info["xmp"]
    assert facegraft("anonymize", "a.jpg", "-o", "c.jpg", "--keep-time").code == 0
    with Image.open("c.jpg") as image:
        assert image.getexif().get_ifd(0x8769)[0x9003] == "2020:01:02 03:04:05"


def test_a_file_that_fails_leaves_neither_an_old_output_nor_a_copy(anonymize):
    anonymize()
    Path("in/Ann Lee/1.png").write_bytes(Path("in/Ann Lee/1.png").read_bytes()[:3000])
    Path("in/copied.jpg").write_text("not a picture")
    Path("in/theirs.jpg").write_text("nor this")
    shutil.copy("in/copied.jpg", "out")
    shutil.copy("in/Ann Lee/2.png", "out/Ann Lee")
    Path("out/theirs.jpg").write_text("the user's own")
    run = anonymize()
    assert run.code == 1
    assert "1 done, 3 failed" in run.out
    assert files_in("out") == ["Ann Lee/2.png", "theirs.jpg"]
    assert difference("in/Ann Lee/2.png", "out/Ann Lee/2.png") > 8
    assert any("check them" in line and "theirs.jpg" in line for line in run.errors)


def test_an_input_is_never_replaced_or_withdrawn(folder, facegraft):
    facegraft("anonymize", "in/Ann Lee/1.png", "-o", "once.png")
    content = Path("once.png").read_bytes()
    run = facegraft("anonymize", "once.png", "-o", "./once.png", "--force")
    assert (run.code, len(run.errors)) == (1, 1)
    assert Path("once.png").read_bytes() == content


def test_rename_leaves_no_name_in_any_path(anonymize):
    anonymize()
    assert anonymize("--rename").code == 0
    names = [path.name for path in Path("out").rglob("*")]
    assert len(names) == 2
    assert all(re.fullmatch(r"[0-9a-f]{16}\.png", name) for name in names)
    assert "2 skipped" in anonymize("--rename").out


@pytest.mark.parametrize("option", ["--record", "--key", "--corrections"])
def test_nothing_that_identifies_goes_among_the_outputs(anonymize, option):
    run = anonymize(option, "out/sub/../file")
    assert run.code == 1
    assert "must not be in out" in run.errors[0]
    assert not Path("out").exists()


def test_a_table_of_who_is_who_gives_one_face_that_needs_the_secret(anonymize):
    table = "\ufeffPerson;File\r\nann;Ann Lee\\1.png\r\n\r\nann;in/Ann Lee/2.png\r\n".encode()
    Path("who.csv").write_bytes(table)
    assert anonymize("--key", "who.csv").code == 0
    assert Path("who.csv").read_bytes() == table
    assert difference("out/Ann Lee/1.png", "out/Ann Lee/2.png") < 4
    assert "2 skipped" in anonymize("--key", "who.csv").out
    shutil.copy("out/Ann Lee/1.png", "first.png")
    Path("who.csv.secret").write_text("another secret" * 5)
    anonymize("--key", "who.csv")
    assert difference("out/Ann Lee/1.png", "first.png") > 4


@pytest.mark.parametrize(
    ("option", "table", "told"),
    [
        ("--key", "file,person\nelsewhere.png,ann", "names none of the inputs"),
        ("--key", "file,person\nAnn Lee,ann\nAnn Lee/1.png,bob", "lines 2 and 3"),
        ("--key", "", "has no rows"),
        ("--corrections", "Ann Lee/3.png,1,1,9,9", "line 1: 'Ann Lee/3.png' is none of the inputs"),
        ("--corrections", "Ann Lee/1.png,1,1,wide,9", "width is 'wide'"),
        ("--corrections", "Ann Lee/1.png,1,1,9,nan", "height is 'nan'"),
        ("--corrections", "Ann Lee/1.png;1;1;1.380;9", "width is '1.380'"),
        ("--corrections", "Ann Lee/1.png,1,1,0,9", "the box is empty"),
        ("--corrections", "Ann Lee/1.png,1,1,9,9,blur", "no action 'blur'"),
    ],
)
def test_a_table_that_cannot_be_followed_stops_the_run(anonymize, option, table, told):
    Path("table.csv").write_text(table)
    run = anonymize(option, "table.csv")
    assert (run.code, len(run.errors)) == (1, 1)
    assert told in run.errors[0]
    assert not Path("out").exists()


def test_a_key_is_refused_with_a_style_that_draws_no_face(anonymize):
    run = anonymize("--key", "key.csv", "--style", "blur")
    assert (run.code, len(run.errors)) == (1, 1)
    assert "leave out the key or the style" in run.errors[0]
    assert not Path("key.csv").exists()


def test_clustering_writes_a_key_that_later_files_join(shared, facegraft, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ("Abel_Pacheco", "Akhmed_Zakayev")
    albums = [sorted((shared / "data/lfw/images" / name).iterdir()) for name in names]
    waves = {"first": [*albums[0][:2], albums[1][0]], "second": [albums[1][1]]}
    options = (
        "--key",
        "key.csv",
        "--recognizer",
        shared / "judge/mobilefacenet.onnx",
        "--workers",
        1,
    )
    for wave, photos in waves.items():
        Path(wave).mkdir()
        for photo in photos:
            shutil.copy(photo, wave)
        assert facegraft("anonymize", wave, "-o", f"out/{wave}", *options).code == 0
        shutil.rmtree(wave)
    with Path("key.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if abs(int(row["x"]) - 125) < 30]
    people = {(Path(row["file"]).name[:4], row["person"]) for row in rows}
    assert len(rows) == 4
    assert len(people) == len({person for _, person in people}) == 2


def test_audit_puts_the_doubtful_first_and_its_correction_lasts(anonymize, facegraft):
    Image.fromarray(np.mgrid[:90, :90][0].astype(np.uint8)).save("in/zz & <b>.png")
    Path("in/bad.jpg").write_text("not a picture")
    anonymize()
    shutil.copy("in/Ann Lee/2.png", "out/Ann Lee")
    assert facegraft("audit", "in", "out", "-o", "report").code == 0
    page = Path("report/index.html").read_text()
    headings = ["Not among the outputs", "Ann Lee/2.png", "zz &amp; &lt;b&gt;.png", "Ann Lee/1.png"]
    assert re.findall("<h2>(.*?)</h2>", page) == headings
    assert page.count("<img") == 6
    assert "may be an original" in page
    assert "must not be in out" in facegraft("audit", "in", "out", "-o", "out/report").errors[0]

    with Path("report/corrections.csv").open("a") as table:
        table.write("zz & <b>.png,10,20,30,40\n")
    assert "2 done, 1 skipped" in anonymize("--corrections", "report/corrections.csv").out
    assert "1 covered" in anonymize("--seed", 5).out
    assert np.ptp(load_picture("out/zz & <b>.png").pixels[20:60, 10:40]) == 0
    facegraft("audit", "in", "out", "-o", "report")
    assert "10,20,30,40" in Path("report/corrections.csv").read_text()
