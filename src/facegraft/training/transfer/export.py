"""Write the transfer network as ONNX, with its trunk in 8-bit integers."""

import copy
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from facegraft.training.export import write_onnx, write_quantized
from facegraft.training.transfer.album import Album
from facegraft.training.transfer.marks import Marker
from facegraft.training.transfer.network import TransferNetwork
from facegraft.transfer.network import INPUT_NAMES, OUTPUT_NAMES

CALIBRATION_COUNT = 128


class _Deployed(nn.Module):
    def __init__(self, network: TransferNetwork) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).cpu()

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(*inputs))


def export_transfer(network: TransferNetwork, album: Album, path: Path) -> None:
    marker, index = Marker(album.arrays, 0), album.draw(CALIBRATION_COUNT)[0]
    logs, seen = album.maps(index)
    logs = marker.with_strands(marker.lit(marker.graded(logs, marker.camera(len(index)))))
    pairs = (
        each.cpu().numpy().reshape(-1, 2, *each.shape[1:])
        for each in (torch.cat([logs, seen], dim=1), album.arrays["attitude"][index])
    )
    zero = np.zeros(1, np.float32)
    samples = [
        dict(zip(INPUT_NAMES, (*pair, zero, zero.copy()), strict=True))
        for pair in zip(*pairs, strict=True)
    ]
    write_onnx(_Deployed(network), samples[0], OUTPUT_NAMES, path)
    write_quantized(
        path,
        samples,
        lambda node: node.startswith(("/network/gatekeeper/stem", "/network/gatekeeper/trunk")),
    )
