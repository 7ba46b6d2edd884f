import pytest

from facegraft.errors import InputError
from facegraft.media.reading import load_picture
from facegraft.media.samples import sample_paths
from facegraft.storage.points import locate_by_points, read_points

EXPECTED = {"left eye, outer corner": (10.5, 20), "tip of the nose": (30, 41)}


def read(tmp_path, text):
    path = tmp_path / "points.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_points(path)


@pytest.mark.parametrize(
    "text",
    [
        "left eye, outer corner, 10.5, 20\ntip of the nose, 30, 41\n",
        '\ufeffname,x,y\r\n"left eye, outer corner",10.5,20\r\nnose tip,30,41\r\n,,\r\n',
        "Points of 2026-01-04\n\nName;X;Y\nLeft eye outer;10,5;20\nNose;30;41",
        "left_eye_outer\t10,5\t20,0\nnoseTip\t30\t41",
        "# clicked on photo 2\nouter left eye: (10.5, 20)  # about\nnose-tip = 30 41",
        "1. left eye outer x=10.5 y=20\n2. nose tip x: 30px, y: 41 px",
        "Name,X,Y\nLEFT EYE OUTER,X=10.5,Y=20\nNOSE TIP,30,41",
        'left eye outer,"10,5","20"\nnose tip,3e1,41.0',
        "name,x,y,note\nleft eye outer,10.5,20,checked\nnose tip,30,41,",
        "y,x,name\n20,10.5,left eye outer\n41,30,nose tip",
        "name,y,x\nleft eye outer,20,10.5\nnose tip,41,30",
        '{"left eye, outer corner": [10.5, 20], "nose_tip": {"x": 30, "y": 41}}',
        '[{"name": "left eye outer", "x": 10.5, "y": 20}, {"name": "nose", "x": 30, "y": 41}]',
    ],
)
def test_points_are_read_however_they_were_typed(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nose, 1, 2\nleft ear, 3, 4", "no point is called 'left ear'"),
        ("forehead, 3, 4\nnose, 1, 2", "no point is called 'forehead'"),
        ("left eye, 3, 4", "no point is called 'left eye'"),
        ("nose, 1, 2\nchin, 3", "line 2"),
        ("nose, 1, 2\nchin,,", "line 2"),
        ("nose,n/a,2\nchin,3,4", "line 1"),
        ("nose,1,5,2", "line 1"),
        ("nose,1,5,2,5", "line 1"),
        ("1, 2\n3, 4", "line 1"),
        ("nose, 1, 2\nnose tip, 3, 4", "two places"),
        ('{"nose": [1]}', "not JSON of points"),
        ("nose, 1, 2".encode("utf-16"), "not UTF-8"),
        ("#" * 70_000, "too large"),
    ],
    ids=range(13),
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"points\.txt: .*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("x", "is_told"), [("198", False), ("1.198", True), ("498", True)])
def test_a_slip_of_the_finger_is_told(tmp_path, caplog, x, is_told):
    rest = "right eye outer 256 102\nnose 224 127\nleft mouth 201 139\nchin 221 174"
    (tmp_path / "points.txt").write_text(f"left eye outer {x} 99\n{rest}")
    locate_by_points(load_picture(sample_paths()[0]), tmp_path / "points.txt")
    assert (f"at {x}, 99 is far from the others" in caplog.text) == is_told


def test_the_persons_own_left_and_right_are_understood(tmp_path):
    text = "{0} eye outer 0 0\n{1} eye outer 90 0\n{0} mouth 20 70\n{1} mouth 70 70\nchin 45 110"
    pictures, own = (
        read(tmp_path, text.format(*s)) for s in (("left", "right"), ("right", "left"))
    )
    assert own == pictures
    assert own["left eye, outer corner"] == (0, 0)
