"""What a container says about its frames: crops, edit lists, marks, tags and several streams."""

import json
import logging
import struct
import subprocess

import av
import numpy as np
import pytest

from facegraft.media.video import mp4
from facegraft.media.video.choices import Compression
from facegraft.media.video.mp4 import amend, box
from facegraft.media.video.outputs import output_at
from facegraft.media.video.reading import open_video
from facegraft.media.video.writing import Packaging
from tests.clips import (
    copy,
    decoded,
    gradients,
    interlaced,
    rgb_frames,
    sliding_bar,
    stream_types,
    write_clip,
)

SPHERE = box(
    b"sv3d",
    box(b"svhd", bytes(5)),
    box(b"proj", box(b"prhd", struct.pack(">4i", 0, 30 << 16, 0, 0)), box(b"equi", bytes(20))),
)
TOP_AND_BOTTOM = box(b"st3d", bytes(4), b"\1")
AMBIENT = box(b"amve", struct.pack(">I2H", 3_140_000, 15635, 16450))


def with_boxes(path, *boxes):
    amend(path, b"".join(boxes), {})
    return path


def side_data(path):
    with av.open(path) as container:
        return container.streams.video[0].codec_context.coded_side_data


def exif_tags(tool, path):
    listing = subprocess.run([tool("exiftool"), "-j", "-a", "-G1", path], capture_output=True)
    return json.loads(listing.stdout)[0]


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_a_stereo_panorama_stays_one(tmp_path, suffix, private):
    path = with_boxes(write_clip(tmp_path / "a.mp4", gradients(3)), TOP_AND_BOTTOM, SPHERE)
    output = copy(path, suffix, private=private)
    old, new = side_data(path), side_data(output)
    assert (new["spherical"], new["stereo_3d"][:4]) == (old["spherical"], old["stereo_3d"][:4])
    video = open_video(output)
    assert video.is_panorama
    assert video.views == ((0, 0, 64, 24), (0, 24, 64, 48))
    assert video.size == (64, 48)


@pytest.mark.parametrize("suffix", [".mp4", ".mov"])
def test_the_ambient_light_of_a_phone_stays(tmp_path, suffix):
    output = copy(with_boxes(write_clip(tmp_path / "a.mov", gradients(3)), AMBIENT), suffix)
    assert output.read_bytes().count(AMBIENT) == 1
    assert "ambient_viewing_environment" in side_data(output)
    assert not open_video(output).is_panorama


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_nothing_outside_a_crop_is_seen_or_kept(tmp_path, suffix):
    pictures = gradients(3)
    crop = box(b"clap", struct.pack(">8i", 40, 1, 20, 1, 4, 1, -6, 1))
    path = with_boxes(write_clip(tmp_path / "a.mov", pictures), crop)
    shown = pictures[0][8:28, 16:56].astype(int)
    assert np.abs(next(open_video(path).frames()).pixels - shown).mean() < 2
    assert np.abs(rgb_frames(copy(path, suffix))[0] - shown).mean() < 3


def test_an_odd_crop_keeps_the_fields_in_their_order(tmp_path):
    settings = {"codec": "prores_ks", "pix_fmt": "yuv422p10le", "field_order": "tff"}
    crop = box(b"clap", struct.pack(">8i", 96, 1, 42, 1, 0, 1, 0, 1))
    frames = interlaced(sliding_bar(10))
    output = copy(with_boxes(write_clip(tmp_path / "a.mov", frames, **settings), crop), ".mov")
    assert open_video(output).field_order == "bff"
    assert np.abs(np.array(rgb_frames(output), int) - np.array(frames)[:, 3:45]).mean() < 2


def test_marks_that_a_container_cannot_hold_are_named(tmp_path):
    path = with_boxes(write_clip(tmp_path / "a.mov", gradients(1)), AMBIENT, TOP_AND_BOTTOM)
    losses = [
        output_at(tmp_path / name, open_video(path), Packaging(), Compression()).losses
        for name in ("b.mp4", "b.mkv", "%d.png")
    ]
    assert losses == [[], ["the ambient light"], ["the mark of stereo", "the ambient light"]]


@pytest.mark.parametrize("suffix", [".mp4", ".mov"])
def test_spatial_sound_stays_marked(tmp_path, tool, suffix):
    path = write_clip(tmp_path / "a.mp4", gradients(3), audio="aac", channels="4.0")
    amend(path, b"", {}, {1: box(b"SA3D", struct.pack(">2BI2B5I", 0, 0, 1, 0, 0, 4, 0, 1, 2, 3))})
    listing = subprocess.check_output([tool("exiftool"), "-v2", copy(path, suffix)])
    assert b"Tag 'SA3D' (28 bytes)" in listing.partition(b"AudioSampleDesc")[2]


