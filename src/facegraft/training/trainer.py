"""Train a network on the CPU, with checkpoints. Needs the `train` extra."""

import hashlib
import logging
import math
import pickle
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media.files import atomic_write
from facegraft.training.muon import Muon

Report = Callable[[int, int | None], None]
Batches = Callable[[int, float], tuple[Pixels, Pixels]]
"""From a count and the share of the run that is done, to inputs and what is wanted for them."""

BATCH_SIZE = 24
CHECKPOINT_EVERY_S = 60
WARM_UP_SHARE, COOL_DOWN_SHARE = 0.02, 0.7

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lesson:
    start: Callable[[int], Batches]
    """From a seed."""
    loss: Callable[[Tensor, Tensor, Tensor], Tensor]
    """Of the inputs and the answers, both with channels first, and of what is wanted."""
    data: str
    """A `fingerprint`, so that a checkpoint is never continued with other data."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int = BATCH_SIZE
    seed: int = 0


def train(
    network: nn.Module,
    lesson: Lesson,
    schedule: Schedule,
    checkpoint: Path,
    report: Report | None = None,
) -> None:
    """Train in place. If `checkpoint` exists, go on from it; it is written every minute."""
    # Without the instructions, bfloat16 is emulated and many times slower.
    dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = _optimisers(network, dtype)
    run = repr(([tuple(weight.shape) for weight in network.parameters()], schedule, lesson.data))
    done = _restore(checkpoint, run, network, optimisers) if checkpoint.exists() else 0
    draw = lesson.start(schedule.seed + done)
    # The first checkpoint comes at once, so that a place that cannot be written fails early.
    saved_at, losses = -math.inf, []
    try:
        while done < schedule.steps:
            share = (done + 1) / (schedule.steps + 1)
            inputs, wanted = map(torch.from_numpy, draw(schedule.batch_size, share))
            inputs = inputs.permute(0, 3, 1, 2).to(dtype)
            with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
                answers = network(inputs)
            loss = lesson.loss(inputs, answers.float(), wanted)
            _descend(loss, optimisers, min(share / WARM_UP_SHARE, 1, (1 - share) / COOL_DOWN_SHARE))
            losses.append(loss.item())
            done += 1
            if done == schedule.steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                _save(checkpoint, run, done, network, optimisers)
                _log.info("step %d of %d: loss %.4f", done, schedule.steps, fmean(losses))
                saved_at, losses = time.monotonic(), []
            if report:
                report(done, schedule.steps)
    except KeyboardInterrupt:
        _save(checkpoint, run, done, network, optimisers)
        _log.info("stopped after step %d; run the same command to go on", done)
        raise


def fingerprint(arrays: Iterable[Pixels]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()


def _descend(loss: Tensor, optimisers: list[torch.optim.Optimizer], rate: float) -> None:
    loss.backward()  # type: ignore[no-untyped-call]
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * rate
        optimiser.step()
        optimiser.zero_grad()


def _optimisers(network: nn.Module, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    if getattr(network, "is_pretrained", False):
        return [torch.optim.AdamW(network.parameters(), lr=1e-4, fused=True)]
    *hidden, last = (weight for weight in network.parameters() if weight.ndim == 4)
    others = [last, *(weight for weight in network.parameters() if weight.ndim != 4)]
    return [
        Muon(hidden, lr=0.015, decay=0.03, dtype=dtype),
        torch.optim.AdamW(others, lr=0.006, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def _save(
    path: Path, run: str, step: int, network: nn.Module, optimisers: list[torch.optim.Optimizer]
) -> None:
    states = [optimiser.state_dict() for optimiser in optimisers]
    saved = {"run": run, "step": step, "network": network.state_dict(), "optimisers": states}
    with atomic_write(path) as partial, partial.open("wb") as file:
        torch.save(saved, file)


def _restore(
    path: Path, run: str, network: nn.Module, optimisers: list[torch.optim.Optimizer]
) -> int:
    try:
        saved = torch.load(path, weights_only=True)
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(f"{path}: is not a checkpoint; use --restart to replace it") from error
    if saved.get("run") != run:
        raise InputError(
            f"{path}: is from a run with other data or options; repeat those, or use --restart"
        )
    network.load_state_dict(saved["network"])
    for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
        optimiser.load_state_dict(state)
    _log.info("resuming from step %d", saved["step"])
    return int(saved["step"])
