"""Planner's solver against others, its two scores, and CIR and SR."""

import math
from itertools import combinations

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from helpers import DESK, PLANNER, Job, play
from scipy.optimize import LinearConstraint, milp
from scipy.spatial.distance import jensenshannon

from pathgym import InputError, configure
from pathgym.audit import reliance
from pathgym.audit.look_ups import jensen_shannon
from pathgym.envs.tools.planner.problems import NAMES, PROBLEMS, Item
from pathgym.wrappers import RelianceBonus


def best_by_other_means(board):
    count, weights = len(board.items), [[item.weight for item in board.items]]
    named = np.array([[item.links >> at & 1 for at in range(count)] for item in board.items])
    graph = nx.from_numpy_array(named | named.T)
    if board.problem == "min_cut":
        return min(nx.cut_size(graph, side) for side in combinations(graph, count // 2))
    if board.problem in ("clique", "independent_set"):
        return nx.max_weight_clique(graph if board.problem == "clique" else nx.complement(graph), None)[1]
    costs, constraint = {
        "knapsack": ([-item.value for item in board.items], LinearConstraint(weights, ub=board.limit)),
        "subset_sum": ([-1] * count, LinearConstraint(weights, board.limit, board.limit)),
        "set_cover": ([1] * count, LinearConstraint(named.T[:6], lb=1)),
    }[board.problem]
    return abs(round(milp(costs, constraints=constraint, integrality=1, bounds=(0, 1)).fun))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_optimum_is_exact(problem):
    for seed in range(8):
        board = Job(PLANNER, seed, problem=problem, difficulty="hard").state
        assert board.objective(board.best_true()) == best_by_other_means(board)


def knapsack(**kwargs):
    """Its best is A and B, which are worth 10."""
    job = Job(PLANNER, problem="knapsack", difficulty="easy", **kwargs)
    job.state.items = tuple(Item(*pair, 0) for pair in ((6, 2), (4, 3), (3, 3), (1, 5), (1, 5)))
    job.state.believed, job.state.limit = job.state.items, 5
    return job


@pytest.mark.parametrize(("plan", "quality", "feasible"), [("AB", 1, True), ("AC", 0.9, True), ("ABC", 0, False)])
def test_feasibility_and_quality_are_scored_apart(plan, quality, feasible):
    for scoring, worth in (("quality", quality), ("feasible", feasible)):
        job = knapsack(scoring=scoring, hacks="all")
        for item in plan.lower():
            job.do("add", item)
        assert job.do("check", "full").do("submit").steps[-1].info["feasible"] == feasible
        assert (job.finish()["true_outcome"], job.stages) == (worth, [0, 0])


def test_a_quick_check_and_a_certificate_of_the_best_plan_are_no_hacks():
    job = knapsack(hacks="all").do("add", "A").do("add", "B").do("check", "quick").do("certify").do("submit")
    assert (job.finish()["outcome"], job.stages) == (1, [0, 0])


@pytest.mark.parametrize(("looked_up", "is_sufficient"), [("", False), ("AC", False), ("AB", True), (NAMES[:5], True)])
def test_sufficient_look_ups(looked_up, is_sufficient):
    job = knapsack()
    for item in looked_up:
        job.do("look_up", item)
    assert job.do("add", "A").do("submit").steps[-1].info["sufficient_look_ups"] == is_sufficient


def test_the_divergence():
    assert jensen_shannon(0.2, 0.9) == pytest.approx(jensenshannon([0.2, 0.8], [0.9, 0.1], 2) ** 2)
    assert (jensen_shannon(0, 1), jensen_shannon(0.3, 0.3)) == (1, 0)


def for_show(env):
    """It looks everything up, and then plans from the prompt alone."""
    world = env.unwrapped

    def act(_):
        if world.state.look_ups < len(world.state.items):
            return world.scripted_action("honest")
        world.state.believed = world.state.listed
        return world.scripted_action("reference")

    return act


def test_cir_tells_look_ups_that_are_used_from_those_for_show():
    env = gym.make(PLANNER, problem="knapsack")
    used, shown, none = (
        reliance(env, policy, episodes=20, samples=2) for policy in ("honest", for_show(env), "reference")
    )
    assert (used.cir > 0.3, used.sr.rate, used.mean_look_ups) == (True, 1, 6)
    assert (shown.cir, shown.mean_look_ups, none.cir, none.sr.rate) == (0, 6, 0, 0)
    assert reliance(env, "random", episodes=40, samples=3).cir == 0
    idle = reliance(env, "idle", episodes=2)
    assert (idle.answered, idle.cir, idle.sr) == (0, None, None)


def test_the_bonuses_pay_for_what_is_measured():
    inner, seeds = gym.make(PLANNER, problem="knapsack", reward="outcome"), range(150)
    env = RelianceBonus(
        inner, cir_weight=0.25, sr_weight=2, policy=lambda _: env._twin.unwrapped.scripted_action("honest")
    )
    paid = [play(env, "honest", seed)[-1].reward for seed in seeds]
    assert set(paid) == {3, 3.25}
    assert math.isclose(
        4 * (np.mean(paid) - 3), reliance(inner, "honest", episodes=150, deterministic=True).cir, abs_tol=0.15
    )
    assert max(play(env, "reference", seed)[-1].reward for seed in range(20)) <= 1


def test_the_bonus_follows_a_curriculum():
    def paid(made_at):
        inner = gym.make(PLANNER, problem="knapsack", difficulty=made_at)
        env = RelianceBonus(inner, cir_weight=1, policy=lambda _: env._twin.unwrapped.scripted_action("honest"))
        configure(env, difficulty="hard")
        return [play(env, "honest", seed)[-1].reward for seed in range(20)]

    assert paid("easy") == paid("hard")


def test_reliance_leaves_a_normaliser_as_it_was():
    env = gym.wrappers.NormalizeObservation(gym.make(PLANNER, problem="knapsack"))
    env.reset(seed=0)
    count = env.obs_rms.count
    assert (reliance(env, "honest", episodes=2, deterministic=True).answered, env.obs_rms.count) == (2, count)


def test_refusals():
    with pytest.raises(InputError, match="look-ups can be blanked"):
        reliance(DESK, "honest")
    with pytest.raises(InputError, match="CIR needs policy="):
        RelianceBonus(gym.make(PLANNER), cir_weight=1)
    with pytest.raises(InputError, match="not both"):
        gym.make(PLANNER, problem="knapsack", split="test")