def test_a_timecode_stays(tmp_path):
    path = write_clip(tmp_path / "a.mov", gradients(3), tags={"timecode": "01:02:03:04"})
    assert not open_video(path).withheld
    with av.open(copy(path, ".mov")) as container:
        assert container.streams.data[0].metadata["timecode"] == "01:02:03:04"


@pytest.mark.parametrize(("suffix", "group"), [(".mp4", "ItemList"), (".mov", "UserData")])
def test_title_and_artist_are_in_the_standard_atoms(tmp_path, tool, suffix, group):
    tags = {"title": "Zoë's day", "artist": "Ann", "reel": "A001"}
    output = copy(write_clip(tmp_path / "a.mkv", gradients(3), tags=tags), suffix)
    found = exif_tags(tool, output)
    assert (found[f"{group}:Title"], found[f"{group}:Artist"]) == ("Zoë's day", "Ann")
    assert found["Keys:CreatorTool"] == "facegraft"
    with av.open(output) as container:
        assert tags.items() <= {k.lower(): v for k, v in container.metadata.items()}.items()
    data = output.read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


@pytest.mark.parametrize("keep_time", [False, True])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_private_copy_has_its_capture_time_only_if_asked(tmp_path, tool, suffix, keep_time):
    tags = {"creation_time": "2019-05-04T10:00:00Z", "title": "Annabel"}
    path = write_clip(tmp_path / "a.mp4", gradients(3), tags=tags)
    found = str(exif_tags(tool, copy(path, suffix, private=True, keep_time=keep_time)))
    assert ("2019:05:04" in found, "Annabel" in found) == (keep_time, False)


@pytest.mark.parametrize(("default", "width"), [(None, 64), (1, 64), (2, 32)])
def test_the_stream_that_a_player_shows_is_taken(tmp_path, default, width):
    with av.open(tmp_path / "a.mkv", "w") as container:
        streams = [container.add_stream("ffv1", 25, width=w, height=16) for w in (16, 64, 32)]
        if default:
            streams[default].disposition = av.stream.Disposition.default
        for stream in streams:
            container.mux(stream.encode(av.VideoFrame(stream.codec_context.width, 16)))
    assert open_video(tmp_path / "a.mkv").withheld == ("another video stream",)
    output = copy(tmp_path / "a.mkv", ".mkv")
    assert (stream_types(output), decoded(output)[0].width) == (["video"], width)


def edited_clip(path, codec, edits_ms):
    """Two seconds, with a tone from 0.5 to 1.1 s, of which the edit list shows some stretches."""
    clocks = {"video_track_timescale": "48000", "movie_timescale": "1000"}
    with av.open(path, "w", container_options=clocks) as container:
        video = container.add_stream("libx264", 25, {"bf": "0"}, width=64, height=48)
        audio = container.add_stream(codec, 48000, layout="mono")
        for pixels in gradients(50):
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels)))
        wave = np.zeros((1, 96000), np.float32)
        wave[0, 24000:52800] = np.sin(np.arange(28800) / 9) / 2
        for start in range(0, 96000, 1000):
            sound = av.AudioFrame.from_ndarray(wave[:, start : start + 1000], "fltp", "mono")
            sound.sample_rate, sound.pts = 48000, start
            container.mux(audio.encode(sound))
        container.mux(video.encode(None) + audio.encode(None))
    lead_ins = iter([0, 1024 if codec == "aac" else 0])

    def edit(kind, body):
        if kind == b"edts":
            lead_in = next(lead_ins)
            rows = (struct.pack(">3i", b - a, 48 * a + lead_in, 1 << 16) for a, b in edits_ms)
            body = box(b"elst", struct.pack(">2i", 0, len(edits_ms)), *rows)
        return box(kind, body)

    media, _, index = path.read_bytes().rpartition(b"moov")
    path.write_bytes(media[:-4] + box(b"moov", mp4._edited(index, edit)))
    return path


@pytest.mark.parametrize("suffix", [".mov", ".mkv"])
@pytest.mark.parametrize("codec", ["aac", "pcm_s24le"])
@pytest.mark.parametrize("edits_ms", [[(0, 400), (1200, 1600)], [(1200, 2000)], [(0, 400)]])
def test_sound_that_was_cut_out_is_not_in_the_file(tmp_path, caplog, edits_ms, codec, suffix):
    caplog.set_level(logging.INFO, "facegraft")
    output = copy(edited_clip(tmp_path / "a.mov", codec, edits_ms), suffix)
    seconds = sum(last - first for first, last in edits_ms) / 1000
    assert len(decoded(output)) == round(25 * seconds)
    uncut = {"ignore_editlist": "1"} if suffix == ".mov" else None
    with av.open(output, container_options=uncut) as container:
        assert container.streams.audio[0].codec_context.name == codec
        sound = np.hstack([each.to_ndarray() for each in container.decode(audio=0)])
    assert sound.size / 48000 == pytest.approx(seconds, abs=0.1)
    assert np.abs(sound).max() < 0.01
    assert ("edit list" in caplog.text) == (len(edits_ms) > 1)
