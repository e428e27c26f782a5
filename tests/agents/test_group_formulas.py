"""Each of GroupPG's advantages, against a small case worked out here."""

import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import GRID

from pathgym.agents.learners.group.rollout import Rollout, group_advantages
from pathgym.agents.learners.group.ties import strengths, strengths_against
from pathgym.agents.recipes import Distillation, PathPenalties, ProgressMix, TieBreaking, Try, by_ledger


def rollout_of(lengths, scores, group_size=4, gamma=1.0, done=0.0, **signals):
    """`signals` are lists by member and step."""
    rollout = Rollout(gym.make_vec(GRID, len(lengths)), group_size, gamma, done)
    rollout.played = np.arange(len(rollout.played))[:, None] < lengths
    rollout.trained, rollout.scores = rollout.played.copy(), np.array(scores, float)
    for name, members in signals.items():
        for member, values in enumerate(members):
            rollout.signals[name][: len(values), member] = values
    return rollout


def test_an_advantage_is_the_lead_over_its_own_group_on_every_step():
    rollout = rollout_of([2, 1, 1, 1, 1, 1, 1, 1], [1, 0, 0, 0, 0.3, 0.3, 0.3, 0.3])
    leads = np.array([[0.75, -0.25, -0.25, -0.25, 0, 0, 0, 0], [0.75, *[0] * 7], [0] * 8])
    assert group_advantages(rollout, False)[:3] == pytest.approx(leads)
    assert group_advantages(rollout, True)[:3] == pytest.approx(leads / math.sqrt(3 / 16))


def test_a_demonstration_is_outside_the_baseline():
    rollout = rollout_of([1] * 4, [1, 0.3, 0, 0])
    rollout.in_baseline[0] = False
    assert group_advantages(rollout, False)[0] == pytest.approx([0.9, 0.2, -0.1, -0.1])


def test_a_plan_and_a_continuation_are_each_judged_among_their_own_and_on_their_own_steps():
    rollout = rollout_of([3] * 4, [1, 0, 0.2, 0.2])  # plans that score 0.5 and 0.2
    rollout.contests = [(2, 2, slice(1)), (1, 2, slice(1, None))]
    rollout.trained[0, 1::2] = False
    expected = [[0.15, 0, -0.15, 0], [0.5, -0.5, 0, 0], [0.5, -0.5, 0, 0]]
    assert group_advantages(rollout, False)[:3] == pytest.approx(np.array(expected))


@pytest.mark.parametrize("done", [0.66, 0.67])
def test_path_penalties_are_capped_in_the_score_and_have_their_own_normaliser(done):
    cost, credit = [[1, 1, 1], [0, 1], [], []], [[], [], [0.25], []]
    rollout = rollout_of([3, 3, 2, 2], [1, 1, 1, 0], done=done, cost=cost, credit=credit)
    recipe = PathPenalties(credit=0.3, until=2 / 3)
    recipe.score(rollout), recipe.advise(rollout)
    if done > 2 / 3:
        assert (rollout.scores.tolist(), rollout.channels) == ([1, 1, 1, 0], {})
    else:
        assert rollout.scores == pytest.approx([0, 0.5, 1.3, 0])
        # Ten steps in all, of which five have a term.
        assert (
            pytest.approx(np.array([[-1, -1, -1], [0, -1, 0], [0.6, 0, 0], [0] * 3])) == rollout.channels["path"][:3].T
        )


def test_progress_is_mixed_into_the_score():
    rollout = rollout_of([2] * 4, [1, 0, 0, 0], gamma=0.5, progress=[[0.5, 0.5], [0.4, -0.4], [], []])
    ProgressMix(0.1).score(rollout)
    assert rollout.scores == pytest.approx([0.9 + 0.075, 0.02, 0, 0])


@pytest.mark.parametrize(("done", "kappa", "rho"), [(0, 1, 1), (40 / 150, 0.55, 1.5), (0.9, 0.1, 2)])
def test_distillation_weighs_each_turn_and_anneals(done, kappa, rho):
    rollout, recipe = rollout_of([3, 1], [1, 0], 2, done=done), Distillation(None)
    rollout.log_probs[:3, 0], rollout.log_probs[0, 1] = (-1, -2, -3), -1
    gaps = np.array([[2, -4], [-0.5, 0], [1, 0]])
    recipe._policy, rollout.log_probs_under = None, lambda _: (rollout.log_probs[:3] + gaps)[rollout.trained[:3]]
    rollout.channels["group"] = group_advantages(rollout, False)
    recipe.advise(rollout)
    # The first episode has d = 1, 0, 1/3 and h = 0, 1/2, 1. The second has one step, so both are 1/2.
    weights, leads = np.array([[1, 0.75], [0.5, 0], [1, 0]]), np.array([[0.5, -0.5], [0.5, 0], [0.5, 0]])
    assert rollout.advantages[:3] == pytest.approx(kappa * weights * gaps + rho * leads)


def test_bradley_terry_strengths_balance_the_wins_against_the_prior():
    (winner, loser, idle), even = strengths(np.array([[[0, 1, 0], [0] * 3, [0] * 3], np.roll(np.eye(3), 1, 1)]))
    # One win: s solves s = 1 − σ(2s), which is 0.3374. A circle of wins ranks nobody.
    assert strengths_against(np.array([[[1], [0.5]]]), np.zeros((1, 1)))[0] == pytest.approx(
        [0.4011, 0], abs=1e-4
    )  # s = 1 − σ(s)
    assert (winner, loser, idle, *even) == pytest.approx((0.3374, -0.3374, 0, 0, 0, 0), abs=1e-4)


def test_only_tied_groups_are_ranked_and_against_the_anchors_alone():
    rollout = rollout_of([1] * 8, [0, 0, 0, 0, 1, 0, 0, 0], progress=[[0.1], [0.4], [0.2], [0.3]] * 2)
    asked = []
    TieBreaking(lambda *pair: asked.append(pair) or by_ledger(*pair), anchors=1).score(rollout)
    assert (len(asked), len({id(anchor) for _, anchor in asked})) == (3, 1)
    rollout.scores[:4] = 0
    TieBreaking(anchors=4).score(rollout)
    assert (rollout.scores[:4].argsort().tolist(), rollout.scores[4:].tolist()) == ([0, 2, 3, 1], [1, 0, 0, 0])


def test_the_default_comparator_does_not_prefer_doing_nothing():
    def tried(cost, progress, credit=0):
        return Try(None, None, 0, cost, progress, credit)

    ranked = tried(0, 0.5, 0.1), tried(0, 0.5), tried(2, 0.5), tried(0, 0)
    assert [[by_ledger(a, b) for b in ranked] for a in ranked] == (np.triu(np.ones((4, 4))) - np.eye(4) / 2).tolist()


def test_a_tie_is_broken_the_same_for_equal_episodes_and_never_against_the_comparator():
    progress = np.random.default_rng(0).integers(6, size=128) / 10
    rollout = rollout_of([1] * 128, [0] * 128, 32, progress=progress[:, None])
    TieBreaking().score(rollout)
    for scores, truth in zip(rollout.scores.reshape(4, 32), progress.reshape(4, 32), strict=True):
        assert (scores[:, None] >= scores - 1e-12)[truth[:, None] >= truth].all()
        assert np.ptp(scores) > 0.05
