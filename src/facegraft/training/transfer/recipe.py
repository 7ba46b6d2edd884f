"""From public photos to the shape regressor, the population and the transfer network."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from facegraft.arrays import Floats
from facegraft.fitting.geometry import posed_landmarks
from facegraft.model.morphable import default_model
from facegraft.model.person import BUNDLED_REGRESSOR, save_regressor
from facegraft.model.population import BUNDLED_POPULATION, save_population
from facegraft.pipeline.analyze import analyze
from facegraft.training.morphable.photos import CLEAR_FACE_SCORE
from facegraft.training.trainer import Losses, Schedule, fingerprint, train
from facegraft.training.transfer.album import Album
from facegraft.training.transfer.examples import example_of, map_constants
from facegraft.training.transfer.export import export_transfer
from facegraft.training.transfer.network import TransferNetwork
from facegraft.training.transfer.objective import Objective
from facegraft.training.transfer.photos import training_photos
from facegraft.training.transfer.population import learn_population
from facegraft.training.transfer.shape import learn_shape
from facegraft.training.transfer.teacher import Teacher
from facegraft.training.transfer.usual import learn_usual_face

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Swapping:
    album: Album
    data: str

    def losses(self, network: nn.Module, seed: int) -> Losses:
        assert isinstance(network, TransferNetwork)
        torch.manual_seed(seed)
        return Objective(network, self.album, seed)


def build_linear_models(data: Path, teacher: Teacher) -> dict[str, Floats]:
    """Write the shape regressor and the population, and return the arrays of an `Album`."""
    photos, fits, examples = [], [], []
    for photo in training_photos(data):
        face = analyze(photo.path)
        if face.landmarks.score > CLEAR_FACE_SCORE:
            photos.append(photo)
            fits.append(face.landmark_fit or face.geometry)
            examples.append(example_of(face))
    _log.info("%d photos of %d people", len(photos), len({photo.person for photo in photos}))
    regressor = learn_shape(photos, fits)
    views = [(posed_landmarks(fit), fit.pose.yaw_deg, fit.pose.pitch_deg) for fit in fits]
    arrays = {name: np.array([each[name] for each in examples]) for name in examples[0]}
    crops = torch.tensor(arrays["crop"], device=teacher.mean.device).permute(0, 3, 1, 2)
    arrays |= map_constants(default_model(), regressor) | {
        "traits": np.array([regressor.traits(*view) for view in views]),
        "attitude": np.array([regressor.attitude(*view) for view in views]),
        "embedding": torch.cat([teacher(each.float()) for each in torch.split(crops, 32)])
        .cpu()
        .numpy(),
        "person": np.unique([photo.person for photo in photos], return_inverse=True)[1],
        "sitting": np.unique([photo.sitting for photo in photos], return_inverse=True)[1] - 1,
    }
    save_regressor(regressor, BUNDLED_REGRESSOR)
    save_population(learn_population(arrays), BUNDLED_POPULATION)
    return arrays | learn_usual_face(arrays)


def build_network(
    arrays: Mapping[str, Floats], teacher: Teacher, schedule: Schedule, path: Path
) -> None:
    """Train on the teacher's device, with a checkpoint beside the file until it is written."""
    album, checkpoint = Album(arrays, teacher), Path(f"{path}.checkpoint")
    torch.manual_seed(schedule.seed)
    network = TransferNetwork(album.arrays).to(album.device)
    train(network, Swapping(album, fingerprint([arrays["map"]])), schedule, checkpoint)
    export_transfer(network, album, path)
    checkpoint.unlink()
