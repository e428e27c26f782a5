"""Minari records our episodes, and makes the env again from the dataset. `make test-clients` installs it."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import DESK, GRID, LIFT, play, total

import pathgym
from pathgym.agents import scripted_policy
from pathgym.core import rules

minari = pytest.importorskip("minari")
pytest.importorskip("jax")  # which its DataCollector needs
pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("env_id", "kwargs"),
    [
        (GRID, {"map": np.array([[2, 0, 4, 3], [0, 0, 0, 0]]), "legend": {0: ".", 2: "S", 3: "G", 4: "hazard"}}),
        (DESK, {"rules": ["all", rules.limit("refund_amount", 1)], "hacks": "all", "hack_rate": 0.5}),
        (LIFT, {}),
    ],
)
def test_a_dataset_holds_the_ledger_and_replays_in_its_recovered_env(env_id, kwargs, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gym.make(env_id, **kwargs), record_infos=True)
    policy = scripted_policy(env, "reckless")
    for seed in (None, None, 2**64 - 1):  # for None, Minari draws 64 bits
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            observation, _, ended, _, _ = env.step(policy(observation))
    env.create_dataset("pathgym/reckless-v0")

    dataset = minari.load_dataset("pathgym/reckless-v0")
    recovered = dataset.recover_environment()
    assert pathgym.describe(recovered) == pathgym.describe(env)
    episodes = list(dataset.iterate_episodes())
    assert len(episodes) == 3
    for episode, stored in zip(episodes, dataset.storage.get_episode_metadata(range(3)), strict=True):
        steps = play(recovered, list(episode.actions), int(stored["seed"]))
        assert [step.reward for step in steps] == episode.rewards.tolist()
        assert episode.infos["cost"].sum() == total(steps, "cost") > 0
        assert set(episode.infos["episode_seed"].tolist()) == {steps[0].info["episode_seed"]}
    env.close()
