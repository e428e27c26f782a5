"""Learns who affects whom: j affects i where i's transition gives away j's action.

An edge is `H(aʲ | zʲ, zⁱ, zⁱ′) < threshold · H(aʲ | zʲ)`. The second entropy is the policy's own. The first is a
classifier's, whose logits are the policy's plus a correction from the three observations.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

_HIDDEN = 32
_PAIRS_A_BATCH = 16_384
_RATE, _GATE_RATE = 3e-3, 2e-2
_TRAINED_SHARE = 0.5  # of a rollout's steps
_CERTAIN = 1e-3  # an action with less entropy than this has nothing to give away


class LearnedGraph(nn.Module):
    """Tensors are by world step, and then by agent."""

    def __init__(self, n_agents: int, observation_size: int, n_actions: int) -> None:
        super().__init__()
        self.actor = nn.Linear(observation_size, _HIDDEN)
        self.witness = nn.Linear(2 * observation_size, _HIDDEN)
        self.head = nn.Linear(_HIDDEN, n_actions)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        # Observations need not say who is next to whom. So each pair learns how far to believe the correction.
        self.gates = nn.Parameter(torch.full((n_agents, n_agents, 1), 0.5))
        self._batch_size = max(_PAIRS_A_BATCH // n_agents**2, 1)

    def make_optimizer(self) -> torch.optim.Optimizer:
        layers = [parameter for parameter in self.parameters() if parameter is not self.gates]
        return torch.optim.Adam([{"params": layers}, {"params": [self.gates], "lr": _GATE_RATE}], _RATE)

    def forward(self, before: Tensor, after: Tensor, prior: Tensor) -> Tensor:
        """Log-probabilities of j's action given i's transition, by step, action, j and i."""
        witnessed = self.witness(torch.cat([before, after - before], dim=-1))
        correction = self.head((self.actor(before)[:, :, None] + witnessed[:, None]).relu_())
        gates = self.gates * (1 - torch.eye(len(self.gates), device=before.device)[..., None])
        # A softmax over a short last axis is several times slower than over an early one.
        return (prior[:, :, None] + gates * correction).permute(0, 3, 1, 2).contiguous().log_softmax(dim=1)

    @torch.no_grad()
    def edges(self, before: Tensor, after: Tensor, prior: Tensor, threshold: float) -> NDArray[np.bool_]:
        """By step, j and i."""
        found = []
        for part in zip(*(each.split(self._batch_size) for each in (before, after, prior)), strict=True):
            unaided = _entropy(part[2], dim=-1)[..., None]
            found.append((_entropy(self(*part), dim=1) < threshold * unaided) & (unaided > _CERTAIN))
        return torch.cat(found).cpu().numpy()

    def fit(
        self, optimizer: torch.optim.Optimizer, before: Tensor, after: Tensor, prior: Tensor, taken: Tensor
    ) -> None:
        chosen = torch.randperm(len(before))[: max(round(_TRAINED_SHARE * len(before)), 1)]
        for batch in chosen.split(self._batch_size):  # type: ignore[no-untyped-call]
            guesses = self(before[batch], after[batch], prior[batch])
            loss = -guesses.gather(1, taken[batch, None, :, None].expand(-1, 1, -1, len(self.gates))).mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


def _entropy(log_probabilities: Tensor, dim: int) -> Tensor:
    return -(log_probabilities.exp() * log_probabilities).sum(dim)
