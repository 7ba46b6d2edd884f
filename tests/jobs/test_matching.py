import numpy as np
import pytest
from PIL import Image

from facegraft.cli import invoke
from facegraft.errors import NoFaceError
from facegraft.jobs.matching import match_face, match_faces, person_in
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths

PEOPLE = ["Abel_Pacheco", "Amber_Tamblyn", "Akhmed_Zakayev"]


@pytest.fixture
def photo(shared):
    return lambda name, index: sorted((shared / "data/lfw/images" / name).iterdir())[index]


@pytest.fixture
def person(shared, photo):
    judge = shared / "judge/mobilefacenet.onnx"
    return lambda name: person_in(photo(name, -1), recognizer=judge)


def test_each_person_is_found_in_a_group_from_another_photo(photo, person):
    group = np.hstack([load_picture(photo(name, 0)).pixels for name in PEOPLE])
    places = [match_face(group, person(name)).centre_px[0] for name in PEOPLE]
    np.testing.assert_allclose(places, [125, 375, 625], atol=20)


def test_it_says_when_nobody_is_the_person(photo, person):
    with pytest.raises(NoFaceError, match=r"Abel_Pacheco.*nobody here is the person in .*Amber"):
        match_face(photo(PEOPLE[0], 0), person(PEOPLE[1]))
    with pytest.raises(NoFaceError, match="no face is found"):
        match_face(np.zeros((99, 99, 3), np.uint8), person(PEOPLE[1]))


def test_swap_with_match_changes_that_person_alone(shared, photo, tmp_path, capsys):
    group = np.hstack([load_picture(photo(name, 0)).pixels for name in PEOPLE[:2]])
    Image.fromarray(group).save(tmp_path / "group.png")

    def swap(name):
        judge = shared / "judge/mobilefacenet.onnx"
        photos = sample_paths()[0], tmp_path / "group.png", "-o", tmp_path / f"{name}.png"
        options = "--match", photo(name, -1), "--recognizer", judge
        return invoke(["swap", *map(str, photos + options)])

    for place, name in enumerate(PEOPLE[:2]):
        assert swap(name) == 0
        _, columns, _ = np.nonzero(load_picture(tmp_path / f"{name}.png").pixels != group)
        assert set(columns // 250) == {place}
    assert swap(PEOPLE[2]) == 1
    assert "nobody here is the person" in capsys.readouterr().err
    assert not (tmp_path / f"{PEOPLE[2]}.png").exists()


# The pairs of London's sitters whom the judge finds most alike.
LOOKALIKES = [("009", "019"), ("012", "138"), ("042", "099"), ("062", "126")]


@pytest.mark.parametrize(("sitter", "lookalike"), LOOKALIKES)
def test_a_reflection_is_matched_and_a_lookalike_is_not(shared, sitter, lookalike):
    def view(name, who):
        return load_picture(shared / "data/london" / name / f"{who}.jpg").pixels[::2, ::2]

    person = person_in(
        view("neutral_front", sitter), recognizer=shared / "judge/mobilefacenet.onnx"
    )
    reflection = view("smiling_left_3quarter", sitter)[:, ::-1]
    group = np.hstack([view("smiling_front", sitter), view("neutral_front", lookalike), reflection])
    places = [face.centre_px[0] * 3 // group.shape[1] for face in match_faces(group, person)]
    assert places == [0, 2]
