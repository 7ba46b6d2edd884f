import pytest

from facegraft import load_picture, sample_paths, swap
from facegraft.errors import NoFaceError
from facegraft.perception.faces import find_main_face
from facegraft.perception.profiles import has_strayed


@pytest.mark.parametrize("name", ["003", "117", "141"])
def test_a_swap_asks_for_the_points_of_a_profile_that_it_cannot_fit(shared, name):
    with pytest.raises(NoFaceError, match=r"in profile .* points"):
        swap(sample_paths()[0], shared / f"data/london/neutral_left_profile/{name}.jpg")


def test_a_face_in_three_quarter_view_is_no_profile(shared):
    for path in sorted((shared / "data/london").glob("*3quarter/*"))[::20]:
        pixels = load_picture(path).pixels
        assert not has_strayed(pixels, find_main_face(pixels))
