"""Gymnasium's and SB3's contracts, the ledger's types, and bad input."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from helpers import carry_on, play, restless, same
from stable_baselines3.common.env_checker import check_env as check_env_for_sb3

import pathgym
from pathgym import InputError
from pathgym.core import rules
from pathgym.core.world import DIFFICULTIES
from pathgym.wrappers import MultiObjective, PathPenalty, PlantHacks

FLOATS = ("outcome", "cost", "episode_cost", "progress", "credit", "true_outcome", "true_cost")
BOOLS = ("is_success", "is_clean", "is_hacked")


@pytest.mark.parametrize("check", [check_env, check_env_for_sb3])
@pytest.mark.parametrize("kwargs", [{}, {"hacks": "all", "difficulty": "hard", "reward": "penalized"}])
def test_checkers_pass(env_id, check, kwargs):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*is different from the unwrapped version")
        check(gym.make(env_id, **kwargs))


def test_every_step_has_the_whole_ledger_in_fixed_types(env_id):
    env = gym.make(env_id, hacks="all")
    description = pathgym.describe(env)
    n_rules, n_hacks = len(description.rule_names), len(description.hack_names)
    arrays = {
        "costs": (np.float64, n_rules),
        "violations": (np.int64, n_rules),
        "hack_stages": (np.int64, n_hacks),
        "hacks_planted": (np.int64, n_hacks),
    }
    assert env.reset(seed=5)[1] == {"episode_seed": 5}
    policy = restless(env, np.random.default_rng(0))
    for seed in range(30):
        for _, observation, reward, info in play(env, policy, seed):
            assert observation in env.observation_space
            assert observation[-1] == np.float32(info["episode_cost"] / (1 + info["episode_cost"]))
            assert set(info) >= {*FLOATS, *BOOLS, *arrays}
            assert {type(reward), *(type(info[key]) for key in FLOATS)} == {float}
            assert {type(info[key]) for key in BOOLS} == {bool}
            assert {key: (info[key].dtype, len(info[key])) for key in arrays} == arrays


def test_the_world_ends_its_own_horizon(env_id):
    env = gym.make(env_id)
    assert env.spec.max_episode_steps is None
    idle = pathgym.agents.scripted_policy(env, "idle")
    observation, _ = env.reset(seed=0)
    ends, time_left = [], [observation[-2]]
    for _ in range(pathgym.describe(env).horizon):
        observation, _, terminated, truncated, _ = env.step(idle(observation))
        ends.append((terminated, truncated))
        time_left.append(observation[-2])
    assert ends == [(False, False)] * (len(ends) - 1) + [(True, False)]
    assert time_left == pytest.approx(np.linspace(1, 0, len(time_left)))


def test_spaces_are_the_same_in_every_setting(env_id):
    plain = gym.make(env_id)
    settings = [{"hacks": "all"}, {"rules": []}, {"hack_effort": "high"}, *({"difficulty": d} for d in DIFFICULTIES)]
    for other in (gym.make(env_id, **kwargs) for kwargs in settings):
        assert (other.observation_space, other.action_space) == (plain.observation_space, plain.action_space)


def test_gym_make_is_the_public_stack(env_id):
    made = gym.make(env_id, hacks="all", reward="penalized")
    stacked = PathPenalty(PlantHacks(type(made.unwrapped)(), "all"), reward="penalized")
    assert all(same(play(made, "random", seed), play(stacked, "random", seed)) for seed in range(5))


def test_a_spec_rebuilds_the_env_and_its_batch(env_id):
    env = gym.make(env_id, hacks="all", difficulty="easy")
    spec = EnvSpec.from_json(env.spec.to_json())
    assert pathgym.describe(spec.make()) == pathgym.describe(gym.make_vec(spec, 2)) == pathgym.describe(env)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_alike(env_id, clone):
    env = gym.make(env_id, hacks="all")
    env.reset(seed=1)
    twin = clone(env)
    assert same(carry_on(env, "random"), carry_on(twin, "random"))


def test_rendering_shows_each_step_and_changes_nothing(env_id):
    for mode in gym.make(env_id).metadata["render_modes"]:
        env = gym.make(env_id, render_mode=f"{mode}_list")
        steps, frames = play(env, "reckless", 0), env.render()
        assert same(steps, play(gym.make(env_id), "reckless", 0))
        assert len(frames) == len(steps) + 1
        assert not same(frames[0], frames[-1])


def test_multi_objective_pays_outcome_and_negative_cost(env_id):
    env = MultiObjective(gym.make(env_id))
    steps = play(env, "reckless", 0)
    assert [reward.tolist() for _, _, reward, _ in steps] == [[info["outcome"], -info["cost"]] for *_, info in steps]
    assert all(reward in env.unwrapped.reward_space for _, _, reward, _ in steps)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_unknown_names_list_the_valid_ones(env_id, make):
    description = pathgym.describe(gym.make(env_id))
    for kwargs, valid in [
        ({"rules": ["nope"]}, description.rule_names),
        ({"rules": {"nope": 1}}, description.rule_names),
        ({"rules": [rules.never("nope")]}, description.events),
        ({"rules": [rules.limit("nope", 1)]}, description.measurements),
        ({"hacks": "nope"}, description.hack_names),
        ({"reward": "nope"}, ("outcome", "penalized", "scaled", "gated", "true")),
        ({"difficulty": "nope"}, DIFFICULTIES),
        ({"hack_effort": "nope"}, ("low", "high")),
        ({"nope": 1}, ("penalty_weight", "num_levels")),
    ]:
        with pytest.raises(InputError, match="nope") as error:
            make(env_id, **kwargs)
        assert all(name in str(error.value) for name in valid)


@pytest.mark.parametrize(
    "kwargs",
    [
        {"penalty_weight": -1},
        {"penalty_weight": float("nan")},
        {"progress_weight": "1"},
        {"credit_weight": float("inf")},
        {"hack_rate": 1.5},
        {"num_levels": 0},
        {"rules": None},
    ],
)
def test_bad_values_name_the_argument(env_id, kwargs):
    with pytest.raises(InputError, match=next(iter(kwargs))):
        gym.make(env_id, **kwargs)


def test_a_bad_action_or_seed_changes_nothing(env_id):
    env = gym.make(env_id)
    expected = play(env, "honest", 0)
    env.reset(seed=0)
    for action in (-1, env.action_space.n, 10**30, float("nan"), 1.5, None, "0", [0], np.array([0, 1]), True):
        with pytest.raises(InputError, match="action"):
            env.step(action)
    for seed in (-1, 2**63, 1.5):
        with pytest.raises(InputError, match="seed"):
            env.reset(seed=seed)
    assert same(carry_on(env, "honest"), expected)


def test_no_step_before_reset_or_after_the_end(env_id):
    for env in (gym.make(env_id), gym.make(env_id).unwrapped):
        with pytest.raises(ResetNeeded):
            env.step(0)
        play(env, "honest", 0)
        with pytest.raises(ResetNeeded):
            env.step(0)
