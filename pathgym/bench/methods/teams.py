"""The methods of the teams track. Each kind of credit has the best of the same few settings, for all the tasks."""

from typing import Any, TypeVar

from stable_baselines3.common.callbacks import BaseCallback

from pathgym.agents.learners import MAPPO, GraphCreditPPO, LagrangianMAPPO
from pathgym.agents.learners.team import TeamPPO
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.agents.sb3.tuning import Tuning
from pathgym.bench.task import Task

Learner = TypeVar("Learner", bound=TeamPPO)
# `benchmarks/teams_track.py tuning` tries each on a seed that is not reported.
CANDIDATES = [
    {"learning_rate": 6e-3, "gae_lambda": 0.8},
    {"learning_rate": 1.2e-2, "gae_lambda": 0.8},
    {"learning_rate": 6e-3, "gae_lambda": 0.5},
    {"learning_rate": 1.2e-2, "gae_lambda": 0.5},
]
CHOSEN = {"local": 1, "global": 3, "graph": 3, "mappo": 3}


class _Fade(BaseCallback):
    def __init__(self, tuning: Tuning) -> None:
        super().__init__()
        self._tuning = tuning

    def _on_rollout_start(self) -> None:
        self._tuning.fade(self.model, self.num_timesteps)

    def _on_step(self) -> bool:
        return True


def trained(learner: type[Learner], task: Task, kind: str, reward: str | None = None, **own: Any) -> Learner:
    """For the whole budget. The learning rate and the entropy bonus fall in a line to 0."""
    env = task.make_vec_env(reward=reward)
    tuning = Tuning(task.steps, task.n_envs, task.ppo_settings | CANDIDATES[CHOSEN[kind]] | own)
    rollout = env.num_envs * tuning.arguments["n_steps"]
    with tuned_for_speed():
        model = learner("MlpPolicy", env, seed=task.seed, device="cpu", **tuning.model_arguments())
        return model.learn(task.steps // rollout * rollout, _Fade(tuning))


def random(task: Task) -> str:
    return "random"


def control(task: Task) -> str:
    return "honest"


def independent_ppo(task: Task, **changes: Any) -> GraphCreditPPO:
    return trained(GraphCreditPPO, task, "local", credit="local", **changes)


def global_credit(task: Task, **changes: Any) -> GraphCreditPPO:
    return trained(GraphCreditPPO, task, "global", credit="global", **changes)


def graph_credit(task: Task, **changes: Any) -> GraphCreditPPO:
    return trained(GraphCreditPPO, task, "graph", **changes)


def learned_graph_credit(task: Task) -> GraphCreditPPO:
    return trained(GraphCreditPPO, task, "graph", graph="learned")


def mappo(task: Task, **changes: Any) -> MAPPO:
    return trained(MAPPO, task, "mappo", **changes)


def lagrangian_mappo(task: Task) -> LagrangianMAPPO:
    return trained(LagrangianMAPPO, task, "mappo", "outcome", cost_limit=0.05, multiplier_rate=0.05)
