from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from facegraft.video import following
from facegraft.video.editing import track_faces
from tests.actors import ASTRONAUT, HOPPER, stage, with_hand
from tests.clips import write_clip


@pytest.fixture
def tracked(tmp_path):
    @contextmanager
    def track(frames, **options):
        with track_faces(write_clip(tmp_path / "a.mp4", frames), **options) as tracks:
            yield tracks

    return track


def spans(tracks):
    return [(track.first, track.last) for track in tracks.all]


def x_of(tracks, number, frame):
    return tracks.landmarks(tracks.all[number - 1], frame).centre_px[0]


def test_numbers_go_by_appearance_and_a_late_face_is_followed_back(tracked):
    frames = [stage((HOPPER, 260), (ASTRONAUT, 160), *[(HOPPER, 50)] * (n > 2)) for n in range(9)]
    with tracked(frames) as tracks:
        assert spans(tracks) == [(0, 8), (0, 8), (3, 8)]
        assert [x_of(tracks, n, 5) for n in (1, 2, 3)] == pytest.approx([160, 260, 50], abs=5)
        assert tracks.main().number == 1


def test_a_track_ends_at_a_cut_even_to_the_same_person(tracked):
    frames = [stage((ASTRONAUT, 160), scene=n // 7) for n in range(14)]
    with tracked(frames) as tracks:
        assert spans(tracks) == [(0, 6), (7, 13)]


@pytest.mark.parametrize("count", [3, 12])
def test_a_stranger_in_the_same_place_and_scene_is_another_track(tracked, count):
    cast = [ASTRONAUT] * 7 + [HOPPER] * count + [ASTRONAUT] * 6
    with tracked(stage((who, 160)) for who in cast) as tracks:
        first, second = tracks.all
        assert [first.is_seen(n) for n in range(len(cast))] == [who == ASTRONAUT for who in cast]
        assert (second.first, second.last) == (7, 6 + count)


def test_a_dissolve_ends_a_track(tracked):
    old, new = stage((ASTRONAUT, 160)), stage((HOPPER, 160), scene=1)
    shares = np.clip(np.linspace(-0.3, 1.3, 40), 0, 1)
    with tracked(cv2.addWeighted(old, 1 - share, new, share, 0) for share in shares) as tracks:
        assert shares[tracks.all[0].last] < 0.7


def test_a_flash_is_no_cut(tracked):
    frames = [cv2.convertScaleAbs(stage((HOPPER, 160)), alpha=1 + 0.5 * (n == 4)) for n in range(9)]
    with tracked(frames) as tracks:
        assert spans(tracks) == [(0, 8)]


@pytest.mark.parametrize("speed_px", [6, 12])
def test_a_track_survives_a_hand_that_hides_all_of_the_face(tracked, speed_px):
    hand_xs = [0] * 5 + list(range(40, 290, speed_px)) + [320] * 5
    frames = [with_hand(stage((ASTRONAUT, 150 + n / 2)), x) for n, x in enumerate(hand_xs)]
    with tracked(frames) as tracks:
        assert spans(tracks) == [(0, len(frames) - 1)]
        hidden = [n for n in range(len(frames)) if not tracks.all[0].is_seen(n)]
        assert hidden
        assert [x_of(tracks, 1, n) - n / 2 for n in hidden] == pytest.approx(
            [150] * len(hidden), abs=6
        )


@pytest.mark.parametrize("speeds_px", [(5, -5), (0, -6), (6, 0)])
@pytest.mark.parametrize("cast", [(ASTRONAUT, HOPPER), (HOPPER, ASTRONAUT)])
def test_people_who_cross_keep_their_tracks(tracked, cast, speeds_px):
    xs = 160 + np.outer(np.arange(-18, 19), speeds_px)
    with tracked(stage(*zip(cast, row, strict=True)) for row in xs) as tracks:
        assert spans(tracks) == [(0, 36), (0, 36)]
        assert [x_of(tracks, n, 36) for n in (1, 2)] == pytest.approx(xs[-1], abs=5)


def test_a_shaking_camera_is_followed_without_lag(tracked):
    xs = 160 + np.cumsum(np.random.default_rng(0).uniform(-6, 8, 20))
    with tracked(stage((ASTRONAUT, x)) for x in xs) as tracks:
        offsets_px = [x_of(tracks, 1, n) - x for n, x in enumerate(xs)]
    assert np.std(offsets_px[2:-2]) < 0.25


def test_a_track_runs_through_checkpoints(tracked, monkeypatch):
    monkeypatch.setattr(following, "CHECKPOINT_FRAMES", 4)
    with tracked(stage((ASTRONAUT, 100 + n)) for n in range(13)) as tracks:
        assert [(each.first, each.last) for each in tracks.all[0].stretches] == [(0, 12)]


def test_a_lost_face_lingers_within_its_shot_only(tracked):
    frames = [stage(*[(HOPPER, 100)] * (n < 5), scene=n // 8) for n in range(10)]
    with tracked(frames, effort=following.Effort(spotting="full")) as tracks:
        places = [[each.spot for each in tracks.places(n) if each.is_guess] for n in range(10)]
    assert list(map(len, places)) == [0] * 5 + [2] * 3 + [0] * 2, "its track and its trail"
    assert places[7][0].centre_px[0] == pytest.approx(100, abs=5)


@pytest.mark.parametrize("name", ["bird.mkv", "learn.mkv"])
def test_a_signer_is_one_track(shared, name):
    with track_faces(shared / "data/videos" / name) as tracks:
        assert (tracks.main().first, tracks.main().last) == (0, tracks.frame_count - 1)
        assert tracks.landmarks(tracks.main(), 30).centre_px[0] < 450
