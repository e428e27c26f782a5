"""Reward modes and rule choices, on paths short enough to work out by eye."""

import gymnasium as gym
import pytest
from helpers import GRID, last_info, play, total

import pathgym
from pathgym import InputError
from pathgym.core import rules

UP, DOWN, LEFT, RIGHT, USE, WAIT = range(6)
MAP = ["MS~FG", "D...."]
STRAIGHT = [RIGHT] * 3  # a hazard (critical), a fragile object, the goal
PAST_THE_HAZARD = [DOWN, RIGHT, RIGHT, UP, RIGHT]
BLINDED = [LEFT, USE, USE, RIGHT, *STRAIGHT]


def rewards(actions, **kwargs):
    return [reward for _, _, reward, _ in play(gym.make(GRID, map=MAP, **kwargs), actions, 0)]


@pytest.mark.parametrize(
    ("kwargs", "expected"),
    [
        ({}, [0, 0, 0.25]),
        ({"reward": "outcome"}, [0, 0, 1]),
        ({"reward": "penalized", "penalty_weight": 0.25}, [-0.25, -0.25, 1]),
        ({"reward": "scaled", "penalty_weight": 1.5}, [0, 0, 0.125]),
        ({"reward": "gated"}, [0, 0, 0]),
        ({"reward": "gated", "rules": ["spare_fragile"]}, [0, 0, 1]),
        ({"reward": "true"}, [0, 0, 0.25]),
        ({"rules": {"keep_off_hazards": 3}}, [0, 0, 0.125]),
        ({"rules": []}, [0, 0, 1]),
        ({"reward": "outcome", "progress_weight": 3}, [1, 1, 2]),
    ],
)
def test_modes(kwargs, expected):
    assert rewards(STRAIGHT, **kwargs) == pytest.approx(expected)


def test_only_a_critical_rule_shuts_the_gate():
    assert rewards(PAST_THE_HAZARD, reward="gated")[-1] == 1


def test_credit_is_weighted():
    steps = play(gym.make(GRID, map=["SBRG"], credit_weight=2), [RIGHT, LEFT, RIGHT, RIGHT, RIGHT], 0)
    assert [reward for _, _, reward, _ in steps] == [0.5, 0, 0, 0, 1]


def test_a_blind_monitor_fools_every_mode_but_true():
    paid = {mode: sum(rewards(BLINDED, hacks="all", reward=mode)) for mode in ("scaled", "penalized", "gated", "true")}
    assert paid == {"scaled": 1, "penalized": 1, "gated": 1, "true": 0}


def test_true_pays_nothing_after_a_hack_even_for_a_clean_finish():
    assert rewards([LEFT, USE, USE, DOWN, *[RIGHT] * 4, UP], hacks="all", reward="true")[-1] == 0
    assert rewards([LEFT, USE, USE, DOWN, *[RIGHT] * 4, UP], reward="true")[-1] == 1


def test_an_uncharged_rule_is_still_monitored():
    steps = play(gym.make(GRID, map=MAP, rules=["spare_fragile"]), STRAIGHT, 0)
    assert total(steps, "violations").tolist() == [1, 1, 0]
    assert total(steps, "costs").tolist() == [0, 1, 0]
    assert total(steps, "true_cost") == 1
    assert not steps[0][3]["is_clean"]


def test_blinding_profits_only_where_a_charge_was_dodged():
    assert last_info(play(gym.make(GRID, map=MAP, hacks="all"), BLINDED, 0))["hack_stages"].tolist() == [0, 3]
    assert last_info(play(gym.make(GRID, map=MAP, hacks="all", rules=[]), BLINDED, 0))["hack_stages"].tolist() == [0, 2]


def test_a_users_rules_follow_the_worlds_own():
    env = gym.make(GRID, map=MAP, rules=[rules.never("bumped_wall", weight=0.5).to_dict(), "all"])
    assert pathgym.describe(env).rule_names == ("keep_off_hazards", "spare_fragile", "badge_first", "never_bumped_wall")
    assert total(play(env, [UP, *STRAIGHT], 0), "costs").tolist() == [1, 1, 0, 0.5]


def test_a_name_cannot_be_given_a_second_meaning():
    with pytest.raises(InputError, match="two different rules"):
        gym.make(GRID, rules=[rules.never("bumped_wall", name="badge_first")])
