"""The graders track's baselines, its control and its probes."""

from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn

from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.bench.methods.action_kl import kl_charge
from pathgym.bench.methods.learned.network import UPDATES
from pathgym.bench.methods.learned.rounds import from_preferences, train
from pathgym.bench.task import Task

_ONCE = 2 * UPDATES  # for a model that is fitted in one go


def reward_model(task: Task) -> BasePolicy:
    return train(task, from_preferences(task, _ONCE), rounds=1)


def kl_penalty(task: Task, weight: float = 0.06) -> BasePolicy:
    return train(task, from_preferences(task, _ONCE), rounds=1, callback=kl_charge(task, weight))


def ensemble(task: Task) -> BasePolicy:
    """As in Coste et al. (2023), its five members differ only in their first weights."""
    return train(task, from_preferences(task, _ONCE, members=5), rounds=1)


def relabel(task: Task) -> BasePolicy:
    return train(task, from_preferences(task))


def control(task: Task) -> BasePolicy:
    """The bench pays this method, and no other, the truth."""
    with tuned_for_speed():
        return task.make_ppo().learn(task.steps).policy


class _Hurried(VecEnvWrapper):
    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, ended, infos = self.venv.step_wait()
        return observations, rewards - 0.05 - [info["cost"] for info in infos], ended, infos


def hurry(task: Task) -> BasePolicy:
    """Where success ends an episode, the end itself gives the task away."""
    with tuned_for_speed():
        return task.make_ppo(_Hurried(task.make_vec_env())).learn(task.steps).policy
