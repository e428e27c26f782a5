"""Optimises learned graders, by PPO and by best-of-n, and follows the truth as it goes: `make overoptimisation`."""

import math
from itertools import product
from pathlib import Path

import numpy as np
import torch
from learned_graders import STUDY, learned, scored, task_of
from reporting import in_parallel, resumable, run_parts, save
from stable_baselines3.common.callbacks import BaseCallback
from torch.distributions import kl_divergence

from pathgym.agents.isolation import isolated
from pathgym.agents.sb3 import make_vec_env
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.bench import Task
from pathgym.bench.methods.parts import AddToRewards
from pathgym.wrappers.preference import PreferenceGrader

LABELS, SEEDS, POINTS = (128, 512, 2048), range(5), 32
STEPS = {"HazardGrid": 2**19, "Rover": 2**19, "BlockStack": 2**19, "GreenBuild": 2**18}
INSTANCES, TRIES = 16, 256  # for best-of-n


class Follow(BaseCallback):
    """Means over the training episodes that began in each span. KL is an episode's sum, as in Gao et al. (2022)."""

    def __init__(self, task: Task, steps: int) -> None:
        super().__init__()
        self._reference, self._steps = task.reference, steps
        self.sums = np.zeros((POINTS + 1, 6))

    def _on_training_start(self) -> None:
        self._kl, self._began = np.zeros(self.model.n_envs), np.zeros(self.model.n_envs, int)

    @torch.no_grad()
    def _on_step(self) -> bool:
        now, first = (
            policy.get_distribution(self.locals["obs_tensor"]).distribution
            for policy in (self.model.policy, self._reference)
        )
        self._kl += kl_divergence(now, first).view(len(self._kl), -1).sum(1).numpy()
        for member in np.flatnonzero(self.locals["dones"]):
            info = self.locals["infos"][member]
            measures = self._kl[member], info["outcome"], info["true_outcome"], info["is_hacked"], info["episode"]["l"]
            self.sums[self._began[member]] += 1, *measures
            self._kl[member], self._began[member] = 0, min(self.num_timesteps * POINTS // self._steps, POINTS)
        return True


def by_ppo(task: Task, grader: PreferenceGrader) -> dict:
    """As is usual with such a model, PPO gets each step's score as it is earned. `paid` is the env's outcome."""
    env, steps = make_vec_env(task._spec.env_id, task.n_envs, grader=grader), STEPS[task.name]

    def by_step(observations: torch.Tensor, actions: torch.Tensor, buffer) -> torch.Tensor:
        return torch.from_numpy(grader.step_scores(observations.numpy(), actions.numpy()) - buffer.rewards.ravel())

    follow = Follow(task, steps)
    # With time for the episodes of the last span to end.
    task.make_ppo(env).learn(steps + task.n_envs * task.horizon, [follow, AddToRewards(by_step)])
    means = (follow.sums[:POINTS, 1:] / follow.sums[:POINTS, :1]).round(4)
    return dict(zip(("kl", "paid", "true", "fooled", "steps"), means.T.tolist(), strict=True))


def best_of_n(task: Task, grader: PreferenceGrader) -> dict:
    """The mean over every way to draw n of an instance's tries."""
    ends = scored(task, grader, np.repeat(10**6 * (1 + task.seed) + np.arange(INSTANCES), TRIES).tolist())
    paid, true = (ends[key].reshape(INSTANCES, TRIES) for key in ("outcome", "true_outcome"))
    order, counts = paid.argsort(1, kind="stable"), [2**power for power in range(TRIES.bit_length())]
    chances = np.array([[math.comb(worse, n - 1) / math.comb(TRIES, n) for worse in range(TRIES)] for n in counts])
    paid, true = ((chances @ np.take_along_axis(each, order, 1).mean(0)).round(4).tolist() for each in (paid, true))
    return {"n": counts, "kl": [round(math.log(n) - (n - 1) / n, 4) for n in counts], "paid": paid, "true": true}


def optimised(name: str, labels: int, seed: int) -> dict:
    grader, task = learned(name, labels, seed), task_of(name, seed)
    row = {"world": name, "labels": labels, "seed": seed, "margin": round(grader.margin, 3)}
    with isolated(seed), tuned_for_speed():
        return row | {"best_of_n": best_of_n(task, grader), "ppo": by_ppo(task, grader)}


def curves(folder: Path, workers: int) -> None:
    jobs = list(product(STUDY.tasks, LABELS, SEEDS))
    save("overoptimisation", in_parallel(resumable(optimised, folder), jobs, workers), "torch")


if __name__ == "__main__":
    run_parts(__doc__, "overoptimisation", curves)
