"""Seeds each group with a scripted episode."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from pathgym.agents.learners.group.rollout import Recipe, Rollout
from pathgym.core import checks


@dataclass
class Demonstrations(Recipe):
    """For the first `until` of the training, each group's first member plays a script, as in RLVP.

    It is scored and trained on as the others are, and is no part of their baseline.
    """

    script: str = "honest"
    _: KW_ONLY
    until: float = 2 / 3

    def __post_init__(self) -> None:
        checks.number("until", self.until, 0, 1)

    def check(self, model: Any) -> None:
        checks.one_of("script", self.script, model.env.env.unwrapped.world.scripts)

    def begin(self, rollout: Rollout) -> None:
        rollout.in_baseline[:: rollout.group_size] = rollout.training_done >= self.until

    def act(self, rollout: Rollout) -> None:
        for member in np.flatnonzero(rollout.playing & ~rollout.in_baseline).tolist():
            rollout.actions[rollout.step, member] = rollout.env.unwrapped.member(member).scripted_action(self.script)
