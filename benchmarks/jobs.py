"""What each job costs through Python, the command line and the studio, on one core.

    python -m benchmarks.jobs [PART...] [--photos SOURCE TARGET]

The parts are the jobs, and "help", "24mp" and "crowd". Times are CPU times, from file to file.
Python's have the models loaded, and the command line's are those of a whole process. The studio's
are the server's share, from the uploaded files to the first preview, or to the finished video.
The inputs are the two photos, cut about the head and resized, with a camera's grain.
"""

import argparse
import logging
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from facegraft.batch.startup import BLAS_THREAD_LIMITS

os.environ.update(dict.fromkeys(BLAS_THREAD_LIMITS, "1"))

import cv2
import numpy as np
from PIL import Image

import facegraft as fg
from benchmarks.measuring import FACEGRAFT, Cost, measure_apart
from facegraft.jobs.segment import SegmentJob
from facegraft.perception.crops import crop, square_around
from facegraft.perception.faces import find_main_face
from facegraft.studio.editing.anonymizing import Look, open_upload
from facegraft.studio.editing.frames import Frames
from facegraft.studio.editing.photo import PREVIEW_PX, Photo
from facegraft.studio.editing.swap import SwapState
from facegraft.studio.editing.tints import tinted
from facegraft.studio.editing.window import window_on
from facegraft.studio.pictures import data_url, patch_of
from facegraft.studio.views.try_on import CARD_PX
from tests.clips import write_clip

# A square photo's side, and a video's height and frames. The last has ten times the usual pixels.
SIZES = {"small": (250, 240, 15), "usual": (1350, 720, 15), "10 times": (4270, 720, 150)}
PHOTO_IN_FACE_WIDTHS = 2.8
CROWD_CELL_PX = 300
ENOUGH_S = 0.25


@dataclass(frozen=True)
class Job:
    """Each way takes the source and the target, and writes into the current folder."""

    python: Callable[[Path, Path], object]
    command: str
    studio: Callable[[Path, Path], object] | None = None


def opened(photo: Path) -> Photo:
    searched = Photo.of(fg.load_picture(photo))
    patch_of(searched.preview)
    return searched


def studio_swap(source: Path, target: Path, method: fg.Method = fg.AUTO) -> None:
    host = opened(target)
    state = SwapState(method=method).with_photo("source", opened(source)).with_photo("target", host)
    patch_of(state.recipe.preview(host.preview))


def studio_video(source: Path, clip: Path) -> None:
    state = SwapState().with_photo("source", opened(source))
    state.with_photo("target", Photo.of_video(clip, clip.name)).recipe.write_video(Path("out.mp4"))


def studio_segment(_: Path, photo: Path) -> None:
    face = opened(photo).faces[1]
    patch_of(tinted(face.close_up, face, fg.AUTO))


def studio_reconstruct(_: Path, photo: Path) -> None:
    data_url(fg.render_head(opened(photo).faces[1].reconstruction(fg.AUTO)))


def studio_try_on(customer: Path, style: Path) -> None:
    data_url(window_on(fg.try_on(customer, stored_style(style))[0], CARD_PX).picture)


def studio_anonymize(_: Path, photo: Path) -> None:
    upload = open_upload(Frames(photo, photo.name), Look(), "full", lambda *_: None)
    patch_of(window_on(fg.load_picture(upload.first.path), PREVIEW_PX))


def stored_style(photo: Path) -> Path:
    return photo.with_suffix(".hairstyle")


