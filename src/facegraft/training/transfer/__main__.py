"""Rebuild the learned transfer: the shape regressor, the population and the network."""

import argparse
import logging
from pathlib import Path

import torch

from facegraft.perception import weights
from facegraft.training.trainer import Schedule
from facegraft.training.transfer.recipe import build_linear_models, build_network
from facegraft.training.transfer.teacher import load_teacher


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds london, lfw, lfw-people and lfw-parts")
    parser.add_argument("teacher", type=Path, help="dlib_face_recognition_resnet_model_v1.dat")
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--batch-size", type=int, default=24)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    teacher = load_teacher(arguments.teacher).to("cuda" if torch.cuda.is_available() else "cpu")
    arrays = build_linear_models(arguments.data, teacher)
    build_network(
        arrays,
        teacher,
        Schedule(arguments.steps, arguments.batch_size, pace=0.6),
        weights.path_of(weights.TRANSFER),
    )


if __name__ == "__main__":
    main()
