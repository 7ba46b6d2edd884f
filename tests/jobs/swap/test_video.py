import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from facegraft import Replacement, SwapSettings, sample_paths, swap_file
from facegraft.cli import invoke
from facegraft.errors import NoFaceError, OutputError
from facegraft.media.video import parts
from facegraft.media.video.frame import planes_of
from facegraft.media.video.workspace import apart_from, discard_work
from facegraft.media.video.writing import Packaging, is_labelled_video
from facegraft.video import following
from facegraft.video.editing import Edit, VideoSettings, edit_video
from tests.actors import ASTRONAUT, HOPPER, change_at, stage, with_hand
from tests.clips import decoded, rgb_frames, stream_types, write_clip

SWAPPED = 6
"""Levels. Encoding alone stays well below."""
PHOTOS = sample_paths()


class Stop(Exception):
    pass


def swapped(target, output, xs):
    """For each frame, whether the face at each x has changed."""
    pairs = zip(rgb_frames(target), rgb_frames(output), strict=True)
    return [[change_at(old, new, x) > SWAPPED for x in xs] for old, new in pairs]


def stop_at(stage_name, frame, steps=None):
    def progress(name, done, total):
        if (name, done) == (stage_name, frame):
            raise Stop
        if steps is not None:
            steps.append((name, done, total))

    return progress


@pytest.fixture
def walk(tmp_path):
    frames = [stage((ASTRONAUT, 120 + 1.3 * n)) for n in range(14)]
    return write_clip(tmp_path / "walk.mp4", frames, audio="aac")


def test_the_command_swaps_every_frame_and_nothing_else(walk, tmp_path):
    output = tmp_path / "new/out.mp4"
    assert invoke(["swap", str(PHOTOS[HOPPER]), str(walk), "-o", str(output)]) == 0
    assert swapped(walk, output, [128]) == [[True]] * 14
    for old, new in zip(decoded(walk), decoded(output), strict=True):
        error = planes_of(new)[0][:, 220:] - planes_of(old)[0][:, 220:].astype(float)
        assert abs(error.mean()) < 0.3
        assert 10 * np.log10(255**2 / np.square(error).mean()) > 40
    assert is_labelled_video(output)
    assert stream_types(output) == ["video", "audio"]
    assert list(output.parent.iterdir()) == [output]


def test_a_rotated_10_bit_video_is_swapped_upright_and_marked(tmp_path):
    stored = [np.rot90(stage((ASTRONAUT, 200)), -1).astype(np.uint16) * 257] * 4
    target = write_clip(tmp_path / "a.mov", stored, pix_fmt="yuv420p10le", rotation=(90,))
    swap_file(PHOTOS[HOPPER], target, tmp_path / "b.mov", settings=SwapSettings(visible_label=True))
    old, new = (np.rot90(rgb_frames(path)[2]) for path in (target, tmp_path / "b.mov"))
    assert change_at(old, new, 200) > SWAPPED
    assert np.abs(new - old.astype(int))[-18:-6, 6:60].mean() > 20
    assert np.abs(new - old.astype(int))[:100, :60].mean() < 2


@pytest.mark.parametrize(
    ("face", "first_shot", "second_shot"),
    [(None, [0, 1], [0, 0]), (1, [1, 0], [0, 0]), (3, [0, 0], [0, 1]), ("all", [1, 1], [0, 1])],
)
def test_faces_are_chosen_by_track(tmp_path, face, first_shot, second_shot):
    frames = [stage((ASTRONAUT, 60), (ASTRONAUT, 180))] * 5 + [stage((ASTRONAUT, 180), scene=1)] * 3
    target, output = write_clip(tmp_path / "a.mkv", frames), tmp_path / "b.mkv"
    swap_file(PHOTOS[HOPPER], target, output, settings=SwapSettings(face=face))
    assert swapped(target, output, [60, 180]) == [first_shot] * 5 + [second_shot] * 3


def test_two_people_trade_faces(tmp_path):
    target = write_clip(tmp_path / "a.mkv", [stage((ASTRONAUT, 80), (HOPPER, 220))] * 3)
    trade = Replacement(1, PHOTOS[HOPPER]), Replacement(2, PHOTOS[ASTRONAUT])
    swap_file(None, target, tmp_path / "b.mkv", settings=SwapSettings(replacements=trade))
    assert swapped(target, tmp_path / "b.mkv", [80, 220]) == [[True, True]] * 3


