"""What one run leaves to the next. The pictures have no faces, so that runs are quick."""

import base64
import json
import logging
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from facegraft import AnonymizeSettings, Correction, anonymize_files, audit, load_picture
from facegraft.batch.fingerprint import digest_file
from facegraft.batch.record import default_record, read_record
from facegraft.errors import InputError
from facegraft.jobs.anonymize.key.table import pseudonyms_from
from facegraft.jobs.anonymize.ledger import read_outcomes
from facegraft.jobs.anonymize.listing import Listing
from facegraft.jobs.anonymize.outcome import FaceOutcome

FIRST, SECOND = "a.png,10,20,30,40,cover", "a.png,55,20,30,40,add"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    caplog.set_level(logging.INFO, "facegraft")
    Path("in").mkdir()
    Image.fromarray(np.mgrid[:90, :90][0].astype(np.uint8)).save("in/a.png")


def run(table=None, *, given="in", to="out", force=False, **options):
    if table is not None:
        Path("table.csv").write_text(table)
        options["corrections"] = "table.csv"
    settings = AnonymizeSettings(search="bundled", force=force)
    return anonymize_files(given, to, settings=settings, workers=1, **options)


def covered(folder="out"):
    """Whether the places of FIRST and SECOND are."""
    pixels = load_picture(next(Path(folder).glob("*.png"))).pixels
    return tuple(bool(np.ptp(pixels[25:55, x : x + 20, 0]) == 0) for x in (15, 60))


def retouch(path):
    picture = load_picture(path)
    pixels = picture.pixels.copy()
    pixels[70:80, 70:80] = 255
    replace(picture, pixels=pixels, inputs=()).save(path)
    return Path(path).read_bytes()


def test_a_cover_stays_until_a_row_lifts_it():
    run(FIRST)
    assert run("").skipped == 1
    assert covered() == (True, False)
    run(SECOND)
    assert covered() == (True, True)
    run(FIRST.replace("cover", "lift"))
    assert covered() == (False, True)
    assert run().skipped == 1
    run(SECOND.replace("add", "spare"))
    run()
    assert covered() == (False, False)


@pytest.mark.parametrize("options", [{}, {"record": "record.jsonl"}, {"rename": True}])
def test_a_cover_stays_when_the_folders_move(options):
    run(FIRST, **options)
    shutil.move("out", "public")
    assert audit("in", "public", record=options.get("record")).cases[0].faces
    assert not run(SECOND, to="public", **options).failures
    shutil.move("public", "out")
    assert not run(**options).failures
    assert covered() == (True, True)
    shutil.move("in", "raw")
    shutil.move("out", "final")
    assert not run(given="raw", to="final", **options).failures
    assert covered("final") == (True, True)


def test_without_its_record_an_output_is_left_unless_it_comes_out_the_same():
    run().record.unlink()
    assert run().done == 1
    run(FIRST).record.unlink()
    assert "--force" in run().failures[0].error
    assert covered() == (True, False)
    assert list(Path("out").iterdir()) == [Path("out/a.png")]


def test_an_edited_output_is_replaced_only_by_force(caplog):
    run()
    edited = retouch("out/a.png")
    assert run().skipped == 1
    assert "Edited by hand" in caplog.text
    assert "edited" in audit("in", "out").cases[0].warning
    assert "was edited" in run(FIRST).failures[0].error
    assert "was edited" in run(rename=True).failures[0].error
    shutil.move("out", "public")
    assert run(to="public").skipped == 1
    assert [path.read_bytes() for path in Path("public").iterdir()] == [edited]
    assert run(to="public", force=True).done == 1
    assert Path("public/a.png").read_bytes() != edited


def test_an_edited_output_outlasts_the_failure_of_its_original():
    run()
    edited = retouch("out/a.png")
    Path("in/a.png").write_text("not a picture")
    assert run().failures
    assert Path("out/a.png").read_bytes() == edited


def test_hidden_files_among_the_outputs_are_strays(caplog):
    Path("out/.thumbnails").mkdir(parents=True)
    for name in ("out/.thumbnails/a.png", "out/.a.png", "in/.hidden"):
        shutil.copy("in/a.png", name)
    run()
    (told,) = (line for line in caplog.messages if "check them" in line)
    assert ".thumbnails" in told
    assert ".a.png" in told
    assert ".hidden" not in caplog.text
    assert ".thumbnails" in audit("in", "out").page.read_text()


def test_an_image_sequence_is_refused_as_one():
    with pytest.raises(InputError, match="is an image sequence; give its folder"):
        run(given="in/a.%04d.png")


