"""The architecture of the networks that ship. Needs the `train` extra.

A segmenter maps (n, 4, size, size) values from 0 to 255, which are red, green, blue and the
landmark drawing, to (n, len(Part), size / 2, size / 2) logits.
"""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from facegraft.model.segmentation import Part


def layer(before: int, after: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(before, after, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Trunk(nn.Module):
    """Dense 3x3 convolutions, most of them at low resolution, where a CPU runs them best.

    Level n has `widths[n]` channels and `depths[n]` residual layers. Widths that are multiples of
    16 fill the vectors of onnxruntime's kernels.
    """

    def __init__(self, widths: tuple[int, ...], depths: tuple[int, ...]) -> None:
        super().__init__()
        self.halve = nn.ModuleList(layer(a, b, stride=2) for a, b in pairwise(widths))
        self.deep = nn.ModuleList(
            nn.Sequential(*(Residual(width) for _ in range(depth)))
            for width, depth in zip(widths, depths, strict=True)
        )
        self.narrow = nn.ModuleList(layer(b, a, side=1) for a, b in pairwise(widths))
        self.merge = nn.ModuleList(layer(width, width) for width in widths[:-1])

    def forward(self, features: Tensor) -> Tensor:
        levels: list[Tensor] = [self.deep[0](features)]
        for halve, deep in zip(self.halve, self.deep[1:], strict=True):
            levels.append(deep(halve(levels[-1])))
        features = levels.pop()
        for level in reversed(range(len(levels))):
            doubled = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.merge[level](levels[level] + doubled)
        return features


class UNet(nn.Module):
    """From a picture to maps that are twice as fine as the output of `stem`."""

    def __init__(
        self, stem: nn.Module, widths: tuple[int, ...], depths: tuple[int, ...], outputs: int
    ) -> None:
        super().__init__()
        self.stem, self.trunk = stem, Trunk(widths, depths)
        self.head = nn.Conv2d(widths[0], 4 * outputs, 3, padding=1)

    def forward(self, stacked: Tensor) -> Tensor:
        return functional.pixel_shuffle(self.head(self.trunk(self.stem((stacked - 128) / 64))), 2)


class Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(*layer(width, width))

    def forward(self, features: Tensor) -> Tensor:
        added: Tensor = super().forward(features)  # type: ignore[no-untyped-call]
        return features + added


def small_segmenter() -> UNet:
    stem = nn.Sequential(layer(4, 16, side=4, stride=2), layer(16, 32, stride=2))
    return UNet(stem, (32, 64, 128, 160), (1, 2, 3, 2), len(Part))
