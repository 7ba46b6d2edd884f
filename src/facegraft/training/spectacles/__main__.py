"""Train the network that sees through spectacles, on faces that are given rendered ones."""

import argparse
import logging
from pathlib import Path

import torch

from facegraft.perception import weights
from facegraft.training.export import build_network
from facegraft.training.segmenter.public_data import PublicData, find_eyewear
from facegraft.training.spectacles.lesson import small_network, unveiling
from facegraft.training.trainer import Schedule


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that the segmenter learns from")
    parser.add_argument("--steps", type=int, default=14000)
    parser.add_argument("-o", "--output", type=Path, default=weights.locate(weights.SPECTACLES))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    data, segmenter = PublicData(arguments.data), weights.path_of(weights.SEGMENTER)
    examples = find_eyewear(data.lfw_parts(), segmenter) + data.studio_portraits(segmenter)
    torch.manual_seed(0)
    build_network(small_network(), unveiling(examples), Schedule(arguments.steps), arguments.output)


if __name__ == "__main__":
    main()
