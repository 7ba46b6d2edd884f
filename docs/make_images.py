"""Draw the manual's pictures from the two sample photos: `python docs/make_images.py`."""

import tempfile
from pathlib import Path

import av
import cv2
import numpy as np

import facegraft
from facegraft.jobs.segment import segment_face
from facegraft.media.video.reading import open_video
from facegraft.reports.contact_sheet import PAPER, contact_sheet

FOLDER = Path(__file__).parent / "images"
CELL_PX = 260
SOURCE, TARGET = facegraft.sample_paths()
SOURCE_HEAD, TARGET_HEAD = np.s_[0:260, 95:355], np.s_[10:450, 45:485]
FRAME_COUNT = 25


def cut(picture, head):
    return facegraft.load_picture(picture).pixels[head]


def on_paper(picture):
    alpha = picture.alpha[..., None] / 255
    return (picture.pixels * alpha + np.array(PAPER) * (1 - alpha)).astype(np.uint8)


def swap():
    return {
        "Source": cut(SOURCE, SOURCE_HEAD),
        "Target": cut(TARGET, TARGET_HEAD),
        "Result": cut(facegraft.swap(SOURCE, TARGET), TARGET_HEAD),
    }


def blanz():
    result = facegraft.swap(SOURCE, TARGET, method="blanz")
    *photos, _ = swap().items()
    return {**dict(photos), "Result of --method blanz": cut(result, TARGET_HEAD)}


def reconstruct():
    face = facegraft.reconstruct(SOURCE)
    heads = {
        f"Turned {yaw_deg} degrees": on_paper(facegraft.render_head(face, yaw_deg=yaw_deg))
        for yaw_deg in (-25, 35)
    }
    return {"Photo": cut(SOURCE, SOURCE_HEAD), **heads}


def frontalize():
    return {"Photo": cut(SOURCE, SOURCE_HEAD), "Front view": facegraft.frontalize(SOURCE)}


def try_on():
    return {
        "Customer": cut(TARGET, TARGET_HEAD),
        "Style": cut(SOURCE, SOURCE_HEAD),
        "Result": cut(facegraft.try_on(TARGET, SOURCE)[0], SOURCE_HEAD),
    }


def anonymize():
    results = {
        f"Seed {seed}": cut(facegraft.anonymize(SOURCE, seed=seed).picture, SOURCE_HEAD)
        for seed in (0, 1)
    }
    return {"Photo": cut(SOURCE, SOURCE_HEAD), **results}


def segmentation():
    return {
        "--overlay": cut(segment_face(SOURCE, view="overlay"), SOURCE_HEAD),
        "--overlay, with spectacles": cut(segment_face(TARGET, view="overlay"), TARGET_HEAD),
        "Its mask": cut(segment_face(TARGET), TARGET_HEAD),
    }


def video():
    """The samples hold no video, so the clip is the target photo under a turning camera."""
    pixels = facegraft.load_picture(TARGET).pixels
    with tempfile.TemporaryDirectory() as folder:
        clip, output = Path(folder, "clip.mkv"), Path(folder, "out.mkv")
        with av.open(clip, "w") as file:
            stream = file.add_stream("ffv1", 25, width=400, height=400)
            for index, way in enumerate(np.linspace(-1, 1, FRAME_COUNT)):
                camera = cv2.getRotationMatrix2D((265, 240), 12 * way, 1.15 + 0.15 * way)
                moved = cv2.warpAffine(pixels, camera - [[0, 0, 65], [0, 0, 30]], (400, 400))
                frame = av.VideoFrame.from_ndarray(moved, "rgb24")
                frame.pts = index
                file.mux(stream.encode(frame))
            file.mux(stream.encode(None))
        facegraft.swap_file(SOURCE, clip, output)
        frames = open_video(output).frames()
        return {f"Frame {f.index}": f.pixels for f in frames if f.index % (FRAME_COUNT // 2) == 0}


if __name__ == "__main__":
    for draw in swap, blanz, reconstruct, frontalize, try_on, anonymize, segmentation, video:
        cells = draw()
        sheet = contact_sheet(
            list(cells.values()), captions=list(cells), columns=len(cells), cell_px=CELL_PX
        )
        sheet.save(FOLDER / f"{draw.__name__.replace('_', '-')}.jpg", force=True)
