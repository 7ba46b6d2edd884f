from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from facegraft import AnonymizeSettings, Correction
from facegraft.jobs.anonymize.files import AnonymizeJob
from facegraft.media.video.reading import Video
from facegraft.model.segmentation import Part
from facegraft.perception.segmenter import segment
from tests.actors import ASTRONAUT, HOPPER, change_at, in_panorama, stage, with_hand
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
    behind = after[GAP[1]][EYES]
    assert cv2.absdiff(behind, after[0][EYES]).mean() < cv2.absdiff(behind, before[0][EYES]).mean()
    face = details["faces"][0]
    assert (face["status"], face["track"]) == ("replaced", 1)
    assert face["frame"] in GAP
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


def anonymized(frames, folder, corrections=(), **settings):
    clip = write_clip(folder / "in.mp4", frames)
    job = AnonymizeJob(AnonymizeSettings(**settings))
    details = job(clip, folder / "out.mp4", corrections=corrections)
    return rgb_frames(folder / "out.mp4"), details


def is_covered(pixels):
    return pixels.std(axis=(0, 1)).max() < 2


@pytest.mark.parametrize("settings", [{}, {"style": "solid"}, {"search": "bundled"}], ids=str)
def test_a_face_that_shows_for_one_frame_is_hidden(tmp_path, settings):
    frames = [stage(*[(HOPPER, 250)] * (n == 4), (ASTRONAUT, 70)) for n in range(9)]
    after, details = anonymized(frames, tmp_path, **settings)
    assert is_covered(after[4][55:95, 232:268])
    assert change_at(frames[8], after[8], 250) < 3, "its cover does not stay for long"
    assert [face["frame"] for face in details["faces"] if face["track"] is None] == [4]


def test_a_passing_hand_brings_no_cover(tmp_path):
    xs = [0] * 4 + list(range(60, 270, 15)) + [320] * 4
    frames = [with_hand(stage((ASTRONAUT, 160)), x) for x in xs]
    after, details = anonymized(frames, tmp_path)
    assert [face["status"] for face in details["faces"]] == ["replaced"]
    assert "covered" not in details["faces"][0]["reason"]
    assert change_at(frames[0], after[0], 160) > 5


def test_a_face_that_the_segmenter_misses_is_not_taken_for_a_hidden_one(tmp_path, monkeypatch):
    def blind(*arguments):
        seen = segment(*arguments)
        nothing = np.zeros_like(seen.probabilities) + np.eye(len(Part), dtype=np.float32)[0]
        return replace(seen, probabilities=nothing)

    monkeypatch.setattr("facegraft.perception.segmenter.segment", blind)
    after, details = anonymized([stage((ASTRONAUT, 160))] * 3, tmp_path)
    assert details["faces"][0]["status"] == "covered"
    assert all(is_covered(frame[55:95, 142:178]) for frame in after)


def test_a_face_on_the_seam_of_a_panorama_is_hidden_on_both_sides(heads, tmp_path, monkeypatch):
    monkeypatch.setattr(Video, "is_panorama", True)
    pixels, eyes = in_panorama(heads[0], 0, EYES)
    after, _ = anonymized([pixels] * 2, tmp_path)
    assert all(is_covered(frame[eyes][None]) for frame in after)
