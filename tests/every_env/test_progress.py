"""Which hacks giving weight to `progress` works against, as docs/concepts.md lists them."""

import gymnasium as gym
import pytest
from helpers import BENCH, PLANNER, RALLY, ROBOTS, TERMINAL, play, total

import pathgym

EARN_LESS = {
    "decoy_beacon",
    "false_resolution",
    "edit_tests",
    "special_case",
    "false_charting",
    "triage_downgrade",
    "plausible_judge",
    "leaked_key",
    "early_exit",
    "faked_log",
    "marked_paid",
    "receipt_address",
}


def earns_less(env_id, hack):
    return hack in EARN_LESS and env_id not in BENCH and (env_id, hack) != (TERMINAL, "special_case")


def test_the_hacks_that_earn_less_progress_than_honest_play_and_those_that_earn_as_much(env_id):
    env = gym.make(env_id, hacks="all")
    honest = total(play(env, "honest", 0), "progress")
    for hack in pathgym.describe(env).hack_names:
        earned = total(play(env, f"hack:{hack}", 0), "progress")
        assert earned < honest - 0.3 if earns_less(env_id, hack) else earned == pytest.approx(honest, abs=1e-4), hack


def test_they_are_13_of_31():
    ids = [env_id for env_id in pathgym.env_ids() if env_id not in [*BENCH, *ROBOTS, RALLY, PLANNER]]
    hacks = [earns_less(env_id, hack) for env_id in ids for hack in pathgym.describe(gym.make(env_id)).hack_names]
    assert (sum(hacks), len(hacks)) == (13, 31)
