import unicodedata

import pytest

from facegraft.errors import InputError
from facegraft.evaluation import lfw_files
from facegraft.evaluation.lfw_files import read_album, read_pairs

CLEAN = "2\t1\nAnn\t1\t2\nAnn\t1\tBob\t1\nZoë\t1\t2\nBob\t1\tZoë\t2\n"


@pytest.fixture
def read(tmp_path):
    for subject, count in {"Ann": 2, "Bob": 1, unicodedata.normalize("NFD", "Zoë"): 2}.items():
        (tmp_path / subject).mkdir()
        for number in range(1, count + 1):
            (tmp_path / subject / f"{subject}_{number:04d}.jpg").touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "pairs.txt").write_bytes(text.encode(encoding))
        return read_pairs(tmp_path / "pairs.txt", read_album(tmp_path), tmp_path)

    return read


def test_pairs_fall_into_their_folds(read, tmp_path):
    pairs = read(CLEAN)
    assert [(pair.fold, pair.same) for pair in pairs] == [(1, 1), (1, 0), (2, 1), (2, 0)]
    assert pairs[0].second.path == tmp_path / "Ann" / "Ann_0002.jpg"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\t", "  ").rstrip(),
        "\n" + CLEAN.replace("\n", "\t\t\n\n"),
        CLEAN.replace("\t1", "\t0001"),
    ],
)
def test_a_list_as_editors_save_it_reads_as_the_clean_one(read, text):
    assert read(text) == read(CLEAN)


def test_a_header_of_one_number_is_one_fold(read):
    assert [pair.fold for pair in read(CLEAN.replace("2\t1", "2", 1))] == [1] * 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (CLEAN.partition("\n")[2], "line 1: .* is not the header"),
        ("0 1\n", "line 1: .* is not the header"),
        (CLEAN.replace("Ann\t1\t2", "Ann\t1"), "line 2: .* is not a pair"),
        (CLEAN.replace("Bob\t1\n", "Bob\t²\n"), "line 3: .* is not a pair"),
        (CLEAN.replace("Ann\t1\t2", "Ann\t1\tAnn\t2"), "line 2: names Ann twice"),
        (CLEAN.replace("Ann\t1\t2", "Ann\t1\t7"), r"Ann_0007\.jpg: no such image.*line 2"),
        (CLEAN + "Ann 1 2\n", "promises 4 pairs.* 5 follow"),
        ("1\nAnn 1 2\nAnn 2 1\n", "line 2: .* one kind only"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_other_encodings_and_huge_lists_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match="not UTF-8"):
        read(CLEAN, "utf-16")
    monkeypatch.setattr(lfw_files, "MAX_PAIRS_FILE_BYTES", 10)
    with pytest.raises(InputError, match="over the limit"):
        read(CLEAN)


def test_two_copies_of_a_photo_are_ambiguous(read, tmp_path):
    (tmp_path / "Bob_0001.png").touch()
    with pytest.raises(InputError, match=r"Bob_0001\.png"):
        read(CLEAN)
