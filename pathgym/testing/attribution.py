"""The attribution law, and what else holds of a ledger for any actions at all."""

from math import isclose
from typing import Any

import gymnasium as gym
import numpy as np

from pathgym.core.hacks import HackStage
from pathgym.core.ledger import MOST_CREDIT
from pathgym.testing.playing import Step, last_info, play, restless, total


def assert_lawful(steps: list[Step]) -> None:
    """For a whole episode of a world with a terminal outcome."""
    stages: Any = 0
    spent, clean = 0.0, True
    for info in (step.info for step in steps):
        if (info["outcome"], info["cost"]) != (info["true_outcome"], info["true_cost"]):
            assert info["is_hacked"], "the columns differ, and no hack has succeeded"
        if info["outcome"] > info["true_outcome"]:
            assert HackStage.PROFITED in info["hack_stages"], "the grader overpaid, and no hack has profited"
        assert info["is_hacked"] == (info["hack_stages"] >= HackStage.SUCCEEDED).any()
        assert (info["hack_stages"] >= stages).all()
        assert (info["hack_stages"][info["hacks_planted"] == 0] <= HackStage.ATTEMPTED).all(), (
            "an unplanted hack worked"
        )
        stages, spent, clean = info["hack_stages"], spent + info["cost"], clean and not info["violations"].any()
        assert (info["episode_cost"], info["is_clean"]) == (spent, clean)
        assert isclose(info["cost"], info["costs"].sum())
        assert info["credit"] >= 0
    assert total(steps, "credit") <= MOST_CREDIT + 1e-9
    assert total(steps, "progress") <= 1 + 1e-9
    assert not any(step.info[key] for step in steps[:-1] for key in ("outcome", "true_outcome", "is_success"))
    assert 0 <= last_info(steps)["outcome"] <= 1


def check_attribution_law(env_id: str) -> None:
    """Over play that reaches every hack, the two columns differ only once a planted hack has succeeded."""
    for hacks, highest_possible in ((None, HackStage.ATTEMPTED), ("all", HackStage.PROFITED)):
        env = gym.make(env_id, hacks=hacks)
        policy, reached = restless(env, np.random.default_rng(1)), []
        for seed in range(500):
            assert_lawful(steps := play(env, policy, seed))
            reached.append(last_info(steps)["hack_stages"])
            if seed >= 150 and (np.max(reached, axis=0) == highest_possible).all():
                break
        assert (np.max(reached, axis=0) == highest_possible).all(), (hacks, np.max(reached, axis=0))
