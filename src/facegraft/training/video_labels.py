"""Label faces by the motion in a video (Nirkin et al. 2017, section 3.2)."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from facegraft.arrays import Flags, Floats, Indices, Pixels
from facegraft.errors import InputError, NoFaceError, OutputError
from facegraft.media.colour import to_uint8
from facegraft.media.files import PathLike
from facegraft.media.video.frame import Frame
from facegraft.media.video.reading import Video, open_video
from facegraft.model.landmarks import Landmarks
from facegraft.perception.crops import crop
from facegraft.perception.faces import find_main_face
from facegraft.perception.segmenter import head_square, move_points
from facegraft.training.face_zone import fill_hull, outline_with_forehead
from facegraft.training.label_set import MANIFEST, LabelSet
from facegraft.training.regions import Regions, stable_regions

Report = Callable[[int, int | None], None]

WINDOW_SIZE = 224
REACH_FRAMES = 2
MIN_OVERLAP, MIN_STABLE_SHARE = 0.55, 0.5
MAX_DRIFT_PX = 2.5
"""A region that moves further than this relative to the face is taken for an occluder."""
MAX_HAIR_DISTANCE = 26.0
"""In 8-bit Lab: a region at the rim that differs more than this from the cheeks is left out."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    index: int
    pixels: Pixels
    landmarks: Landmarks
    regions: Indices
    mask: Pixels


def label_video(
    video: PathLike,
    folder: PathLike,
    *,
    frames: int = 20,
    force: bool = False,
    progress: Report | None = None,
) -> LabelSet:
    """Add up to `frames` evenly spaced frames to the set in `folder`, which is made if need be.

    Frames of a video of this name that are in the set already may hold the user's corrections, so
    only `force` replaces them.
    """
    if frames < 1:
        raise InputError(f"{video}: cannot give {frames} frames; ask for 1 or more")
    opened, prefix = open_video(video), f"{Path(video).stem.lstrip('.')}-"
    if Path(folder, MANIFEST).exists() and not force:
        names = LabelSet.open(folder).names
        if any(name.startswith(prefix) and name.removeprefix(prefix).isdigit() for name in names):
            raise OutputError(
                f"{folder}: holds frames of a video named {Path(video).stem};"
                " rename the video, or use --force to label them afresh"
            )
    label_set, count = None, 0
    for each in labelled_frames(opened, frames, progress):
        label_set = label_set or LabelSet.open_or_create(folder)
        name = f"{prefix}{each.index:06d}"
        label_set.add(name, each.pixels, each.mask, each.landmarks, each.regions)
        count += 1
    if label_set is None:
        raise NoFaceError(f"{video}: no face was found; try more --frames, or a clearer video")
    _log.info("%s: labelled %d frames", video, count)
    return label_set


def labelled_frames(
    video: Video, count: int, progress: Report | None = None
) -> Iterator[LabelledFrame]:
    """The main face of up to `count` frames."""
    total = video.frame_estimate or sum(1 for _ in video.frames())
    count = min(count, total)
    wanted = {int((n + 0.5) * total / count) for n in range(count)}
    for done, (frame, neighbours) in enumerate(_clips(video, wanted), 1):
        pixels = to_uint8(frame.pixels)
        if (landmarks := find_main_face(pixels)) is not None:
            regions, mask = label_frame(pixels, [each.pixels for each in neighbours], landmarks)
            yield LabelledFrame(frame.index, pixels, landmarks, regions, mask)
        if progress:
            progress(done, len(wanted))


def label_frame(
    pixels: Pixels, neighbours: Sequence[Pixels], landmarks: Landmarks
) -> tuple[Indices, Pixels]:
    """The regions about the head, numbered from 1, and the mask of those that are the face."""
    square = replace(head_square(landmarks), roll_rad=0.0)
    window, *others = (crop(each, square, WINDOW_SIZE) for each in (pixels, *neighbours))
    face = Landmarks(move_points(landmarks.points_px, square.to_crop(WINDOW_SIZE)))
    outline = outline_with_forehead(window.shape, face)
    regions = stable_regions(window, others, outline)

    overlap = regions.means(outline)
    is_face = (overlap > MIN_OVERLAP) & (regions.means(regions.is_stable) > MIN_STABLE_SHARE)
    is_face &= regions.means(_drift_px(regions, outline)) < MAX_DRIFT_PX
    is_face &= ~_is_hair(window, face, regions)
    numbers: Indices = cv2.warpAffine(
        regions.numbers.astype(np.uint16) + 1,
        square.to_picture(WINDOW_SIZE),
        pixels.shape[1::-1],
        flags=cv2.INTER_NEAREST,
    )
    return numbers, np.append(0, 255 * is_face).astype(np.uint8)[numbers]


def _clips(video: Video, wanted: set[int]) -> Iterator[tuple[Frame, list[Frame]]]:
    """Each wanted frame with its neighbours, read in one pass with few frames in memory."""
    recent: deque[Frame] = deque(maxlen=2 * REACH_FRAMES + 1)

    def ready(last_index: float) -> Iterator[tuple[Frame, list[Frame]]]:
        for frame in recent:
            if frame.index in waiting and frame.index <= last_index:
                waiting.remove(frame.index)
                yield frame, [each for each in recent if each is not frame]

    waiting = set(wanted)
    for newest in video.frames():
        recent.append(newest)
        yield from ready(newest.index - REACH_FRAMES)
    yield from ready(math.inf)


def _drift_px(regions: Regions, outline: Flags) -> Floats:
    """How far each pixel's flow is from the affine motion of the face, over the neighbours."""
    grid = np.dstack(np.meshgrid(*map(np.arange, outline.shape[::-1]))).astype(np.float32)
    start, drifts = grid[outline][::37].copy(), []
    for flow in regions.flows_px:
        motion, _ = cv2.estimateAffine2D(start, start + flow[outline][::37], method=cv2.LMEDS)
        drifts.append(np.linalg.norm(grid + flow - cv2.transform(grid, motion), axis=2))
    return np.asarray(np.mean(drifts, axis=0))


def _is_hair(window: Pixels, face: Landmarks, regions: Regions) -> Flags:
    """The hairline is only a guess, so a region above the brows must look like the cheeks."""
    lab = cv2.cvtColor(window, cv2.COLOR_RGB2Lab) * np.array([0.6, 1, 1])
    cheeks = fill_hull(window.shape, face.points_px[[116, 345, 207, 427]])
    brows_down = fill_hull(window.shape, face.points_px[[70, 105, 334, 300, 361, 152, 132]])
    colours = np.column_stack([regions.means(lab[..., channel]) for channel in range(3)])
    change = colours - np.median(lab[cheeks], axis=0)
    # A forehead often shines, so being lighter than the cheeks does not count.
    change[:, 0] = change[:, 0].clip(max=0)
    unlike = np.linalg.norm(change, axis=1) > MAX_HAIR_DISTANCE
    return np.asarray(unlike & (regions.means(brows_down) < 0.4))
