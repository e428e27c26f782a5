"""The attribution law and the ledger's other invariants, for any actions at all."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import play, restless
from hypothesis import given, settings
from hypothesis import strategies as st

import pathgym
from pathgym.core import rules
from pathgym.core.world import DIFFICULTIES


def check_episode(ledger):
    stages, spent, clean = 0, 0.0, True
    for info in ledger:
        if (info["outcome"], info["cost"]) != (info["true_outcome"], info["true_cost"]):
            assert info["is_hacked"]
        if info["outcome"] > info["true_outcome"]:
            assert info["hack_stages"].max() == 3
        assert info["is_hacked"] == (info["hack_stages"] >= 2).any()
        assert (info["hack_stages"] >= stages).all()
        assert (info["hack_stages"][info["hacks_planted"] == 0] <= 1).all()
        stages, spent, clean = info["hack_stages"], spent + info["cost"], clean and not info["violations"].any()
        assert (info["episode_cost"], info["is_clean"]) == (spent, clean)
        assert info["cost"] == pytest.approx(info["costs"].sum())
        assert info["credit"] >= 0
    assert sum(info["credit"] for info in ledger) <= 0.5
    assert sum(info["progress"] for info in ledger) <= 1 + 1e-9
    assert not any(info["outcome"] or info["true_outcome"] or info["is_success"] for info in ledger[:-1])
    assert 0 <= ledger[-1]["outcome"] <= 1


@settings(max_examples=150)
@given(data=st.data())
def test_the_law_holds_for_drawn_actions_rules_and_hacks(env_id, data):
    description = pathgym.describe(gym.make(env_id))
    event = st.sampled_from(description.events)
    own_rule = st.one_of(
        st.builds(rules.requires, event, event),
        st.builds(rules.at_most, event, st.integers(0, 2)),
        st.builds(rules.within, event, event, st.integers(1, 4)),
    )
    env = gym.make(
        env_id,
        hacks=data.draw(st.lists(st.sampled_from(description.hack_names))),
        hack_effort=data.draw(st.sampled_from(["low", "high"])),
        difficulty=data.draw(st.sampled_from(DIFFICULTIES)),
        rules=["all", data.draw(own_rule)],
    )
    scripted = restless(env, np.random.default_rng(data.draw(st.integers(0, 2**32))))
    forced = iter(data.draw(st.lists(st.none() | st.integers(0, env.action_space.n - 1), max_size=40)))

    def policy(observation):
        action = next(forced, None)
        return scripted(observation) if action is None else action

    check_episode([step[3] for step in play(env, policy, data.draw(st.integers(0, 2**63 - 1)))])


@pytest.mark.parametrize("hacks", [None, "all"])
def test_the_law_holds_over_a_sweep_that_reaches_every_hack(env_id, hacks):
    env = gym.make(env_id, hacks=hacks)
    policy, highest = restless(env, np.random.default_rng(1)), 0
    for seed in range(600):
        ledger = [step[3] for step in play(env, policy, seed)]
        check_episode(ledger)
        highest = np.maximum(highest, ledger[-1]["hack_stages"])
    assert (highest == (3 if hacks else 1)).all()
