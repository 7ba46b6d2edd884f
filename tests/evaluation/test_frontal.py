import numpy as np
import pytest

from facegraft.errors import InputError
from facegraft.evaluation.frontal import NO_FACE, Rates, rates_by_angle
from facegraft.evaluation.frontal_files import read_photos


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_the_threshold_admits_one_impostor_in_a_hundred():
    scores = np.zeros((4, 101))
    scores[:2, 1:] = np.arange(200).reshape(2, 100) / 1000
    scores[2:] = NO_FACE
    scores[:2, 0] = 0.1975, 0.1965
    same = np.arange(101) == np.zeros((4, 1))
    better = np.where(same, 0.9, np.abs(scores) / 10)
    rates = rates_by_angle(scores, better, same, ["45", "45", "100", "100"])
    assert rates == {"45": Rates(2, 50, 100), "100": Rates(2, 0, 100), "all": Rates(4, 25, 100)}
    assert list(rates) == ["45", "100", "all"]


def test_people_are_named_by_folder_or_by_the_start_of_a_file(tmp_path):
    touch(tmp_path / "g", "ann.jpg", "ann_lee.jpg", "bob/1.jpg", "person01146+0+0.jpg")
    touch(
        tmp_path / "p",
        "45/ann.jpg",
        "ann_lee_2.jpg",
        "bob/x.jpg",
        "eve.jpg",
        "person01201+15-60.jpg",
    )
    _, probes = read_photos(tmp_path / "g", tmp_path / "p")
    assert [photo.person for photo in probes] == ["ann", "ann_lee", "bob", "eve", "person01"]
    assert probes[-1].angle == "60"


def test_a_table_gives_person_and_angle(tmp_path):
    touch(tmp_path / "g", "ann.jpg", "bob.jpg")
    (tmp_path / "p.csv").write_text("Subject;File;Pan\nbob;x/1.jpg;45\n")
    (probe,) = read_photos(tmp_path / "g", tmp_path / "p.csv")[1]
    assert (probe.path, probe.person, probe.angle) == (tmp_path / "x/1.jpg", "bob", "45")


def test_a_test_without_true_or_false_matches_is_refused(tmp_path):
    touch(tmp_path, "g/ann.jpg", "g/bob.jpg", "p/eve.jpg")
    with pytest.raises(InputError, match="shows nobody of"):
        read_photos(tmp_path / "g", tmp_path / "p")
    with pytest.raises(InputError, match="one person"):
        read_photos(tmp_path / "p", tmp_path / "g")
