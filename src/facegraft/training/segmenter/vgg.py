"""FCN-8s on VGG-16 (Long, Shelhamer and Darrell 2015): the network of Nirkin et al. 2017."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from facegraft.errors import ModelError
from facegraft.model.segmentation import Part

HUB_MODEL, WEIGHTS_FILE = "timm/vgg16.tv_in1k", "model.safetensors"
_STAGES = (0, 2), (5, 7), (10, 12, 14), (17, 19, 21), (24, 26, 28)
"""The numbers of the convolutions within `features`, between one pooling and the next."""
_HEADS = ("pre_logits.fc1", "pre_logits.fc2"), ("classifier.0", "classifier.3")
"""The two fully connected layers, as timm and torchvision name them."""
_IMAGENET_MEAN, _IMAGENET_STD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


class Fcn8s(nn.Module):
    """Scores at strides 32, 16 and 8, summed. It looks at colour alone, as in the paper."""

    is_pretrained = True
    """The trainer gives a pretrained network a lower learning rate."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.mean, self.std = torch.tensor([_IMAGENET_MEAN, _IMAGENET_STD]).view(2, 3, 1, 1)
        self.stages = nn.ModuleList()
        widths = [3]
        for stage in _STAGES:
            layers = nn.Sequential()
            for number in stage:
                layer = _pretrained(weights, f"features.{number}", widths[-1], side=3)
                layers.extend([layer, nn.ReLU(inplace=True)])
                widths.append(layer.out_channels)
            self.stages.append(layers.append(nn.MaxPool2d(2)))
        first, second = _HEADS[f"{_HEADS[1][0]}.weight" in weights]
        fc6 = _pretrained(weights, first, widths[-1], side=7)
        fc7 = _pretrained(weights, second, fc6.out_channels, side=1)
        self.head = nn.Sequential(fc6, nn.ReLU(), nn.Dropout(), fc7, nn.ReLU(), nn.Dropout())
        self.scores = nn.ModuleList(
            nn.Conv2d(width, len(Part), 1) for width in (fc7.out_channels, widths[10], widths[7])
        )
        for weight in self.scores.parameters():
            nn.init.zeros_(weight)

    def forward(self, stacked: Tensor) -> Tensor:
        pooled = [(stacked[:, :3] - self.mean) / self.std]
        for stage in self.stages:
            pooled.append(stage(pooled[-1]))
        logits = self.scores[0](self.head(pooled[5]))
        logits = _enlarge(logits, 2) + self.scores[1](pooled[4])
        logits = _enlarge(logits, 2) + self.scores[2](pooled[3])
        return _enlarge(logits, 4)


def pretrained_fcn8s(source: str = HUB_MODEL) -> Fcn8s:
    """`source` is a folder that holds model.safetensors, that file, or a name on the hub."""
    path = Path(source)
    if not path.exists():
        path = _download(source)
    path = path / WEIGHTS_FILE if path.is_dir() else path
    try:
        return Fcn8s(load_file(path))
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        raise ModelError(
            f"{path}: holds no VGG-16 weights; give a copy of {HUB_MODEL}'s {WEIGHTS_FILE}"
        ) from error


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, WEIGHTS_FILE))
    except Exception as error:  # The hub's errors and its HTTP client's share no narrower base.
        raise ModelError(
            f"{name}: is neither a folder nor a model that the hub would give;"
            f" pass --vgg-weights a folder that holds {WEIGHTS_FILE}"
        ) from error


def _pretrained(weights: dict[str, Tensor], name: str, before: int, side: int) -> nn.Conv2d:
    kernels, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    layer = nn.Conv2d(before, len(bias), side, padding=side // 2)
    layer.load_state_dict({"weight": kernels.reshape(layer.weight.shape), "bias": bias})
    return layer


def _enlarge(logits: Tensor, factor: float) -> Tensor:
    enlarged: Tensor = functional.interpolate(logits, scale_factor=factor, mode="bilinear")
    return enlarged
