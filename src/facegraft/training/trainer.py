"""Train a segmenter on the CPU, with checkpoints. Needs the `train` extra."""

import hashlib
import logging
import math
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor, nn

from facegraft.arrays import Pixels
from facegraft.errors import InputError
from facegraft.media.files import atomic_write
from facegraft.model.segmentation import Part
from facegraft.training import labels
from facegraft.training.augmentation import Augmenter, Occluders
from facegraft.training.examples import Example
from facegraft.training.muon import Muon
from facegraft.training.networks import SmallUNet

Report = Callable[[int, int | None], None]

BATCH_SIZE = 24
CHECKPOINT_EVERY_S = 60
WARM_UP_SHARE, COOL_DOWN_SHARE = 0.02, 0.7
HARD_FROM_SHARE = 0.55
"""The hardest cases come once the plain ones have been learnt."""
FACE_WEIGHT, FRAME_WEIGHT = 1.5, 1.5
"""Extra weight on face against the rest, which swaps depend on, and on thin frames."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int = BATCH_SIZE
    seed: int = 0


def train(
    network: nn.Module,
    examples: Sequence[Example],
    occluders: Occluders,
    schedule: Schedule,
    checkpoint: Path,
    report: Report | None = None,
) -> None:
    """Train in place. If `checkpoint` exists, go on from it; it is written every minute."""
    # Without the instructions, bfloat16 is emulated and many times slower.
    dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimisers = _optimisers(network, dtype)
    run = _fingerprint(network, examples, schedule)
    done = _restore(checkpoint, run, network, optimisers) if checkpoint.exists() else 0
    augmenter = Augmenter(examples, occluders, seed=schedule.seed + done)
    # The first checkpoint comes at once, so that a place that cannot be written fails early.
    saved_at, losses = -math.inf, []
    try:
        while done < schedule.steps:
            share = (done + 1) / (schedule.steps + 1)
            rate = min(share / WARM_UP_SHARE, 1, (1 - share) / COOL_DOWN_SHARE)
            batch = augmenter.batch(schedule.batch_size, hard=share > HARD_FROM_SHARE)
            losses.append(_step(network, optimisers, batch, rate, dtype))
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


def _step(
    network: nn.Module,
    optimisers: list[torch.optim.Optimizer],
    batch: tuple[Pixels, Pixels],
    rate: float,
    dtype: torch.dtype,
) -> float:
    inputs, allowed = map(torch.from_numpy, batch)
    with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
        logits = network(inputs.permute(0, 3, 1, 2).to(dtype))
    loss = partial_label_loss(logits, allowed)
    network.zero_grad()
    loss.backward()  # type: ignore[no-untyped-call]
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * rate
        optimiser.step()
    return loss.item()


def partial_label_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """The mean of -log P(any allowed part), plus the same for just face and not face.

    `logits` is (n, len(Part), h, w), and `allowed` is (n, h, w) label bits.
    """
    probabilities = logits.contiguous().float().softmax(dim=1)
    bits = (1 << torch.arange(len(Part), dtype=torch.uint8)).view(-1, 1, 1)
    of_part = (probabilities * (allowed[:, None] & bits).clamp_(max=1)).sum(dim=1)
    face = probabilities[:, Part.FACE]
    may_be_face, may_be_else = (allowed & labels.FACE).clamp_(max=1), allowed != labels.FACE
    of_side = face * may_be_face + (1 - face) * may_be_else
    weight = 1 + FRAME_WEIGHT * (allowed == labels.SPECTACLES)
    return -(weight * (of_part + 1e-6).log() + FACE_WEIGHT * (of_side + 1e-6).log()).mean()


def _optimisers(network: nn.Module, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    if not isinstance(network, SmallUNet):
        # Pretrained weights are only nudged.
        return [torch.optim.AdamW(network.parameters(), lr=1e-4, fused=True)]
    hidden = [w for w in network.parameters() if w.ndim == 4 and len(w) != len(Part)]
    others = [w for w in network.parameters() if w.ndim != 4 or len(w) == len(Part)]
    return [
        Muon(hidden, lr=0.015, decay=0.03, dtype=dtype),
        torch.optim.AdamW(others, lr=0.006, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def _fingerprint(network: nn.Module, examples: Sequence[Example], schedule: Schedule) -> str:
    """Tells one run from another, so that a checkpoint is never continued with other data."""
    shapes = [tuple(weight.shape) for weight in network.parameters()]
    digest = hashlib.sha256(repr((shapes, schedule)).encode())
    for example in examples:
        digest.update(example.allowed.tobytes())
    return digest.hexdigest()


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
