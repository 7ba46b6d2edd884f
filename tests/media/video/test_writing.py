import re
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest

from facegraft.errors import OutputError
from facegraft.media.credentials import Signer
from facegraft.media.video import parts
from facegraft.media.video.choices import Compression
from facegraft.media.video.frame import planes_of
from facegraft.media.video.reading import open_video
from facegraft.media.video.writing import Packaging, VideoFile, is_labelled_video
from facegraft.media.xmp import Provenance
from tests.clips import CUES, copy, decoded, gradients, stream_types, write_clip
from tests.media.test_credentials import issue, verified

SUFFIXES = [".mp4", ".mov", ".mkv", ".webm"]


@pytest.fixture(autouse=True)
def short_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_FRAMES", 7)


def payloads(path, kind):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(**{kind: 0}) if packet.size]


def seconds_of_sound(path):
    with av.open(path) as container:
        return sum(each.samples / each.sample_rate for each in container.decode(audio=0))


def with_sound(path, codec, rate=48000, layouts=("stereo",), edit=None):
    """A clip with half a second of sound in each layout. `edit` may change each packet."""
    silent = write_clip(path.with_name("silent.mkv"), gradients(12))
    with av.open(silent) as original, av.open(path, "w") as container:
        stream = container.add_stream_from_template(original.streams.video[0])
        sound = container.add_stream(codec, rate, layout=layouts[0], bit_rate=64000)
        for packet in original.demux(video=0):
            packet.stream = stream
            container.mux([packet] if packet.size else [])
        for number, layout in enumerate(layouts):
            encoder = av.CodecContext.create(codec, "w")
            encoder.sample_rate, encoder.layout = rate, layout
            encoder.format, encoder.bit_rate = sound.codec_context.format, 64000
            tone = av.AudioFrame.from_ndarray(np.ones((1, rate // 2), np.int16), "s16", "mono")
            tone.sample_rate, tone.pts = rate, number * rate
            for index, packet in enumerate(encoder.encode(tone) + encoder.encode(None)):
                packet.stream = sound
                if edit:
                    edit(index, packet)
                container.mux(packet)
    return path


def repeat_times(_, packet):
    packet.pts = packet.dts = packet.dts // 4096 * 4096


def damage_one(index, packet):
    if index == 5:
        packet.update(bytes(packet)[:4] + b"\xff" * (packet.size - 4))


@pytest.mark.parametrize(
    ("name", "suffix", "settings", "seconds"),
    [
        ("a.mov", ".mkv", {"codec": "pcm_mulaw", "rate": 8000}, 0.5),
        ("a.mkv", ".mp4", {"codec": "libmp3lame", "rate": 11025}, 0.5),
        ("a.mkv", ".mp4", {"codec": "aac", "edit": repeat_times}, 0.5),
        ("a.mkv", ".webm", {"codec": "aac", "edit": damage_one}, 0.5),
        ("a.mkv", ".webm", {"codec": "ac3", "layouts": ["stereo", "mono"]}, 1),
    ],
)
def test_the_sound_of_old_cameras_and_recorders_is_kept(tmp_path, name, suffix, settings, seconds):
    output = copy(with_sound(tmp_path / name, **settings), suffix)
    assert seconds_of_sound(output) == pytest.approx(seconds, abs=0.08)


@pytest.mark.parametrize("start_ms", [0, 133])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_frame_keeps_its_time_and_brightness(tmp_path, suffix, start_ms):
    steps = np.random.default_rng(0).choice([5, 33, 40, 300], 21)
    times_ms = (start_ms + np.cumsum([0, *steps])).tolist()
    path = write_clip(tmp_path / "a.mp4", gradients(22), times_ms=times_ms, audio="aac")
    for old, new in zip(decoded(path), decoded(copy(path, suffix)), strict=True):
        assert new.time == pytest.approx(old.time, abs=1e-4)
        for before, after in zip(planes_of(old), planes_of(new), strict=True):
            assert abs(after.mean() - before.mean()) < 0.6


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("pix_fmt", "colour"), [("yuv420p", (6, 6, 6, 2)), ("yuv420p10le", (9, 9, 18, 1))]
)
def test_rotation_colour_and_depth_are_kept(tmp_path, suffix, pix_fmt, colour):
    pictures = gradients(9, 64, 80)
    path = write_clip(tmp_path / "a.mp4", pictures, pix_fmt=pix_fmt, colour=colour, rotation=(90,))
    old, new = decoded(path)[-1], decoded(copy(path, suffix))[-1]
    assert (new.colorspace, new.color_primaries, new.color_trc, new.color_range) == colour
    assert (new.rotation, new.format.name.replace("yuvj", "yuv")) == (90, pix_fmt)
    assert np.abs(planes_of(new)[0] / planes_of(old)[0] - 1).mean() < 0.01


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_wide_pixels_stay_wide(tmp_path, suffix):
    path = write_clip(tmp_path / "a.mp4", gradients(2), pixel_aspect=Fraction(4, 3))
    assert open_video(copy(path, suffix)).pixel_aspect == pytest.approx(4 / 3, abs=0.01)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_recorded_broadcast_starts_at_once(tmp_path, suffix):
    path = write_clip(tmp_path / "a.ts", gradients(3), times_ms=[60_000, 60_040, 60_080])
    assert [each.time for each in decoded(copy(path, suffix))] == pytest.approx([0, 0.04, 0.08])


def test_hdr10_metadata_is_kept(tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    options = {"x265-params": f"log-level=none:master-display={display}:max-cll=1000,400"}
    pictures = gradients(2, 64, 64)
    settings = {"codec": "libx265", "pix_fmt": "yuv420p10le", "options": options}
    path = write_clip(tmp_path / "a.mp4", pictures, **settings)
    old, new = open_video(path), open_video(copy(path, ".mp4"))
    assert new.marks.mastering_display == tuple(map(int, re.findall("[0-9]+", display)))
    assert new.marks.content_light == old.marks.content_light == (1000, 400)
    assert b"hvc1" in new.path.read_bytes()


def test_an_odd_size_is_padded_and_not_stretched(tmp_path):
    path = write_clip(tmp_path / "a.mkv", gradients(2, 47, 63), codec="ffv1")
    old, new = (planes_of(decoded(each)[0])[0] for each in (path, copy(path, ".mp4")))
    assert np.abs(new - np.pad(old, (0, 1), "edge").astype(int)).mean() < 0.6


@pytest.mark.parametrize(
    ("suffix", "settings"),
    [
        (".mp4", {"audio": "aac", "subtitles": "mov_text"}),
        (".mov", {"audio": "pcm_s16le", "subtitles": "mov_text"}),
        (".mkv", {"audio": "flac", "subtitles": "subrip"}),
        (".webm", {"audio": "libopus", "subtitles": "webvtt", "codec": "libvpx-vp9"}),
    ],
)
@pytest.mark.parametrize("new_suffix", SUFFIXES)
def test_audio_and_subtitles_are_copied_or_else_converted(tmp_path, suffix, settings, new_suffix):
    path = write_clip(tmp_path / f"a{suffix}", gradients(20), **settings)
    output = copy(path, new_suffix)
    assert stream_types(output) == ["video", "audio", "subtitle"]
    if suffix == new_suffix:
        assert b"".join(payloads(output, "audio")) == b"".join(payloads(path, "audio"))
    assert seconds_of_sound(output) == pytest.approx(0.8, abs=0.06)
    with av.open(str(output)) as container:
        cues = [
            (round(1000 * float(packet.pts * packet.time_base)), cue.dialogue.decode())
            for packet in container.demux(subtitles=0)
            if packet.size
            for cue in packet.decode()
        ]
    assert [cue for cue in cues if cue[1]] == [(start_ms, text) for start_ms, _, text in CUES]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_label_is_written_and_what_was_synthetic_stays_so(tmp_path, tool, suffix):
    path = write_clip(tmp_path / "a.mp4", gradients(2), tags={"title": "Ann's day"})
    first = copy(path, suffix, provenance=Provenance.COMPOSITE_SYNTHETIC)
    second = copy(first, suffix)
    assert is_labelled_video(second)
    assert not is_labelled_video(path)
    listing = subprocess.run([tool("exiftool"), second], capture_output=True, text=True, check=True)
    assert Provenance.COMPOSITE_SYNTHETIC.value in listing.stdout
    assert "Ann's day" in listing.stdout


@pytest.mark.parametrize("suffix", [".mp4", ".m4v", ".mov"])
def test_a_signed_video_verifies_and_keeps_its_label(tmp_path, suffix):
    path = write_clip(tmp_path / "a.mp4", gradients(9))
    output = copy(path, suffix, signer=(signer := Signer(*issue(tmp_path / "keys"))))
    assert verified(output.read_bytes(), suffix)["validation_state"] == "Valid"
    assert is_labelled_video(output)
    assert len(decoded(output)) == 9
    with pytest.raises(OutputError, match="Content Credentials"):
        copy(path, ".mkv", signer=signer)


def test_a_private_copy_tells_nothing(tmp_path):
    tags = {"title": "Annabel", "location": "+48.85+002.29/", "copyright": "The Archive"}
    path = write_clip(tmp_path / "a.mkv", gradients(9), audio="aac", subtitles="subrip", tags=tags)
    output = copy(path, ".mkv", private=True, audio=False)
    assert stream_types(output) == ["video"]
    assert [value.encode() in output.read_bytes() for value in tags.values()] == [0, 0, 0]


def test_only_an_earlier_output_is_replaced_unasked(tmp_path):
    path = write_clip(tmp_path / "a.mp4", gradients(2))

    def check_video_output(output, inputs=(), force=False):
        VideoFile(output, open_video(path), Packaging(), Compression()).check(inputs, force=force)

    check_video_output(copy(path, ".mp4"))
    check_video_output(path, force=True)
    with pytest.raises(OutputError, match="--force"):
        check_video_output(path)
    with pytest.raises(OutputError, match="is an input"):
        check_video_output(path, [path], force=True)
    with pytest.raises(OutputError, match="no video format"):
        check_video_output(tmp_path / "a.jpg")
