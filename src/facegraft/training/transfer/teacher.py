"""dlib's face recogniser, which is in the public domain, as a loss. It teaches and does not ship.

The input is (n, 3, 150, 150) RGB from 0 to 255, aligned as an example is. The output is (n, 128).
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

MEAN_RGB = (122.782, 117.001, 104.298)
# Channels, the blocks at that width, and whether the first of them halves the size.
STAGES = ((32, 3, False), (64, 4, True), (128, 3, True), (256, 3, True), (256, 1, True))
# A tensor's header: its version, then a size of (n, 1, 1, 1), or the last layer's (256, 128, 1, 1).
HEADER = re.compile(
    rb"\x01\x02(?:(\x01.|\x02..|\x03...)\x01\x01|\x02\x00\x01\x01\x80)\x01\x01\x01\x01", re.DOTALL
)


def _tensors(data: bytes) -> Iterator[Tensor]:
    position = 0
    while header := HEADER.search(data, position):
        count = int.from_bytes(header[1][1:], "little") if header[1] else 256 * 128
        yield torch.tensor(np.frombuffer(data, "<f4", count, header.end()))
        position = header.end() + 4 * count


def _convolution(
    tensors: Iterator[Tensor], inputs: int, outputs: int, side: int, halve: bool
) -> nn.Conv2d:
    """With the affine layer that follows it folded in."""
    weights, (scale, shift) = next(tensors), next(tensors).chunk(2)
    layer = nn.Conv2d(inputs, outputs, side, stride=2 if halve else 1, padding=0 if halve else 1)
    layer.weight.data = weights[:-outputs].view(layer.weight.shape) * scale[:, None, None, None]
    layer.bias = nn.Parameter(weights[-outputs:] * scale + shift)
    return layer


class _Block(nn.Module):
    def __init__(self, tensors: Iterator[Tensor], inputs: int, outputs: int, halve: bool) -> None:
        super().__init__()
        self.halve = halve
        self.first = _convolution(tensors, inputs, outputs, 3, halve)
        self.second = _convolution(tensors, outputs, outputs, 3, False)

    def forward(self, x: Tensor) -> Tensor:
        y = self.second(self.first(x).relu())
        if self.halve:
            # dlib adds tensors of different sizes by padding each with zeros.
            x = functional.avg_pool2d(x, 2)
            short = x.shape[2] - y.shape[2]
            y = functional.pad(y, (0, short, 0, short))
            x = functional.pad(x, (0, 0, 0, 0, 0, y.shape[1] - x.shape[1]))
        return torch.relu(x + y)


class Teacher(nn.Module):
    projection: Tensor
    mean: Tensor

    def __init__(self, tensors: Iterator[Tensor]) -> None:
        super().__init__()
        layers, width = [_convolution(tensors, 3, 32, 7, True), nn.ReLU(), nn.MaxPool2d(3, 2)], 32
        for outputs, count, halve in STAGES:
            for index in range(count):
                layers.append(_Block(tensors, width, outputs, halve and index == 0))
                width = outputs
        self.layers = nn.Sequential(*layers)
        self.register_buffer("projection", next(tensors).view(256, 128))
        self.register_buffer("mean", torch.tensor(MEAN_RGB)[:, None, None])

    def forward(self, rgb: Tensor) -> Tensor:
        features: Tensor = self.layers((rgb - self.mean) / 256)
        return features.mean((2, 3)) @ self.projection


def load_teacher(path: Path) -> Teacher:
    """From dlib_face_recognition_resnet_model_v1.dat."""
    return Teacher(_tensors(path.read_bytes())).eval().requires_grad_(False)
