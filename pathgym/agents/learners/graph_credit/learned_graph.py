"""Learns who affects whom: j affects i where i's transition gives away j's action.

An edge is `H(aʲ | zʲ, zⁱ, zⁱ′) < threshold · H(aʲ | zʲ)`. The second entropy is the policy's own. The first is a
classifier's, whose logits are the policy's plus a correction: the product of clues, read from i's transition, with what
each clue would mean for j's action, read from j's observation. So a pair costs a dot product, and not a network.

A continuous action is read as one choice for each of its axes: which quarter of the policy's distribution it fell in.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.distributions import Distribution
from stable_baselines3.common.torch_layers import create_mlp
from torch import Tensor, nn

from pathgym.agents.learners.fitting import descend
from pathgym.agents.learners.graph_credit.advantages import Edges

QUARTERS = 4
_HIDDEN, _CLUES = 32, 8
_FIRST_GATE = -2.0
_PAIRS_A_BATCH = 16_384
_RATE, _GATE_RATE = 5e-3, 0.1
_CERTAIN = 1e-3  # an action with less entropy than this has nothing to give away


def as_choices(policy: Distribution, actions: Tensor) -> tuple[Tensor, Tensor]:
    """The policy's log-probabilities, by row, axis and choice; and the choices that were made, by row and axis."""
    if isinstance(inner := policy.distribution, torch.distributions.Categorical):
        return inner.logits[:, None], actions.long()
    assert isinstance(inner, torch.distributions.Normal)
    ranks = torch.special.ndtr((actions - inner.loc) / inner.scale)
    even = torch.full((*actions.shape, QUARTERS), -np.log(QUARTERS), device=actions.device)
    return even, (ranks * QUARTERS).long().clamp(max=QUARTERS - 1)


class LearnedGraph(nn.Module):
    """Tensors are by world step, and then by agent. With no `candidates`, every ordered pair of agents is one."""

    def __init__(self, n_agents: int, observation_size: int, n_choices: int, candidates: Edges | None = None) -> None:
        super().__init__()
        self.sizes = observation_size, n_choices
        self.actor = nn.Sequential(*create_mlp(observation_size, n_choices * _CLUES, [_HIDDEN]))
        # Standardised, since what gives an action away is often a small change in a number that seldom changes.
        self.witness = nn.Sequential(
            nn.BatchNorm1d(2 * observation_size, eps=1e-3, affine=False),
            *create_mlp(2 * observation_size, _CLUES, [_HIDDEN]),
        )
        for parameter in self.actor[-1].parameters():
            nn.init.zeros_(parameter)
        # Observations need not say who is next to whom. So each pair learns how far to believe the correction.
        self.gates = nn.Parameter(
            torch.full((n_agents, n_agents) if candidates is None else (len(candidates),), _FIRST_GATE)
        )
        self.pairs = np.argwhere(np.ones((n_agents, n_agents))) if candidates is None else candidates
        self._batch_size = max(_PAIRS_A_BATCH // len(self.pairs), 1)

    def make_optimizer(self) -> torch.optim.Optimizer:
        layers = [parameter for parameter in self.parameters() if parameter is not self.gates]
        groups: list[dict[str, object]] = [{"params": layers}, {"params": [self.gates], "lr": _GATE_RATE}]
        return torch.optim.Adam(groups, _RATE)

    def forward(self, before: Tensor, after: Tensor, prior: Tensor) -> Tensor:
        """Log-probabilities of j's choices given i's transition, by step, axis, choice and pair."""
        steps, count, axes, _ = prior.shape
        actors, witnesses = torch.as_tensor(self.pairs.T, device=before.device)
        clues = self.witness(torch.cat([before, after - before], dim=-1).flatten(0, 1)).view(steps, count, _CLUES)
        meanings = self.actor(before).view(steps, count, -1, _CLUES)
        if self.gates.ndim == 2:  # one product of matrices gives all the pairs
            correction = (meanings.transpose(1, 2) @ clues[:, None].transpose(2, 3)).flatten(2)
        else:
            correction = (meanings[:, actors] * clues[:, witnesses, None]).sum(dim=-1).transpose(1, 2)
        gated = (self.gates.flatten().sigmoid() * (actors != witnesses) * correction).view(steps, axes, -1, len(actors))
        guesses: Tensor = (prior.permute(0, 2, 3, 1)[..., actors] + gated).log_softmax(dim=2)
        return guesses

    @torch.no_grad()
    def edges(self, before: Tensor, after: Tensor, prior: Tensor, threshold: float) -> NDArray[np.bool_]:
        """By step and pair."""
        found = []
        self.eval()
        for part in zip(*(torch.split(each, self._batch_size) for each in (before, after, prior)), strict=True):
            unaided = _entropy(part[2], dim=-1)[:, self.pairs[:, 0]].transpose(1, 2)
            found.append(((_entropy(self(*part), dim=2) < threshold * unaided) & (unaided > _CERTAIN)).any(dim=1))
        return torch.cat(found).cpu().numpy()

    def fit(
        self, optimizer: torch.optim.Optimizer, before: Tensor, after: Tensor, prior: Tensor, taken: Tensor
    ) -> None:
        self.train()
        for batch in torch.split(torch.randperm(len(before)), self._batch_size):
            guesses = self(before[batch], after[batch], prior[batch])
            loss = -guesses.gather(2, taken[batch][:, self.pairs[:, 0]].transpose(1, 2)[:, :, None]).mean()
            descend(optimizer, loss)


def _entropy(log_probabilities: Tensor, dim: int) -> Tensor:
    return -(log_probabilities.exp() * log_probabilities).sum(dim)
