import csv
import random
from collections import Counter

import pytest

from facegraft.errors import InputError, OutputError
from facegraft.jobs.augment import Photo, augment, list_photos, pair_at_random
from facegraft.media.samples import sample_paths

PHOTOS = [
    Photo(f"/set/{n}.jpg", f"{n}.jpg", f"p{n // 4}", str(n % 2), "train" if n < 24 else "test")
    for n in range(36)
]


def pairs(photos=PHOTOS, seed=0, count=3, pairing="any"):
    return list(pair_at_random(photos, seed=seed, count=count, pairing=pairing))


@pytest.mark.parametrize("pairing", ["any", "same-label", "same-subject"])
def test_each_photo_gets_different_partners_from_its_own_split(pairing):
    made = pairs(pairing=pairing)
    assert Counter(pair.target for pair in made) == dict.fromkeys(PHOTOS, 3)
    assert len({(pair.source, pair.target) for pair in made}) == len({p.name for p in made}) == 108
    for pair in made:
        assert pair.source != pair.target
        assert pair.source.split == pair.target.split
        assert (pair.source.subject == pair.target.subject) == (pairing == "same-subject")
    assert all(p.source.label == p.target.label for p in made) == (pairing == "same-label")


def test_the_seed_decides_and_the_order_of_rows_does_not():
    shuffled = random.Random(1).sample(PHOTOS, len(PHOTOS))
    assert set(pairs(shuffled)) == set(pairs()) != set(pairs(seed=1))


def test_a_photo_alone_in_its_split_is_left_out():
    lone = Photo("/set/x.jpg", "x.jpg", "x", "0", "validation")
    assert set(pairs([*PHOTOS, lone])) == set(pairs())


def test_photos_outside_the_manifest_s_folder_get_names_inside_the_output(tmp_path):
    manifest = tmp_path / "lists/all.csv"
    manifest.parent.mkdir()
    manifest.write_text("../photos/a.jpg,ann,1,train\nb.jpg,bob,0,train\n")
    assert [photo.name for photo in list_photos(manifest, "out")] == ["photos/a.jpg", "lists/b.jpg"]


def test_a_photo_in_two_splits_is_refused(tmp_path):
    (tmp_path / "all.csv").write_text("a.jpg,ann,1,train\n./a.jpg,ann,1,test\n")
    with pytest.raises(InputError, match="line 2"):
        list_photos(tmp_path / "all.csv", "out")


@pytest.fixture
def manifest(tmp_path):
    for name, sample in zip(["a.jpg", "b.jpg"], sample_paths(), strict=True):
        (tmp_path / name).write_bytes(sample.read_bytes())
    (tmp_path / "manifest.csv").write_text(
        "Split;Path;Subject;Label\ntrain;a.jpg;=ann();glad\ntrain;b.jpg;bob;stern\n"
        "test;gone.jpg;cy;glad\ntest;lost.jpg;di;glad\n"
    )
    return tmp_path / "manifest.csv"


def test_the_new_manifest_lists_what_was_written(manifest, tmp_path):
    for expected in [(2, 0), (0, 2)]:
        summary = augment(manifest, tmp_path / "out", workers=1)
        assert (summary.done, summary.skipped, len(summary.failures)) == (*expected, 2)
        assert list(csv.reader((tmp_path / "out/manifest.csv").read_text().splitlines()))[1:] == [
            ["a.jpg", "bob", "glad", "train", "b.jpg", "a.jpg", "stern", "'=ann()"],
            ["b.jpg", "'=ann()", "stern", "train", "a.jpg", "b.jpg", "glad", "bob"],
        ]
    assert sorted(path.name for path in (tmp_path / "out").glob("*.jpg")) == ["a.jpg", "b.jpg"]


def test_the_manifest_that_was_given_is_never_replaced(manifest, tmp_path):
    with pytest.raises(OutputError, match=r"manifest\.csv: is an input"):
        augment(manifest, tmp_path, count=2)


def test_a_manifest_knows_one_subject_under_any_spelling(tmp_path):
    table = "path,person_id\na.jpg,Zoë\nb.jpg,ZOË\nc.jpg,Zoe\u0308\nd.jpg,Zoe\n"
    (tmp_path / "manifest.csv").write_bytes(table.encode())
    photos = list_photos(tmp_path / "manifest.csv", tmp_path / "out")
    assert [photo.subject for photo in photos] == ["Zoë", "Zoë", "Zoë", "Zoe"]
