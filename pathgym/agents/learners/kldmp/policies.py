"""Q₊ and Q₋, as two networks or as two tables."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.type_aliases import PyTorchObs
from torch import nn

from pathgym.agents.learners.kldmp.coupling import Coupling
from pathgym.agents.learners.q_learning import SampledPolicy
from pathgym.core.checks import InputError


class QPair(nn.Module):
    def __init__(self, reward: nn.Module, punishment: nn.Module) -> None:
        super().__init__()
        self.sides = nn.ModuleList([reward, punishment])

    def forward(self, observations: PyTorchObs) -> torch.Tensor:
        return torch.stack([side(observations) for side in self.sides], -2)

    def set_training_mode(self, mode: bool) -> None:
        self.train(mode)


class QTable(nn.Module):
    def __init__(self, states: "spaces.Discrete[Any]", actions: int) -> None:
        super().__init__()
        self._first_state = int(states.start)
        self.table = nn.Parameter(torch.zeros(int(states.n), actions), requires_grad=False)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.table[states.long().flatten() - self._first_state]

    def move_toward(self, states: torch.Tensor, actions: torch.Tensor, errors: torch.Tensor, step: float) -> None:
        """Moves each entry by `step` times its mean error, however often the batch holds it."""
        entries = (states.long().flatten() - self._first_state) * self.table.shape[1] + actions.flatten()
        _, which, counts = entries.unique(return_inverse=True, return_counts=True)  # type: ignore[no-untyped-call]
        self.table.view(-1).index_add_(0, entries, step * errors / counts[which])


class DeepPolicy(SampledPolicy):
    coupling: Coupling

    def make_q_net(self) -> Any:
        return QPair(super().make_q_net(), super().make_q_net())

    def probabilities(self, observations: PyTorchObs) -> torch.Tensor:
        return self.coupling.behaviour(self.q_net(observations))


class TabularPolicy(DeepPolicy):
    def make_q_net(self) -> Any:
        states, actions = self.observation_space, self.action_space
        if not isinstance(states, spaces.Discrete):
            raise InputError(
                f"TabularPolicy needs Discrete observations, such as interface='index' gives, not {states}"
            )
        assert isinstance(actions, spaces.Discrete)
        return QPair(QTable(states, int(actions.n)), QTable(states, int(actions.n)))
