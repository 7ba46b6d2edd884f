from tests.clips import rgb_frames, write_clip

DROP = "Video to label"


def test_a_video_is_taken_again_and_never_for_another(page, photos, tmp_path):
    page.go("Label").choose("Frames to take", 2)
    with page.held():
        page.drop(DROP, photos["clip"], named="x" * 40 + "1.mp4")
        page.cancel()
    page.drop(DROP, photos["clip"], named="x" * 40 + "1.mp4")
    assert "of 2:" in page.text
    other = write_clip(tmp_path / "other.mp4", rgb_frames(photos["clip"])[::-1])
    page.drop(DROP, other, named="x" * 40 + "2.mp4")
    assert "of 4:" in page.text
    page.click("Undo")
    assert "of 2:" in page.text
    page.choose("Frames to take", 3)
    page.drop(DROP, photos["clip"], named="x" * 40 + "1.mp4")
    assert "of 2:" not in page.text
    assert page.errors == []
