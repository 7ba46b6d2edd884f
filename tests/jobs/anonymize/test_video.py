import av
import cv2
import numpy as np
import pytest

from facegraft import AnonymizeSettings, Correction
from facegraft.jobs.anonymize.files import AnonymizeJob
from tests.clips import rgb_frames, stream_types, write_clip

GAP = range(5, 8)
EYES = np.s_[82:108, 85:145]


def interrupted(head, board):
    """A still face, of which a board hides all but the eyes for three frames."""
    frames = [head.copy() for _ in range(13)]
    for index in GAP:
        frames[index][board] = (30, 60, 140)
        frames[index][EYES] = head[EYES]
    return frames


@pytest.fixture(scope="module")
def clip(heads, tmp_path_factory):
    frames = interrupted(heads[0], np.s_[60:180, 60:165])
    path = tmp_path_factory.mktemp("clip") / "in.mkv"
    tags = {"title": "Ann at home", "location": "+48.1+011.5/"}
    return write_clip(path, frames, audio="aac", subtitles="srt", tags=tags)


def test_no_frame_is_bare_and_nothing_else_tells_who(clip, tmp_path):
    details = AnonymizeJob(AnonymizeSettings())(clip, tmp_path / "out.mkv")
    before, after = rgb_frames(clip), rgb_frames(tmp_path / "out.mkv")
    changes = [cv2.absdiff(a, b)[EYES].mean() for a, b in zip(before, after, strict=True)]
    assert min(changes) > 10
    assert cv2.absdiff(after[0], after[-1])[EYES].mean() < 4, "one stranger for the whole track"
    assert after[GAP[1]][EYES].std(axis=(0, 1)).max() < 2, "covered where it cannot be fitted"
    face = details["faces"][0]
    assert (face["status"], face["track"]) == ("replaced", 1)
    assert "frames are covered" in face["reason"]
    assert stream_types(tmp_path / "out.mkv") == ["video"]
    with av.open(str(tmp_path / "out.mkv")) as container:
        tags = " ".join(container.metadata.values())
    assert "compositeSynthetic" in tags
    assert "Ann" not in tags
    assert "48.1" not in tags


def test_what_looks_like_a_cut_bares_no_frame(heads, tmp_path):
    clip = write_clip(tmp_path / "in.mp4", interrupted(heads[0], np.s_[:]))
    AnonymizeJob(AnonymizeSettings())(clip, tmp_path / "out.mp4")
    after = rgb_frames(tmp_path / "out.mp4")
    assert max(after[index][EYES].std(axis=(0, 1)).max() for index in GAP) < 2


def test_sound_is_kept_on_request_and_corrections_last_their_frames(clip, tmp_path):
    corrections = [Correction((60, 60, 165, 180), "spare"), Correction((0, 0, 40, 60), "add", 2, 3)]
    job = AnonymizeJob(AnonymizeSettings(audio=True))
    job(clip, tmp_path / "out.mkv", corrections=corrections)
    before, after = rgb_frames(clip), rgb_frames(tmp_path / "out.mkv")
    assert stream_types(tmp_path / "out.mkv") == ["video", "audio"]
    assert cv2.absdiff(before[0], after[0])[EYES].mean() < 4
    flat = [index for index, each in enumerate(after) if each[:60, :40].std(axis=(0, 1)).max() < 2]
    assert flat == [2, 3]


def test_a_stopped_job_leaves_no_portrait_beside_the_output(clip, tmp_path):
    def stop(stage, done, total):
        if stage == "Drawing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        AnonymizeJob(AnonymizeSettings(), stop)(clip, tmp_path / "out.mp4")
    assert not [path for path in tmp_path.rglob("*") if "sqlite" in path.name]
    AnonymizeJob(AnonymizeSettings())(clip, tmp_path / "out.mp4")
    assert [path.name for path in tmp_path.iterdir()] == ["out.mp4"]


def test_a_kept_person_is_spared_and_their_neighbour_is_not(heads, shared, tmp_path):
    cv2.imwrite(str(tmp_path / "kept.png"), heads[1][:, ::-1, ::-1])
    clip = write_clip(tmp_path / "in.mp4", [np.hstack(heads)] * 3)
    judge = shared / "judge/mobilefacenet.onnx"
    settings = AnonymizeSettings(keep=(tmp_path / "kept.png",), recognizer=judge)
    details = AnonymizeJob(settings)(clip, tmp_path / "out.mp4")
    assert [face["status"] for face in details["faces"]] == ["replaced", "spared"]
    changes = np.hsplit(cv2.absdiff(rgb_frames(clip)[1], rgb_frames(tmp_path / "out.mp4")[1]), 2)
    assert changes[1][EYES].mean() < 6 < 10 < changes[0][EYES].mean()