def test_a_person_is_matched_in_every_shot(tmp_path, shared):
    frames = [stage((ASTRONAUT, 80), (HOPPER, 220))] * 4
    frames += [stage((HOPPER, 80), (ASTRONAUT, 220), scene=1)] * 4
    target, output = write_clip(tmp_path / "a.mkv", frames), tmp_path / "b.mkv"
    settings = SwapSettings(match=PHOTOS[HOPPER], recognizer=shared / "judge/mobilefacenet.onnx")
    swap_file(PHOTOS[ASTRONAUT], target, output, settings=settings)
    assert swapped(target, output, [80, 220]) == [[0, 1]] * 4 + [[1, 0]] * 4


def test_a_matched_person_is_swapped_in_a_mirror_too(tmp_path, shared):
    frame = stage((ASTRONAUT, 60), (HOPPER, 200))
    target = write_clip(tmp_path / "a.mkv", [np.hstack([frame, frame[:, ::-1]])] * 3)
    settings = SwapSettings(match=PHOTOS[HOPPER], recognizer=shared / "judge/mobilefacenet.onnx")
    swap_file(PHOTOS[ASTRONAUT], target, output := tmp_path / "b.mkv", settings=settings)
    assert swapped(target, output, [60, 200, 440, 580]) == [[0, 1, 1, 0]] * 3


def test_a_hidden_face_is_not_drawn_on_the_person_in_front(tmp_path):
    cast = [ASTRONAUT] * 5 + [HOPPER] * 4 + [ASTRONAUT] * 5
    target = write_clip(tmp_path / "a.mkv", [stage((who, 160)) for who in cast])
    swap_file(PHOTOS[HOPPER], target, tmp_path / "b.mkv")
    pairs = zip(rgb_frames(target), rgb_frames(tmp_path / "b.mkv"), strict=True)
    assert [change_at(*pair, 160) < 5 for pair in pairs] == [who == HOPPER for who in cast]


def test_a_noisy_still_scene_flickers_no_more_for_the_swap(tmp_path):
    noise = np.random.default_rng(0).normal(0, 2, (16, *stage().shape))
    frames = np.clip(stage((ASTRONAUT, 160)) + noise, 0, 255).astype(np.uint8)
    target, output = write_clip(tmp_path / "a.mp4", frames), tmp_path / "b.mp4"
    swap_file(PHOTOS[HOPPER], target, output)
    old, new = (
        np.array([planes_of(image)[0][40:105, 132:188] for image in decoded(path)], float)
        for path in (target, output)
    )
    assert np.abs(np.diff(new, 2, axis=0)).mean() < 1.15 * np.abs(np.diff(old, 2, axis=0)).mean()


def test_a_swap_goes_on_after_a_hand_has_hidden_the_face(tmp_path):
    clear = stage((ASTRONAUT, 160))
    frames = [clear] * 4 + [with_hand(clear, 160)] * 3 + [clear] * 4
    target, output = write_clip(tmp_path / "a.mp4", frames), tmp_path / "b.mp4"
    swap_file(PHOTOS[HOPPER], target, output)
    changed = swapped(target, output, [160])
    assert changed[:4] + changed[7:] == [[True]] * 8


def test_a_track_has_one_shape(walk, tmp_path):
    shapes = []

    def draw(frame):
        shapes.extend(face.analysis.geometry.shape for face in frame.faces)
        return frame.picture

    def plan(tracks):
        return Edit(tracks.all, draw)

    edit_video(walk, tmp_path / "b.mp4", plan, recipe=None, settings=VideoSettings())
    assert len(shapes) == 14
    assert shapes[0].any()
    assert not np.ptp(shapes, axis=0).any()


@pytest.mark.parametrize(("face", "cause"), [(None, "no face found"), (2, "no face 2")])
def test_a_missing_face_leaves_nothing(tmp_path, face, cause):
    target = write_clip(tmp_path / "a.mp4", [stage(*[(HOPPER, 99)] * bool(face))] * 4)
    with pytest.raises(NoFaceError, match=f"a.mp4: .*{cause}"):
        swap_file(PHOTOS[HOPPER], target, tmp_path / "b.mp4", settings=SwapSettings(face=face))
    assert list(tmp_path.iterdir()) == [target]


def test_the_target_is_never_replaced(walk):
    with pytest.raises(OutputError, match="is an input"):
        swap_file(PHOTOS[HOPPER], walk, walk, settings=SwapSettings(force=True))