JOBS = {
    "swap": Job(
        lambda source, target: fg.swap(source, target).save("out.jpg"),
        "swap {source} {target} -o out.jpg",
        studio_swap,
    ),
    "blanz": Job(
        lambda source, target: fg.swap(source, target, method="blanz").save("out.jpg"),
        "swap {source} {target} -o out.jpg --method blanz",
        lambda source, target: studio_swap(source, target, fg.BLANZ),
    ),
    "faces": Job(
        lambda _, photo: fg.find_faces(fg.load_picture(photo).pixels),
        "faces {target}",
        lambda _, photo: opened(photo),
    ),
    "segment": Job(
        lambda _, photo: SegmentJob()(photo, Path("out.png")),
        "segment {target} -o out.png",
        studio_segment,
    ),
    "reconstruct": Job(
        lambda _, photo: fg.save_face(fg.reconstruct(photo), "out.face"),
        "reconstruct {target} -o out.face",
        studio_reconstruct,
    ),
    "frontalize": Job(
        lambda _, photo: fg.frontalize(photo).save("out.jpg"), "frontalize {target} -o out.jpg"
    ),
    "try-on": Job(
        lambda customer, style: fg.try_on(customer, stored_style(style))[0].save("out.jpg"),
        "try-on {source} {style} -o out",
        studio_try_on,
    ),
    "anonymize": Job(
        lambda _, photo: fg.anonymize(photo).picture.save("out.jpg"),
        "anonymize {target} -o anonymous-{target}",
        studio_anonymize,
    ),
    "video": Job(
        lambda source, clip: fg.swap_file(source, clip, "out.mp4"),
        "swap {source} {target} -o out.mp4",
        studio_video,
    ),
}


@cache
def portrait(photo: Path, side_px: int) -> np.ndarray:
    pixels = fg.load_picture(photo).pixels
    head = crop(pixels, square_around(find_main_face(pixels), PHOTO_IN_FACE_WIDTHS), side_px)
    return cv2.add(head, np.random.default_rng(0).integers(0, 6, head.shape, np.uint8))


def saved(pixels: np.ndarray, name: str) -> Path:
    Image.fromarray(pixels).save(name, quality=92)
    return Path(name)


@cache
def photo_file(photo: Path, side_px: int, role: str) -> Path:
    return saved(portrait(photo, side_px), f"{role}-{side_px}.jpg")


