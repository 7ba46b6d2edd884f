import unicodedata
from pathlib import Path

import pytest

from facegraft.batch.fingerprint import digest_file
from facegraft.errors import InputError
from facegraft.jobs.anonymize.corrections import Lift, corrections_table, read_corrections, standing
from facegraft.jobs.anonymize.key.table import pseudonyms_from
from facegraft.jobs.anonymize.listing import Listing
from facegraft.jobs.anonymize.outcome import Correction

FILES = A, VISIT, ZOE = "in/a.mp4", "in/#2 visit/b.jpg", "in/Zoë/b.jpg"
BOX = (1, 2, 31, 42)
HEADER = "file,left,top,width,height"
DECOMPOSED = unicodedata.normalize("NFD", "Zoë")


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in FILES:
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_bytes(file.encode())


def corrections(text, files=FILES):
    Path("table.csv").write_bytes(text.encode())
    return read_corrections(Path("table.csv"), Listing(Path("in"), files))


def key(text):
    Path("key.csv").write_bytes(text.encode())
    return pseudonyms_from(Path("key.csv"), Listing(Path("in"), FILES), None, {})


@pytest.mark.parametrize(
    ("text", "files"),
    [
        (f"{HEADER}\n#2 visit,1,2,30,40\n# checked by Ann, twice\n", [VISIT]),
        (f"a.mp4,1,2,30,40\n{HEADER}\nZoë,1,2,30,40\n", [A, ZOE]),
        (f"#2 visit,1,2,30,40\nZoë,1,2,30,40\n{HEADER}\n", [VISIT, ZOE]),
        (f"{HEADER}\na.mp4,1,2,30,40\n{HEADER}\nZoë,1,2,30,40\n", [A, ZOE]),
        (f'Checked in May\n{HEADER},Notes\nZOË/B.JPG,1,2,30,40,"two\nlines"\n', [ZOE]),
        (f"#,top,left,width,height,file\n1,2,1,30,40,{DECOMPOSED}\n", [ZOE]),
        (f"{HEADER},action,first_frame,last_frame,reviewer\na.mp4,1,2,30,40,,,,Ann\n", [A]),
    ],
)
def test_every_row_is_followed(text, files):
    assert corrections(text) == {file: [Correction(BOX)] for file in files}


def test_frames_may_have_other_titles():
    rows = corrections(f"{HEADER},Action,start_frame,End Frame\na.mp4,1,2,30,40,spare,25,41")
    assert rows == {A: [Correction(BOX, "spare", 25, 41)]}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (f"{HEADER},action,begin\na.mp4,1,2,30,40,spare,25", 'unknown title "begin"'),
        (f"{HEADER},left\na.mp4,1,2,30,40,9", 'two "left" columns'),
        (f"{HEADER}\na.mp4,1,2,30,40,spare", "'spare' stands under no title"),
        (f'{HEADER},note\na.mp4,1,2,30,40,"Ann\nZoë,1,2,30,40,', "line 2 is not closed"),
        (f'{HEADER},note\na.mp4,1,2,30,40,"Ann\nZoë,1,2,30,40,"Zoë"', "line 2 is not closed"),
        (f'{HEADER},note\na.mp4,1,2,30,40,"Ann\na.mp4,5,2,30,40,6"\n', "line 2 is not closed"),
        ("a.mp4,1,2,30,40\n" * 60 + HEADER, "line 61 is a header"),
        (f"#3 visit,1,2,30,40\n{HEADER}", "none of the inputs"),
        (f"{HEADER},sha256\nb.jpg,1,2,30,40,{'0' * 64}", "sha256 is another file's"),
    ],
)
def test_or_the_table_is_refused(text, told):
    with pytest.raises(InputError, match=told):
        corrections(text)


def test_a_name_that_fits_two_files_is_refused():
    with pytest.raises(InputError, match="may be"):
        corrections("A.mp4,1,2,30,40", ["in/a.mp4", "in/a.MP4"])


def test_a_digest_tells_two_files_of_one_name_apart():
    rows = [Correction(BOX, "spare"), Lift(BOX, 3, 9)]
    assert corrections(corrections_table({("b.jpg", digest_file(ZOE)): rows}).decode()) == {
        ZOE: rows
    }


def test_only_a_row_about_its_own_place_lifts_a_cover():
    cover, spare = (
        Correction((100, 100, 150, 160), "cover"),
        Correction((105, 110, 145, 155), "spare"),
    )
    assert standing(A, [cover], [spare]) == [spare]
    assert standing(A, [cover, spare], []) == [cover]
    assert standing(A, [cover], [Lift(cover.box)]) == []
    for neighbour_or_crowd in ((135, 100, 185, 160), (0, 0, 250, 260), (120, 125, 130, 135)):
        assert cover in standing(A, [cover], [Correction(neighbour_or_crowd, "spare")])
    with pytest.raises(InputError, match="another hides it"):
        standing(A, [], [cover, spare])


@pytest.mark.parametrize(
    ("lifted", "left"),
    [((20, 29), {(10, 19), (30, 50)}), ((0, 5), {(10, 50)}), ((60, None), {(10, 50)})],
)
def test_a_cover_is_lifted_only_from_the_rows_frames(lifted, left):
    covers = standing(A, [Correction(BOX, "cover", 10, 50)], [Lift(BOX, *lifted)])
    assert {(each.first_frame, each.last_frame) for each in covers} == left


def test_a_key_is_read_as_people_type_it():
    clean = key("file,person\na.mp4,Zoë\nZoë,Zoë\n#2 visit,Bo\n")
    assert len({each.secret for own in clean.values() for each in own}) == 2
    assert key(f"3,#2 visit,Bo\nid,file,person_id\n1,A.MP4,Zoë\n2,zoë,{DECOMPOSED}\n") == clean


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("file,person\na.mp4,Zoë\nZoë,zoë", "line 2 has 'Zoë' and line 3 has 'zoë'"),
        ("file,person,which face\na.mp4,ann,2", 'unknown title "which face"'),
        ("file,person\na.mp4,ann\nZeo,zoe", "there is no file 'Zeo'"),
    ],
)
def test_a_key_that_cannot_be_followed_is_refused(text, told):
    with pytest.raises(InputError, match=told):
        key(text)
