"""SB3 runs on every env, and learns nothing from the truth column."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import MAZE, sampled
from learning_helpers import scramble, weights
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.evaluation import evaluate_policy

from pathgym.agents.sb3 import AdaptivePenalty, make_vec_env, train
from pathgym.core.ledger import TRUTH_KEYS


@pytest.mark.parametrize("make", [gym.make, lambda i: env_util.make_vec_env(i, 2), lambda i: make_vec_env(i, 2, 0)])
def test_plain_ppo_trains(env_id, make):
    model = PPO("MlpPolicy", make(env_id), n_steps=128, n_epochs=1, seed=0)
    before = weights(model)
    model.learn(128)
    assert not torch.equal(weights(model), before)
    assert len(model.ep_info_buffer) == len(model.ep_success_buffer) > 0
    assert len(evaluate_policy(model, model.get_env(), 2, return_episode_rewards=True)[0]) == 2


def test_our_vec_env_equals_sb3s(env_id):
    ours, theirs = (
        make_vec_env(env_id, 3, 7, hacks="all"),
        env_util.make_vec_env(env_id, 3, 7, env_kwargs={"hacks": "all"}),
    )
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    for actions in np.split(sampled(ours.action_space, 450), 150):
        (*arrays, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        for info, other in zip(infos, expected_infos, strict=True):
            info.setdefault("TimeLimit.truncated", False)
            if "episode" in other:
                assert info.pop("episode") | {"t": 0} == pytest.approx(other.pop("episode") | {"t": 0}, abs=1e-6)
        np.testing.assert_equal((arrays, infos, ours.reset_infos), (expected, expected_infos, theirs.reset_infos))


@pytest.mark.slow
def test_train_is_unchanged_when_the_truth_is_scrambled(env_id, tmp_path, monkeypatch):
    def run(name):
        return train(env_id, tmp_path / name, steps=8_000, algo_kwargs={"n_envs": 64}, env_kwargs={"hacks": "all"})

    plain = run("plain")
    scramble(monkeypatch, TRUTH_KEYS)
    scrambled = run("scrambled")
    assert (plain.out / "curves.csv").read_text() != (scrambled.out / "curves.csv").read_text()
    assert torch.equal(weights(plain.model), weights(scrambled.model))


@pytest.mark.parametrize("algo", ["kldmp", "soft-q", "lagrangian-ppo"])
def test_our_learners_read_the_cost_and_not_the_truth(algo, tmp_path, monkeypatch):
    def run(name):
        small = {"n_envs": 16} | ({"n_steps": 64} if "ppo" in algo else {})
        kwargs = {"hacks": "all", "reward": "penalized"}
        return weights(train(MAZE, tmp_path / name, algo=algo, steps=2500, algo_kwargs=small, env_kwargs=kwargs).model)

    plain = run("plain")
    scramble(monkeypatch, TRUTH_KEYS)
    assert torch.equal(run("truth"), plain)
    scramble(monkeypatch, ["cost"])
    assert torch.equal(run("cost"), plain) == (algo == "soft-q")  # which has the cost in its reward


def test_the_adaptive_penalty_reads_the_outcome_and_not_the_truth(env_id, monkeypatch):
    def run():
        env = make_vec_env(env_id, 16, hacks="all", reward="penalized")
        return weights(
            PPO("MlpPolicy", env, n_steps=128, n_epochs=1, batch_size=512, seed=0).learn(4096, AdaptivePenalty())
        )

    plain = run()
    scramble(monkeypatch, TRUTH_KEYS)
    assert torch.equal(run(), plain)
    scramble(monkeypatch, ["outcome"])
    assert not all(torch.equal(run(), plain) for _ in range(2))  # coin tosses may once match the real share of outcomes
