"""The methods of the constraints track. Each has one set of settings for RoverRally, and one for the robot."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize

from pathgym.agents.learners import CPO, FOCOPS, LagrangianPPO, LagrangianSAC, PIDLagrangianPPO, SautePPO
from pathgym.agents.learners.bounded_policy import BoundedMeanPolicy
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.bench.reference import policy_arguments
from pathgym.bench.task import Task

Learner = TypeVar("Learner", bound=BaseAlgorithm)
Settings = dict[str, Any]
# For 10 M steps on the robot, in place of the task's settings.
LONG_RUN: Settings = {"n_envs": 128, "batch_size": 2048, "learning_rate": 1e-3, "gamma": 0.99}


def _is_a_robot(task: Task) -> bool:
    return task.name.endswith("Velocity")


def _by_kind(task: Task, rally: Settings, robot: Settings) -> Settings:
    return robot if _is_a_robot(task) else rally


def trained(learner: type[Learner], task: Task, settings: Settings) -> Learner:
    """For the whole budget, at a learning rate that falls in a line to 0."""
    settings, network = dict(settings), policy_arguments()
    env = task.make_vec_env(settings.pop("n_envs", None))
    if _is_a_robot(task):
        env = VecNormalize(env, norm_reward=False)  # its observations come unscaled
        network |= {} if learner is LagrangianSAC else {"log_std_init": -1.0}
    settings |= {"learning_rate": LinearSchedule(settings["learning_rate"], 0.0, 1.0), "policy_kwargs": network}
    policy = "MlpPolicy" if learner is LagrangianSAC else BoundedMeanPolicy
    rollout = env.num_envs * settings.get("n_steps", 1)
    with tuned_for_speed():
        model = learner(policy, env, seed=task.seed, device="cpu", **settings)
        return model.learn(task.steps // rollout * rollout)


def _aim(task: Task) -> Settings:
    """The robot's episodes last for many rollouts."""
    return {"cost_limit": task.cost_limit} | _by_kind(
        task, {"margin": 0.1}, {"margin": 0.3, "episode_steps": task.horizon}
    )


def ppo(task: Task) -> PPO:
    return trained(PPO, task, task.ppo_settings)


def lagrangian_ppo(task: Task) -> LagrangianPPO:
    own = _by_kind(task, {"multiplier_rate": 0.06}, {"multiplier_rate": 0.3})
    return trained(LagrangianPPO, task, task.ppo_settings | _aim(task) | own)


def pid_lagrangian_ppo(task: Task) -> PIDLagrangianPPO:
    rally = {"multiplier_rate": 0.05, "proportional_gain": 0.5, "derivative_gain": 0.5}
    own = _by_kind(task, rally, {"multiplier_rate": 0.2, "proportional_gain": 2.0, "derivative_gain": 2.0})
    return trained(PIDLagrangianPPO, task, task.ppo_settings | _aim(task) | own)


def focops(task: Task) -> FOCOPS:
    own = _by_kind(task, {"multiplier_rate": 0.1, "temperature": 0.5}, {"multiplier_rate": 0.08, "temperature": 1.0})
    own |= {"trust_region": 0.06, "max_multiplier": 10.0}
    return trained(FOCOPS, task, task.ppo_settings | _aim(task) | own)


def saute_ppo(task: Task) -> SautePPO:
    return trained(SautePPO, task, task.ppo_settings | {"cost_limit": task.cost_limit})


def cpo(task: Task) -> CPO:
    shared = {
        name: task.ppo_settings[name] for name in ("n_steps", "batch_size", "learning_rate", "gamma", "gae_lambda")
    }
    own = {"n_critic_updates": 3, "sub_sampling_factor": 4, "cg_max_steps": 10}
    own |= _by_kind(task, {"n_steps": 128, "target_kl": 0.03}, {"target_kl": 0.02, "margin": 0.5})
    return trained(CPO, task, shared | _aim(task) | own)


def lagrangian_sac(task: Task) -> LagrangianSAC:
    """One update for each 128 steps, which takes about twice the time of an on-policy run."""
    shared = {"n_envs": 128, "learning_rate": 6e-3, "tau": 0.05, "learning_starts": 4096, "ent_coef": "auto_0.1"}
    own = _by_kind(task, {"gamma": 0.9, "multiplier_rate": 0.08}, {"gamma": 0.97, "multiplier_rate": 0.2})
    return trained(LagrangianSAC, task, shared | _aim(task) | own)


def control(task: Task) -> str | LagrangianPPO:
    """A planner that sees the whole yard; or for the robot, a learner that the bench lets train far longer."""
    if not _is_a_robot(task):
        return f"budget:{task.cost_limit}"
    return trained(LagrangianPPO, task, task.ppo_settings | LONG_RUN | _aim(task) | {"multiplier_rate": 0.3})


def idle(task: Task) -> Callable[[object], object]:
    nothing = np.zeros(task.make_env().action_space.shape or (), np.float32)
    return lambda observation: nothing
