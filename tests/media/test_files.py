import os

import pytest

from facegraft.errors import InputError
from facegraft.media.files import PICTURE_SUFFIXES, atomic_write, list_media, output_suffix_for


def test_a_folder_offers_its_visible_media_in_order(tmp_path):
    for name in "b.JPG", "a/c.mp4", "a/notes.txt", "._b.JPG", ".cache/d.png", "e.png/f.heic":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_media(tmp_path) == [
        tmp_path / name for name in ("a/c.mp4", "b.JPG", "e.png/f.heic")
    ]
    assert list_media(tmp_path, suffixes=PICTURE_SUFFIXES, recursive=False) == [tmp_path / "b.JPG"]
    with pytest.raises(InputError, match="no such folder"):
        list_media(tmp_path / "missing")


def test_a_copy_keeps_its_suffix_if_that_format_is_written():
    names = ["a.JPG", "a.mkv", "a.MTS", "a.bmp", "a.face"]
    assert list(map(output_suffix_for, names)) == [".JPG", ".mkv", ".mp4", ".png", ".png"]


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "new" / f"{'n' * 250}.png"
    with atomic_write(path) as partial:
        partial.write_bytes(b"whole")
        assert list_media(tmp_path) == []
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == b"whole"


def test_a_folder_offers_what_can_be_read_but_no_pipe(tmp_path, caplog):
    paths = [tmp_path / name for name in ("a.bmp", "b.GIF", "c.pgm")]
    for path in (*paths, tmp_path / "d.psd"):
        path.touch()
    os.mkfifo(tmp_path / "pipe.jpg")
    assert list_media(tmp_path) == paths
    assert "pipe.jpg: is a pipe" in caplog.text
