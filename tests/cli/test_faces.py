import json

import numpy as np

from facegraft import load_picture


def test_faces_are_listed_from_the_left_and_drawn(facegraft, photos):
    first, second = json.loads(facegraft("faces", "group.png", "--json", "-o", "drawn.png").out)
    assert (first["face"], second["face"]) == (1, 2)
    assert first["left"] < 225 < first["left"] + first["width"] < 512 < second["left"]
    before, after = (load_picture(name).pixels for name in ("group.png", "drawn.png"))
    for face in (first, second):
        assert tuple(after[face["top"] + face["height"] // 2, face["left"]]) == (255, 217, 0)
    assert np.array_equal(after[400:], before[400:])
    assert facegraft("faces", "group.png").out.startswith(f"1: left {first['left']}, top ")


def test_a_photo_without_faces_is_named_and_nothing_is_drawn(facegraft, photos):
    code, _, (error,) = facegraft("faces", "wall.png", "-o", "drawn.png")
    assert code == 1
    assert "wall.png: no face" in error
    assert not (photos / "drawn.png").exists()
