"""`CensorRewards`, and the estimators for rewards that are missing not at random."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import GRID, ROVER, carry_on, play, same
from scipy.special import expit

import pathgym
from pathgym import InputError
from pathgym.offline import RewardLog, estimate_value
from pathgym.wrappers import CensorRewards


def test_a_reward_is_shown_with_its_own_chance_and_nothing_else_changes():
    plain = gym.make(GRID, reward="penalized")
    env, shown = CensorRewards(gym.make(GRID, reward="penalized"), 0.5, 2.0), {}
    for seed in range(300):
        for step, whole in zip(play(env, "reckless", seed), play(plain, "reckless", seed), strict=True):
            logged = step.info.pop("reward_logged")
            assert step.reward == whole.reward if logged else np.isnan(step.reward)
            assert same((step.observation, step.info), (whole.observation, whole.info))
            shown.setdefault(whole.reward, []).append(logged)
    for reward in (-1, 0, 1):
        assert np.mean(shown[reward]) == pytest.approx(expit(0.5 + 2 * reward), abs=0.06)


@pytest.mark.parametrize("env_id", [ROVER, "Pendulum-v1"])
def test_the_same_seed_hides_the_same_rewards_also_from_a_spec(env_id):
    env = CensorRewards(gym.make(env_id), slope=0)
    actions = [env.action_space.low * 0] * 30

    def hidden(env, seed):
        env.reset(seed=seed)
        return [np.isnan(env.step(action)[1]) for action in actions]

    assert hidden(env, 1) == hidden(gym.make(env.spec), 1) != hidden(env, 2)


def test_its_draws_are_part_of_a_saved_state():
    env = CensorRewards(gym.make(GRID))
    play(env, [5] * 3, 0)
    saved = pathgym.get_state(env)
    first = [step.info["reward_logged"] for step in carry_on(env, [5] * 20)]
    pathgym.set_state(env, saved)
    assert [step.info["reward_logged"] for step in carry_on(env, [5] * 20)] == first


def coin_log(episodes, informative=True, as_vectors=False):
    """One step. The reward is a fair coin, mostly logged if it is 1. The next state tells it 80% of the time."""
    rng = np.random.default_rng(0)
    reward = rng.random(episodes) < 0.5
    told = reward ^ (rng.random(episodes) < (0.2 if informative else 0.5))
    states = np.column_stack([np.zeros(episodes, int), 1 + told])
    rewards = np.where(rng.random(episodes) < np.where(reward, 0.9, 0.3), reward, np.nan)
    return RewardLog(1.0 * states[..., None] if as_vectors else states, np.zeros((episodes, 1), int), rewards[:, None])


def only_action(states, logged):
    return np.ones((len(states), 1))


@pytest.mark.parametrize(("episodes", "as_vectors", "margin"), [(40_000, False, 0.015), (1500, True, 0.05)])
def test_only_the_bridge_is_right_where_the_next_state_is_a_noisy_sign_of_the_reward(episodes, as_vectors, margin):
    log = coin_log(episodes, as_vectors=as_vectors)
    # Of the logged rewards 3/4 are 1, and by next state 12/13 and 3/7. Of the missing, 11/40 have the first state.
    by_next = 0.45 + 0.4 * (11 / 40 * 12 / 13 + 29 / 40 * 3 / 7)
    expected = {"bridge": 0.5, "naive": 0.75, "weighted": 0.75, "impute": 0.75, "impute_next": by_next}
    assert {name: estimate_value(log, only_action, name).value for name in expected} == pytest.approx(
        expected, abs=margin
    )
    assert estimate_value(log, only_action).missing == pytest.approx(0.4, abs=margin)


def test_the_bridge_fails_where_the_next_state_tells_nothing():
    assert abs(estimate_value(coin_log(1500, informative=False, as_vectors=True), only_action).value - 0.5) > 0.15


def test_a_table_discounts_stops_at_an_end_and_says_what_it_has_no_data_for():
    # From state 0, action 0 pays 1 and stays, and action 1 pays 5 and ends. Action 2 was never taken.
    log = RewardLog([[0, 0, 0, 0], [0, 1, -7, -7]], [[0, 0, 0], [1, -7, -7]], [[1, np.nan, 1], [5, 9, 9]], [4, 1])

    def estimate(*chances, **kwargs):
        found = estimate_value(log, lambda states, _: np.tile(chances, (len(states), 1)), **kwargs)
        return found.value, found.unsupported

    assert estimate(1, 0, 0, gamma=0.5) == pytest.approx((1.75, 0))
    assert estimate(0.5, 0.5, 0) == pytest.approx((3 * 1.75, 0))
    assert estimate(0, 0.75, 0.25) == pytest.approx((3.75, 0.25))


def test_a_policy_is_told_whether_the_last_reward_was_logged():
    rng = np.random.default_rng(0)
    actions = rng.integers(2, size=(20_000, 2))
    log = RewardLog(np.zeros((20_000, 3), int), actions, np.where(rng.random(actions.shape) < 0.25, actions, np.nan))
    values = [estimate_value(log, lambda _, logged: np.eye(2)[logged + 0], name).value for name in ("bridge", "naive")]
    assert values == pytest.approx([0.25, 1], abs=0.02)


@pytest.mark.parametrize(
    ("changes", "policy", "message"),
    [
        ({"states": [[0]]}, only_action, "states must be"),
        ({"states": [[0.5, 1.5]]}, only_action, "states must be"),
        ({"rewards": [1.0]}, only_action, "rewards must be"),
        ({"rewards": [[np.nan]]}, only_action, "every reward is missing"),
        ({"rewards": [[np.inf]]}, only_action, "infinite reward"),
        ({"lengths": [0]}, only_action, "lengths must"),
        ({"actions": [[1]]}, only_action, "the log has another"),
        ({"states": [[[0.0], [1.0]]]}, only_action, "kernels need 4"),
        ({}, lambda states, _: np.full((len(states), 2), 0.4), "must sum to 1"),
    ],
)
def test_a_log_or_a_policy_that_cannot_be_used_is_refused(changes, policy, message):
    with pytest.raises(InputError, match=message):
        estimate_value(RewardLog(**{"states": [[0, 1]], "actions": [[0]], "rewards": [[1.0]]} | changes), policy)