def test_a_spare_that_finds_no_face_is_told(caplog):
    run("a.png,10,20,30,40,spare")
    assert "found no face in" in caplog.text


def test_rename_is_mentioned_once_where_names_are_kept(caplog):
    run(to="renamed", rename=True)
    run(given="in/a.png", to="other.png")
    assert "--rename" not in caplog.text
    shutil.copy("in/a.png", "in/b.png")
    run()
    assert caplog.text.count("--rename") == 1


def test_the_audit_ranks_by_what_was_turned_down_and_lists_near_matches():
    for name in "bc":
        shutil.copy("in/a.png", f"in/{name}.png")
    record = run().record
    lines = list(map(json.loads, record.read_text().splitlines()))
    face = {"box": [5, 5, 40, 45], "status": "replaced", "reason": "", "doubt": 0.4}
    for line, doubt in zip(lines, (0.1, 0.8, 0.5), strict=True):
        line["details"] |= {"faces": [face], "near_miss": {"box": [50, 5, 80, 45], "doubt": doubt}}
    lines[0]["details"]["faces"] = [face | {"near_match": "ann.jpg"}]
    record.write_text("\n".join(map(json.dumps, lines)))
    result = audit("in", "out")
    assert [case.name for case in result.cases] == ["b.png", "c.png", "a.png"]
    assert "a.png,5,5,35,40,spare" in result.page.read_text()


# As ba7f0bb wrote them, but for the folder.
RELEASED_RECORD = (
    '{"facegraft_record": 1, "status": "done", "inputs": [IN], "output": OUT, "origin": "", '
    '"error": null, "details": {"faces": [{"box": [64, 59, 158, 171], "status": "replaced", '
    '"reason": "", "doubt": 0.013, "person": "person-1", "frame": null, "track": null}], '
    '"corrections": [{"box": [10, 20, 40, 60], "action": "cover", "first_frame": 0, '
    '"last_frame": null}]}, "fingerprint": "de671128fdf0cf448936ae52787292f4"}\n'
)
RELEASED_CORRECTIONS = (
    "file,left,top,width,height,action,first_frame,last_frame\r\na.png,55,20,30,40,add,,\r\n"
)


@pytest.fixture
def released_run():
    """An output, and its line in the format that has neither digests nor times."""
    Path("out").mkdir()
    replace(load_picture("in/a.png"), inputs=()).save("out/a.png")
    record = default_record("out")
    record.parent.mkdir(parents=True, exist_ok=True)
    original, output = (json.dumps(str(Path(each, "a.png").resolve())) for each in ("in", "out"))
    record.write_text(RELEASED_RECORD.replace("OUT", output).replace("[IN]", f"[{original}]"))
    return record


def test_a_released_record_and_corrections_table_open_whole(released_run):
    assert next(read_record(released_run)).fingerprint == "de671128fdf0cf448936ae52787292f4"
    (outcome,) = read_outcomes(released_run, Path("out")).values()
    assert outcome.faces == (FaceOutcome((64, 59, 158, 171), "replaced", "", 0.013, "person-1"),)
    assert outcome.corrections == (Correction((10, 20, 40, 60), "cover"),)
    shutil.move("out", "public")
    assert run(RELEASED_CORRECTIONS, to="public").done == 1
    assert covered("public") == (True, True)


def test_an_output_that_is_newer_than_a_released_record_counts_as_edited(released_run):
    os.utime(released_run, (1e9, 1e9))
    edited = retouch("out/a.png")
    # The first run adds a line to the record, which must not make the output look older.
    for _ in range(2):
        assert run().failures
        assert Path("out/a.png").read_bytes() == edited


def test_released_keys_open_whole(shared):
    def pseudonyms(key, file):
        (own,) = pseudonyms_from(Path(key), Listing(Path("in"), [file]), None, {})[file]
        return own.person, own.number, own.place_px, own.secret

    shutil.copy(shared / "released/ba7f0bb/key.csv", "typed.csv")
    Path("typed.csv.secret").write_text("0" * 64)
    secret = "95117b5057a31fe48fa39186049524d2c28fc7bc2dc60044d112252c9887c543"
    assert pseudonyms("typed.csv", "in/001.jpg") == ("first", None, None, secret)
    embedding = base64.b64encode(np.ones(128, "<f2").tobytes()).decode()
    Path("grown.csv").write_text(
        "file,person,face,x,y,facegraft_sha256,embedding\n"
        f"/elsewhere/a.png,person-1,,111,115,{digest_file('in/a.png')},{embedding}\n"
    )
    assert pseudonyms("grown.csv", "in/a.png")[:3] == ("person-1", None, (111, 115))