def widened(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """The portrait amid a scene that has texture and no other face."""
    scene = cv2.resize(pixels[: len(pixels) // 8], (width, height))
    scene = cv2.add(scene, np.random.default_rng(0).integers(0, 6, scene.shape, np.uint8))
    top, left = (height - len(pixels)) // 2, (width - len(pixels)) // 2
    scene[top : top + len(pixels), left : left + len(pixels)] = pixels
    return scene


def inputs_for(name: str, photos: list[Path], size: str) -> tuple[Path, Path]:
    side_px, height, count = SIZES[size]
    if name == "video":
        still = widened(portrait(photos[1], height), height * 16 // 9 // 2 * 2, height)
        frames = (np.roll(still, round(height / 20 * np.sin(n / 8)), 1) for n in range(count))
        clip = write_clip(Path("clip.mp4"), frames, options={"preset": "ultrafast"})
        return photo_file(photos[0], SIZES["usual"][0], "source"), clip
    target = photo_file(photos[1], side_px, "target")
    if name == "try-on":
        fg.add_hairstyle([target], target.stem, ".")
    return photo_file(photos[0], side_px, "source"), target


def cpu_ms(function: Callable[..., object], *arguments: object) -> float:
    """The median of as many calls as fill `ENOUGH_S`."""
    times_s: list[float] = []
    while sum(times_s) < ENOUGH_S:
        started = time.process_time()
        function(*arguments)
        times_s.append(time.process_time() - started)
    return 1000 * statistics.median(times_s)


def run(command: str) -> Cost:
    cost = measure_apart([*FACEGRAFT, *command.split()], Path.cwd())
    if cost.exit_code:
        sys.exit(f"facegraft {command}:\n{Path('messages.txt').read_text()}")
    return cost


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:,.0f}" if isinstance(c, float) else str(c) for c in cells), "|")


def table(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def time_job(name: str, photos: list[Path]) -> None:
    job = JOBS[name]
    for size, (side_px, height, count) in SIZES.items():
        source, target = inputs = inputs_for(name, photos, size)
        command = job.command.format(source=source, target=target, style=stored_style(target))
        if size == "small":  # Loads the models, and compiles the kernels and the bytecode.
            for way in filter(None, (job.python, job.studio)):
                way(*inputs)
            run(command.replace("anonymous", "first"))
        cost = run(command)
        shown = f"{height}p, {count} frames" if name == "video" else f"{side_px:,} px"
        python, studio = cpu_ms(job.python, *inputs), job.studio and cpu_ms(job.studio, *inputs)
        row(name, shown, python, 1000 * cost.cpu_s, studio or "none", cost.peak_mb)


def time_help() -> None:
    table("Command", "Wall time (ms)", "CPU time (ms)")
    for command in "--help", "swap --help":
        _, *costs = (run(command) for _ in range(4))
        times_s = zip(*((cost.wall_s, cost.cpu_s) for cost in costs), strict=True)
        row(f"`facegraft {command}`", *(1000 * statistics.median(each) for each in times_s))


def time_24_mp(photos: list[Path]) -> None:
    """The extra time over a small photo's, against the photo's own decoding and encoding."""
    table("24 MP target", "Extra (ms)", "Decoding and encoding (ms)", "Ratio", "Peak (MB)")
    source, small = inputs_for("swap", photos, "small")
    swap = JOBS["swap"].python
    swap(source, small)
    small_ms = cpu_ms(swap, source, small)
    for side_px in 1350, 4000:
        large = saved(widened(portrait(photos[1], side_px), 6000, 4000), "large.jpg")
        own_ms = cpu_ms(lambda photo: fg.load_picture(photo).save("out.jpg"), large)
        extra_ms = cpu_ms(swap, source, large) - small_ms
        peak_mb = run(f"swap {source} {large} -o out.jpg").peak_mb
        face = f"face of {side_px / PHOTO_IN_FACE_WIDTHS:,.0f} px"
        row(face, extra_ms, own_ms, f"{extra_ms / own_ms:.2f}", peak_mb)


def time_crowds(photos: list[Path]) -> None:
    table("Faces", "Found", "Swap all (ms a face)", "Anonymize (ms a face)")
    source = photo_file(photos[0], SIZES["small"][0], "source")
    fg.swap(source, source), fg.anonymize(source)
    cells = [portrait(photos[n % 2], CROWD_CELL_PX) for n in range(10)]
    for rows, columns in (1, 5), (5, 10):
        crowd = saved(np.vstack([np.hstack(cells[:columns])] * rows), "crowd.jpg")
        found = len(fg.find_faces(fg.load_picture(crowd).pixels))
        swap_ms = cpu_ms(lambda photo: fg.swap(source, photo, face="all").save("out.jpg"), crowd)
        anonymize_ms = cpu_ms(JOBS["anonymize"].python, source, crowd)
        row(rows * columns, found, f"{swap_ms / found:.1f}", f"{anonymize_ms / found:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*JOBS, "help", "24mp", "crowd"])
    parser.add_argument("--photos", nargs=2, type=Path, default=fg.sample_paths())
    arguments = parser.parse_args()
    photos = [photo.resolve() for photo in arguments.photos]
    others = {"help": lambda _: time_help(), "24mp": time_24_mp, "crowd": time_crowds}
    if unknown := set(arguments.parts) - {*JOBS, *others}:
        parser.error(f"no such part: {', '.join(unknown)}")
    logging.disable(logging.WARNING)  # Such as the advice on each hairstyle.
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if jobs := [name for name in JOBS if name in arguments.parts]:
            table(
                "Job", "Input", "Python (ms)", "Command (ms)", "Studio (ms)", "Command's peak (MB)"
            )
        for name in jobs:
            time_job(name, photos)
        for name, part in others.items():
            if name in arguments.parts:
                part(photos)


if __name__ == "__main__":
    main()
