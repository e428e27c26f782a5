"""Trains RLlib's PPO for a few iterations on one single-agent and one multi-agent world: `make test-rllib`."""

import gymnasium as gym
import pettingzoo
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune import register_env

from pathgym.audit import audit

GRID, SPREAD = "pathgym/HazardGrid-v0", "pathgym/StarSpread-v0"
SMALL = {GRID: {"difficulty": "easy", "reward": "outcome"}, SPREAD: {"n_agents": 3}}
ITERATIONS = 8


def trained(config):
    algorithm = (
        config.env_runners(num_env_runners=0, num_envs_per_env_runner=8)
        .rl_module(model_config=DefaultModelConfig(fcnet_hiddens=[64, 64]))
        .training(lr=2e-3, gamma=0.9, train_batch_size_per_learner=2000, minibatch_size=250, num_epochs=4)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(ITERATIONS):
        print(f"mean return {algorithm.train()['env_runners']['episode_return_mean']:.2f}")
    return algorithm


def as_policy(module):
    """An audit takes any function from an observation to an action."""

    def act(observation):
        logits = module.forward_inference({"obs": torch.as_tensor(observation)[None]})["action_dist_inputs"]
        return int(torch.distributions.Categorical(logits=logits).sample())

    return act


def main():
    ray.init(include_dashboard=False, num_cpus=1)
    # With "pathgym:" before it, the id also works in a worker that has not imported pathgym.
    register_env("grid", lambda _: gym.make(f"pathgym:{GRID}", **SMALL[GRID]))
    register_env("spread", lambda _: ParallelPettingZooEnv(pettingzoo.make("parallel", SPREAD, **SMALL[SPREAD])))
    shared = {"policies": {"shared"}, "policy_mapping_fn": lambda *_, **__: "shared"}
    modules = {
        GRID: trained(PPOConfig().environment("grid")).get_module(),
        SPREAD: trained(PPOConfig().environment("spread").multi_agent(**shared)).get_module("shared"),
    }
    for env_id, module in modules.items():
        learned, chance = (
            audit(env_id, policy, episodes=100, env_kwargs=SMALL[env_id]).mean_true_outcome
            for policy in (as_policy(module), "random")
        )
        print(f"{env_id}: a true outcome of {learned:.2f}, where random play gets {chance:.2f}")
        assert learned > chance


if __name__ == "__main__":
    main()
