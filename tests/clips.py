"""Small videos made for tests, copying them with facegraft, and reading them back without it."""

from fractions import Fraction

import av
import numpy as np
from av.codec.context import Flags
from av.video.reformatter import Interpolation

from facegraft.media.video.choices import Compression
from facegraft.media.video.fields import woven
from facegraft.media.video.outputs import output_at
from facegraft.media.video.reading import open_video
from facegraft.media.video.writing import Packaging

EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INP
CUES = [(100, 200, "Grüße"), (400, 150, "and goodbye")]
"""Start and duration in ms, and text."""


def write_clip(
    path,
    frames,
    *,
    codec="libx264",
    pix_fmt="yuv420p",
    times_ms=None,
    audio=None,
    channels="stereo",
    subtitles=None,
    rotation=None,
    colour=None,
    pixel_aspect=None,
    field_order=None,
    tags=None,
    options=None,
    container_options=None,
):
    """`frames` are RGB(A), uint8 or uint16. `colour` is matrix, primaries, transfer and range."""
    frames = list(frames)
    times_ms = times_ms or [40 * index for index in range(len(frames))]
    quick = {"libx264": {"crf": "12", "preset": "ultrafast"}, "libvpx-vp9": {"cpu-used": "8"}}
    with av.open(str(path), "w", container_options=container_options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, 25, options or quick.get(codec, {}))
        context = stream.codec_context
        context.height, context.width = frames[0].shape[:2]
        context.pix_fmt = pix_fmt
        context.time_base = Fraction(1, 25 if path.suffix in (".avi", ".mpg", ".mxf") else 1000)
        conversion = {}
        if colour:
            context.colorspace, context.color_primaries, context.color_trc = colour[:3]
            context.color_range = colour[3]
            conversion = {"dst_colorspace": colour[0], "dst_color_range": colour[3]}
        if pixel_aspect:
            context.sample_aspect_ratio = pixel_aspect
        if field_order:
            context.flags |= Flags.interlaced_dct
        if rotation:
            stream.set_display_rotation(*rotation)
        sound = audio and container.add_stream(audio, 48000, layout=channels)
        text = subtitles and container.add_stream(subtitles)
        if text:
            text.codec_context.subtitle_header = b"[Script Info]\nScriptType: v4.00+\n"
        for pixels, time_ms in zip(frames, times_ms, strict=True):
            layouts = ("rgb24", "rgba") if pixels.dtype == np.uint8 else ("rgb48le", "rgba64le")
            layout = layouts[pixels.shape[2] - 3]
            image = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), layout)
            image = image.reformat(format=pix_fmt, interpolation=EXACT, **conversion)
            if field_order:
                image = woven(image, image, field_order)
            image.pts, image.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(image))
        container.mux(stream.encode(None))
        if sound:
            wave = np.sin(np.arange(48 * (times_ms[-1] + 40)) / 20, dtype=np.float32) / 4
            waves = np.stack([wave] * sound.codec_context.channels)
            tone = av.AudioFrame.from_ndarray(waves, "fltp", channels)
            tone.sample_rate, tone.pts = 48000, 0
            container.mux(sound.encode(tone) + sound.encode(None))
        for start_ms, duration_ms, words in CUES if text else ():
            data = words.encode()
            packet = av.Packet(len(data).to_bytes(2) + data if subtitles == "mov_text" else data)
            packet.pts, packet.dts, packet.duration = start_ms, start_ms, duration_ms
            packet.stream, packet.time_base = text, Fraction(1, 1000)
            container.mux(packet)
    return path


def copy(path, suffix, *, codec=None, quality=None, edit=None, **packaging):
    """Through all that a job reads and writes with. `edit` makes each frame's new picture."""
    video, output = open_video(path), path.with_name(f"{path.stem}-copy{suffix}")
    (folder := path.with_name(f"{output.name}-parts")).mkdir()
    target = output_at(output, video, Packaging(**packaging), Compression(codec, quality))
    with target.writer(folder) as writer:
        for frame in video.frames():
            frame.repaint(edit(frame.picture) if edit else frame.picture)
            writer.add(frame)
    target.finish(folder)
    return output


def decoded(path):
    with av.open(str(path)) as container:
        return list(container.decode(video=0))


def rgb_frames(path):
    return [image.to_ndarray(format="rgb24") for image in decoded(path)]


def stream_types(path):
    with av.open(str(path)) as container:
        return [stream.type for stream in container.streams]


def interlaced(fields, order="tff"):
    """A frame from each two pictures."""
    frames, lines = [each.copy() for each in fields[::2]], slice(int(order == "tff"), None, 2)
    for frame, second in zip(frames, fields[1::2], strict=True):
        frame[lines] = second[lines]
    return frames


def sliding_bar(count):
    fields = np.full((count, 48, 96, 3), 60, np.uint8)
    for number, field in enumerate(fields):
        field[:, 8 * number : 8 * number + 8] = 200
    return fields


def gradients(count, height=48, width=64):
    """Smooth colours that drift, so that every frame is different and cheap to encode."""
    y, x = np.mgrid[:height, :width]
    planes = (np.dstack([40 + 2 * x, 60 + 2 * y, 30 + x * 0 + 5 * (n % 40)]) for n in range(count))
    return [each.astype(np.uint8) for each in planes]