KILLED = """
import os, sys
from facegraft import swap_file
from facegraft.media.video import parts
from facegraft.video import following
parts.PART_FRAMES, following.CHECKPOINT_FRAMES = 4, 6
swap_file(*sys.argv[1:], progress=lambda *step: step[:2] == ("Drawing", 11) and os._exit(9))
"""


def test_a_job_that_is_stopped_and_killed_resumes_to_the_same_frames(walk, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_FRAMES", 4)
    monkeypatch.setattr(following, "CHECKPOINT_FRAMES", 6)
    source, whole, broken = PHOTOS[HOPPER], tmp_path / "whole.mp4", tmp_path / "broken.mp4"
    swap_file(source, walk, whole)
    steps = []
    with pytest.raises(Stop):
        swap_file(source, walk, broken, progress=stop_at("Tracking", 9))
    with pytest.raises(Stop):
        swap_file(source, walk, broken, progress=stop_at("Tracking", 8, steps))
    assert steps == [("Tracking", 7, 14)]
    steps.clear()
    assert subprocess.run([sys.executable, "-c", KILLED, source, walk, broken]).returncode == 9
    assert not broken.exists()
    swap_file(source, walk, broken, progress=lambda *step: steps.append(step))
    assert steps == [("Drawing", done, 14) for done in range(9, 15)]
    assert np.array_equal(rgb_frames(broken), rgb_frames(whole))
    assert sorted(tmp_path.iterdir()) == [broken, walk, whole]


def test_a_job_with_another_source_starts_afresh(walk, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_FRAMES", 4)
    source, steps = tmp_path / "source.jpg", []
    source.write_bytes(PHOTOS[HOPPER].read_bytes())
    with pytest.raises(Stop):
        swap_file(source, walk, tmp_path / "b.mp4", progress=stop_at("Drawing", 9))
    source.write_bytes(PHOTOS[ASTRONAUT].read_bytes())
    swap_file(source, walk, tmp_path / "b.mp4", progress=lambda *step: steps.append(step))
    assert ("Drawing", 1, 14) in steps


def test_the_work_of_a_stopped_job_can_be_discarded(walk, tmp_path):
    output, settings = tmp_path / "b.mp4", VideoSettings(packaging=Packaging(private=True))
    with pytest.raises(Stop):
        edit_video(walk, output, None, recipe=0, settings=settings, progress=stop_at("Tracking", 1))

    def work():
        return [*tmp_path.glob(".facegraft-*"), *apart_from(output).parent.glob(".facegraft-*")]

    before = work()
    discard_work(output)
    assert len(before) - len(work()) == 2


def test_two_jobs_do_not_share_an_output(walk, tmp_path):
    def second_job(*step):
        swap_file(PHOTOS[HOPPER], walk, tmp_path / "b.mp4")

    with pytest.raises(OutputError, match="another job"):
        swap_file(PHOTOS[HOPPER], walk, tmp_path / "b.mp4", progress=second_job)


def test_memory_does_not_grow_with_length(tmp_path):
    def peak_bytes(count):
        target = write_clip(tmp_path / f"{count}.mp4", [stage((ASTRONAUT, 160))] * count)
        tracemalloc.start()
        try:
            swap_file(PHOTOS[HOPPER], target, tmp_path / "b.mp4")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, short, long = map(peak_bytes, (3, 25, 75))
    assert long - short < 25 * stage().nbytes


def test_a_folder_may_hold_photos_and_videos(tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_clip(folder / "old.avi", [stage((ASTRONAUT, 160))] * 3, codec="mpeg4")
    (folder / "photo.jpg").write_bytes(PHOTOS[ASTRONAUT].read_bytes())
    arguments = ["swap", PHOTOS[HOPPER], folder, "-o", tmp_path / "out", "--workers", 1]
    assert invoke(list(map(str, arguments))) == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["old.mp4", "photo.jpg"]
    assert swapped(folder / "old.avi", tmp_path / "out/old.mp4", [160]) == [[True]] * 3


def test_the_faces_of_a_video_are_listed(tmp_path, capsys):
    frames = [stage((ASTRONAUT, 80))] * 4 + [stage((HOPPER, 220), scene=1)] * 5
    target, sheet = write_clip(tmp_path / "a.mp4", frames), tmp_path / "faces.jpg"
    assert invoke(["faces", str(target), "--json", "-o", str(sheet)]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [(r["face"], r["first_frame"], r["last_frame"]) for r in rows] == [(1, 0, 3), (2, 4, 8)]
    assert [r["left"] + r["width"] / 2 for r in rows] == pytest.approx([80, 220], abs=5)
    assert sheet.exists()
