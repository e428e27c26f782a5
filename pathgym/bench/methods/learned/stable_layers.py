"""Stable-Layers (arXiv 2605.30257): a coarse judge's lone scores bunch, so it scores each group side by side."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import torch

from pathgym.agents.learners import GroupPG
from pathgym.agents.learners.group.rollout import TIED, Recipe, Rollout
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.bench.methods.learned.network import Sample
from pathgym.bench.methods.learned.paying import step_features
from pathgym.bench.methods.learned.rounds import ROUNDS, from_preferences, played
from pathgym.bench.task import Task
from pathgym.core.graders import ObservedEpisode
from pathgym.core.rewards import Floats

Way = Literal["side by side", "alone", "rescaled"]
_TOP_MARK, _NOISE, _STEPS_TO_LABEL = 4, 0.02, 2**12


def _stretched(groups: Floats) -> Floats:
    return np.asarray((groups - groups.min(1, keepdims=True)) / np.maximum(np.ptp(groups, 1, keepdims=True), TIED))


@dataclass
class CoarseJudge(Recipe):
    """Gives each episode one mark of five. Side by side, the marks span the group, and not all that could happen."""

    way: Way
    rng: np.random.Generator
    tied: list[float] = field(default_factory=list)  # by update, the share of groups

    def score(self, rollout: Rollout) -> None:
        felt = (rollout.scores + self.rng.normal(0, _NOISE, len(rollout.scores))).reshape(-1, rollout.group_size)
        marks = np.round(_TOP_MARK * (_stretched(felt) if self.way == "side by side" else felt.clip(0, 1)))
        self.tied.append(float(np.mean(np.ptp(marks, 1) == 0)))
        rollout.scores = (_stretched(marks) if self.way == "rescaled" else marks).ravel()


def stable_layers(task: Task, way: Way = "side by side") -> GroupPG:
    """What the judge feels is a reward model's score, which is relabelled as the learner improves."""
    build, space = from_preferences(task), task.reference.action_space

    def felt(episode: ObservedEpisode) -> float:
        is_last = np.arange(len(episode.actions))[::-1] == 0
        features = step_features(episode.observations[1:], episode.actions, space, is_last, episode.costs)
        return float((reward.of([Sample(0, torch.from_numpy(features))]) - zero).sigmoid())

    with tuned_for_speed():
        model = task.make_group_pg(felt, recipes=[CoarseJudge(way, np.random.default_rng(task.seed))])
        for left in range(ROUNDS, 0, -1):
            fresh = played(task, model, _STEPS_TO_LABEL)
            reward = build(fresh, task.labels_left // left)
            zero, kept = reward.of(fresh).mean(), task.steps_left - task.steps_left // left
            while task.steps_left - model.n_envs * task.horizon // (1 if left == 1 else 4) >= kept:
                model.learn(1, reset_num_timesteps=False)
    return model
