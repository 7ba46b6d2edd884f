"""From label sets and public data to an ONNX segmenter. Needs the `train` extra."""

import logging
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import cv2
import torch

from facegraft.errors import InputError
from facegraft.media.files import PathLike, check_replaceable
from facegraft.perception.segmenter import INPUT_NAME
from facegraft.training.export import export_network
from facegraft.training.label_set import LabelSet
from facegraft.training.networks import UNet, small_segmenter
from facegraft.training.occluders.meshes import load_mesh
from facegraft.training.occluders.sprites import load_sprite
from facegraft.training.segmenter.lesson import segmenting
from facegraft.training.segmenter.public_data import PublicData, find_eyewear, guess_eyewear
from facegraft.training.segmenter.sources import pictures_in, set_examples
from facegraft.training.segmenter.vgg import HUB_MODEL, pretrained_fcn8s
from facegraft.training.segmenter.wardrobe import Occluders
from facegraft.training.trainer import BATCH_SIZE, Schedule, train

STEPS_PER_EXAMPLE, FEWEST_STEPS = 10, 600
TEACHER_SHARE = 0.18
"""The first network's steps, as a share of the second's."""

_log = logging.getLogger(__name__)


def train_segmenter(
    sets: Sequence[PathLike],
    output: PathLike,
    *,
    public: PathLike | None = None,
    architecture: Literal["small", "fcn8s-vgg"] = "small",
    vgg_weights: str = HUB_MODEL,
    hands: PathLike | None = None,
    meshes: Sequence[PathLike] = (),
    objects: bool = True,
    solids: bool = True,
    steps: int | None = None,
    batch_size: int = BATCH_SIZE,
    seed: int = 0,
    threads: int = 1,
    resume: bool = True,
    force: bool = False,
    progress: Callable[[int, int | None], None] | None = None,
) -> None:
    """The options are those of `facegraft train segmenter`."""
    if not sets and public is None:
        raise InputError("there is nothing to train on; give a label set, or --public DATA")
    check_replaceable(output, meshes, force=force, is_ours=_is_segmenter)
    label_sets = [LabelSet.open(folder) for folder in sets]
    data = None if public is None else PublicData(Path(public))
    hand_paths = [
        *(data.hand_paths() if data else ()),
        *(pictures_in(Path(hands)) if hands else ()),
    ]
    occluders = Occluders(
        hands=[load_sprite(path) for path in hand_paths],
        objects=objects,
        solids=solids,
        meshes=[load_mesh(Path(path)) for path in meshes],
    )
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    torch.manual_seed(seed)
    network = small_segmenter() if architecture == "small" else pretrained_fcn8s(vgg_weights)
    checkpoints = [Path(f"{output}.{name}") for name in ("first.checkpoint", "checkpoint")]
    if not resume:
        _delete(checkpoints)

    _log.info("preparing the examples")
    examples = [example for label_set in label_sets for example in set_examples(label_set)]
    coarse = data.lfw_parts() if data else []
    steps = steps or max(STEPS_PER_EXAMPLE * (len(examples) + len(coarse)), FEWEST_STEPS)
    if data:
        teacher = network if isinstance(network, UNet) else small_segmenter()
        schedule = Schedule(max(round(TEACHER_SHARE * steps), 1), batch_size, seed)
        _log.info("training a first network, which will find spectacles and label portraits")
        lesson = segmenting(guess_eyewear(coarse), Occluders(occluders.hands))
        train(teacher, lesson, schedule, checkpoints[0], progress)
        with tempfile.TemporaryDirectory() as folder:
            export_network(teacher, lesson, path := Path(folder, "teacher.onnx"), softmax=True)
            examples += find_eyewear(coarse, path)
            examples += data.studio_portraits(path) + data.video_frames(path)
    _log.info("training on %d faces for %d steps", len(examples), steps)
    lesson = segmenting(examples, occluders)
    train(network, lesson, Schedule(steps, batch_size, seed), checkpoints[1], progress)
    export_network(network, lesson, output, softmax=True)
    _delete(checkpoints)


def _is_segmenter(path: PathLike) -> bool:
    """The first node of the graph, near the top of the file, reads the input that we name."""
    with Path(path).open("rb") as file:
        return INPUT_NAME.encode() in file.read(1 << 16)


def _delete(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
