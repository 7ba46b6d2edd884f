"""Muon (Jordan et al. 2024) for convolutions: momentum whose singular values are all set near 1.

PyTorch's own takes two-dimensional weights only.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
"""The paper's quintic, which pushes small singular values up steeply."""


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], *, lr: float, decay: float, dtype: torch.dtype):
        super().__init__(weights, {"lr": lr, "decay": decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["velocity"] = torch.zeros_like(weight)
                velocity = state["velocity"].lerp_(weight.grad, 1 - MOMENTUM)
                ahead = weight.grad.lerp(velocity, MOMENTUM)
                update = _orthogonalise(ahead.to(self.dtype).flatten(1)).view(weight.shape)
                weight.mul_(1 - group["lr"] * group["decay"]).add_(update, alpha=-group["lr"])


def _orthogonalise(matrix: Tensor) -> Tensor:
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
