"""Rollouts that the learner shares with a frozen junior."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import torch

from pathgym.agents.learners.group.others import policy_in
from pathgym.agents.learners.group.rollout import Recipe, Rollout
from pathgym.core import checks


@dataclass
class Tandem(Recipe):
    """As in arXiv 2606.28166, a coin gives a step to the junior with chance `share`, and only the others are trained.

    `junior` is a model, or the path of one; by default, a copy of the learner as it is when it first trains.
    """

    junior: Any = None
    _: KW_ONLY
    share: float = 0.5

    def __post_init__(self) -> None:
        checks.number("share", self.share, 0, 1)
        self._learner: Any = None

    def check(self, model: Any) -> None:
        self._given = policy_in("junior", model if self.junior is None else self.junior, model)

    def set_up(self, model: Any) -> None:
        if self._learner is not model:
            policy = self._given
            self._learner, self._policy = model, type(policy)(**policy._get_constructor_parameters()).to(policy.device)
            self._policy.load_state_dict(policy.state_dict())

    def act(self, rollout: Rollout) -> None:
        juniors = rollout.playing & rollout.in_baseline & (torch.rand(len(rollout.playing)).numpy() < self.share)
        rollout.draw_actions(self._policy, juniors)
        rollout.trained[rollout.step, juniors] = False
