"""The shipped architecture, and the export of any segmenter to ONNX.

A network maps (n, 4, size, size) values from 0 to 255, which are red, green, blue and the landmark
drawing, to (n, len(Part), size / 2, size / 2) logits.
"""

import copy
import warnings
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from facegraft.media.files import PathLike, atomic_write
from facegraft.model.segmentation import Part
from facegraft.perception.segmenter import FINE_SIZE, INPUT_NAME, OUTPUT_NAME

WIDTHS = (16, 32, 64, 96, 128)
"""Channels at strides 2 to 32. Multiples of 16 fill the vectors of onnxruntime's kernels."""


def _block(before: int, after: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class SmallUNet(nn.Module):
    """Dense 3x3 convolutions, most of them at low resolution, where a CPU runs them best."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _block(4, WIDTHS[0], side=4, stride=2)
        self.halve = nn.ModuleList(_block(a, b, stride=2) for a, b in pairwise(WIDTHS))
        self.deepen = nn.ModuleList(_block(width, width) for width in WIDTHS[2:])
        self.narrow = nn.ModuleList(_block(b, a, side=1) for a, b in pairwise(WIDTHS))
        self.merge = nn.ModuleList(
            [nn.Conv2d(WIDTHS[0], len(Part), 3, padding=1), *(_block(w, w) for w in WIDTHS[1:-1])]
        )

    def forward(self, stacked: Tensor) -> Tensor:
        features: Tensor = self.stem((stacked - 128) / 64)
        skips = []
        for level, halve in enumerate(self.halve):
            skips.append(features)
            features = halve(features)
            if level > 0:
                features = features + self.deepen[level - 1](features)
        for level in reversed(range(len(skips))):
            doubled = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.merge[level](skips[level] + doubled)
        return features


class _Deployed(nn.Module):
    """Bytes in and probabilities out, both with channels last, as NumPy holds pictures."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, stacked: Tensor) -> Tensor:
        logits: Tensor = self.network(stacked.permute(0, 3, 1, 2).float())
        return logits.softmax(dim=1).permute(0, 2, 3, 1)


def export_network(network: nn.Module, path: PathLike) -> None:
    """Write the file that `segment` reads. It takes any side that is a multiple of 32."""
    sample = torch.zeros(1, FINE_SIZE, FINE_SIZE, 4, dtype=torch.uint8)
    with atomic_write(path) as partial, warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor needs one more package.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            _Deployed(copy.deepcopy(network)).eval(),
            (sample,),
            str(partial),
            dynamo=False,
            opset_version=17,
            input_names=[INPUT_NAME],
            output_names=[OUTPUT_NAME],
            dynamic_axes={
                INPUT_NAME: {1: "height", 2: "width"},
                OUTPUT_NAME: {1: "rows", 2: "columns"},
            },
        )
