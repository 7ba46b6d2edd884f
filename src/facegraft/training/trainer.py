"""Train a network, with checkpoints. Needs the `train` extra."""

import hashlib
import logging
import math
import pickle
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor, nn

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media.files import atomic_write
from facegraft.training.muon import Muon

Report = Callable[[int, int | None], None]
Batches = Callable[[int, float], tuple[Pixels, Pixels]]
"""From a count and the share of the run that is done, to inputs and what is wanted for them."""
Losses = Callable[[int, float], Tensor]
"""From the same two numbers to the loss of a new batch."""

BATCH_SIZE = 24
CHECKPOINT_EVERY_S = 60
WARM_UP_SHARE, COOL_DOWN_SHARE = 0.02, 0.7

_log = logging.getLogger(__name__)


class Course(Protocol):
    @property
    def data(self) -> str:
        """A `fingerprint`, so that a checkpoint is never continued with other data."""

    def losses(self, network: nn.Module, seed: int) -> Losses: ...


@dataclass(frozen=True)
class Lesson:
    """A course in which each input has a known answer. It runs on the CPU."""

    start: Callable[[int], Batches]
    """From a seed."""
    loss: Callable[[Tensor, Tensor, Tensor], Tensor]
    """Of the inputs and the answers, both with channels first, and of what is wanted."""
    data: str

    def losses(self, network: nn.Module, seed: int) -> Losses:
        draw, dtype = self.start(seed), _fastest_type(torch.device("cpu"))

        def loss(count: int, share: float) -> Tensor:
            inputs, wanted = map(torch.from_numpy, draw(count, share))
            inputs = inputs.permute(0, 3, 1, 2).to(dtype)
            with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
                answers = network(inputs)
            return self.loss(inputs, answers.float(), wanted)

        return loss


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int = BATCH_SIZE
    seed: int = 0
    pace: float = 1.0
    """A factor on the learning rates, for batches that are small or noisy."""


def train(
    network: nn.Module,
    course: Course,
    schedule: Schedule,
    checkpoint: Path,
    report: Report | None = None,
) -> None:
    """Train in place. If `checkpoint` exists, go on from it; it is written every minute."""
    network.to(memory_format=torch.channels_last).train()
    optimisers = _optimisers(network, _fastest_type(next(network.parameters()).device))
    run = repr(([tuple(weight.shape) for weight in network.parameters()], schedule, course.data))
    done = _restore(checkpoint, run, network, optimisers) if checkpoint.exists() else 0
    next_loss = course.losses(network, schedule.seed + done)
    # The first checkpoint comes at once, so that a place that cannot be written fails early.
    saved_at, losses = -math.inf, []
    try:
        while done < schedule.steps:
            share = (done + 1) / (schedule.steps + 1)
            loss = next_loss(schedule.batch_size, share)
            rate = min(share / WARM_UP_SHARE, 1, (1 - share) / COOL_DOWN_SHARE)
            _descend(loss, optimisers, schedule.pace * rate)
            losses.append(loss.detach())
            done += 1
            if done == schedule.steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                _save(checkpoint, run, done, network, optimisers)
                _log.info(
                    "step %d of %d: loss %.4f", done, schedule.steps, torch.stack(losses).mean()
                )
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


def _fastest_type(device: torch.device) -> torch.dtype:
    # Without the instructions, bfloat16 is emulated and many times slower.
    has_bfloat16 = device.type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if has_bfloat16 else torch.float32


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
