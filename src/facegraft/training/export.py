"""Write a trained network as ONNX. Needs the `train` extra."""

import copy
import tempfile
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization  # type: ignore[import-untyped]
from torch import Tensor, nn

from facegraft.arrays import Pixels
from facegraft.media.files import PathLike, atomic_write
from facegraft.perception.segmenter import INPUT_NAME, OUTPUT_NAME
from facegraft.training.networks import UNet
from facegraft.training.trainer import Lesson, Schedule, train

CALIBRATION_COUNT = 96
Feed = dict[str, Pixels]


class _Deployed(nn.Module):
    """Bytes in and maps out, both with channels last, as NumPy holds pictures."""

    def __init__(self, network: nn.Module, ending: nn.Module) -> None:
        super().__init__()
        self.network, self.ending = copy.deepcopy(network), ending

    def forward(self, stacked: Tensor) -> Tensor:
        answers = self.network(stacked.permute(0, 3, 1, 2).float())
        ended: Tensor = self.ending(answers.permute(0, 2, 3, 1))
        return ended


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feeds: Iterable[Feed]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


def export_network(
    network: nn.Module, lesson: Lesson, path: PathLike, *, softmax: bool = False
) -> None:
    """The file takes any sides that are multiples of 32.

    A `UNet` is stored in 8-bit integers, but for its last layer unless that feeds a `softmax`.
    """
    inputs, _ = lesson.start(0)(CALIBRATION_COUNT, 0)
    deployed = _Deployed(network, nn.Softmax(dim=-1) if softmax else nn.Identity())
    feeds = [{INPUT_NAME: each[None]} for each in inputs]
    free_axes = {INPUT_NAME: {1: "height", 2: "width"}, OUTPUT_NAME: {1: "rows", 2: "columns"}}
    write_onnx(deployed, feeds[0], [OUTPUT_NAME], Path(path), free_axes)
    if isinstance(network, UNet):
        write_quantized(Path(path), feeds, lambda node: softmax or node != "/network/head/Conv")


def build_network(network: nn.Module, lesson: Lesson, schedule: Schedule, path: Path) -> None:
    """Train and export, with a checkpoint beside the file until it is written."""
    checkpoint = Path(f"{path}.checkpoint")
    train(network, lesson, schedule, checkpoint)
    export_network(network, lesson, path)
    checkpoint.unlink()


def write_onnx(
    network: nn.Module,
    sample: Feed,
    outputs: Sequence[str],
    path: Path,
    free_axes: dict[str, dict[int, str]] | None = None,
) -> None:
    with atomic_write(path) as partial, warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor needs one more package.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.eval(),
            tuple(map(torch.from_numpy, sample.values())),
            str(partial),
            dynamo=False,
            opset_version=17,
            input_names=list(sample),
            output_names=outputs,
            dynamic_axes=free_axes,
        )


def write_quantized(path: Path, samples: Iterable[Feed], is_chosen: Callable[[str], bool]) -> None:
    """Rewrite an ONNX file with the nodes of the chosen names in 8-bit integers."""
    with tempfile.TemporaryDirectory() as folder, atomic_write(path) as partial:
        prepared = Path(folder, "prepared.onnx")
        quantization.quant_pre_process(path, prepared, skip_symbolic_shape=True)
        names = [node.name for node in onnx.load(prepared).graph.node]
        quantization.quantize_static(
            prepared,
            partial,
            _Samples(samples),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Resize", "Relu"],
            nodes_to_exclude=[name for name in names if not is_chosen(name)],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            # With all 8 bits, sums overflow on x86 processors that lack VNNI.
            reduce_range=True,
        )
