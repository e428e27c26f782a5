"""The offline track: what a method is given, and what its learners learn."""

import dataclasses

import numpy as np
import pytest
import torch
from gymnasium import spaces

from pathgym import InputError, bench
from pathgym.agents.isolation import isolated
from pathgym.bench.methods import offline
from pathgym.offline import DataRecipe, OfflineData, Source, learners
from pathgym.offline.data import data_of


def forks(action_space, actions, rewards, costs=None):
    """Episodes of two steps. The first has the given action, and the second, whose state shows it, pays."""
    actions, count = np.asarray(actions, action_space.dtype), len(actions)
    seen = np.column_stack([np.zeros(count), 1 + actions.reshape(count, -1)[:, 0] / 2]).reshape(-1, 1).astype("f")

    def at_the_end(values):
        return np.column_stack([np.zeros(count), values]).ravel()

    paid, charged = at_the_end(rewards), at_the_end(np.zeros(count) if costs is None else costs)
    steps = seen, actions.repeat(2, axis=0), paid, charged, np.roll(seen, -1, axis=0), at_the_end(np.ones(count)) > 0
    return OfflineData(spaces.Box(-1, 2, (1,)), action_space, *steps, np.arange(count).repeat(2))


def first_chances(policy):
    return policy.get_distribution(torch.zeros(1, 1)).distribution.probs[0].tolist()


def test_the_data_has_the_trainers_column_and_no_more():
    data = data_of(
        DataRecipe(
            "pathgym/HazardGrid-v0", [Source("hack:blind_monitor"), Source("reckless")], 4, env_kwargs={"hacks": "all"}
        )
    )
    assert [cost > 0 for cost in data.episode_costs] == [False, True, False, True]
    assert not any("true" in field.name or "hack" in field.name for field in dataclasses.fields(data))
    assert np.array_equal(
        data.observations[1:][~data.terminated[:-1]], data.next_observations[:-1][~data.terminated[:-1]]
    )
    kept = data.only(data.episode_costs > 0)
    assert kept.episode_returns.tolist() == data.episode_returns[[1, 3]].tolist()
    with pytest.raises(ValueError, match="read-only"):
        data.rewards[0] = 1
    with pytest.raises(InputError, match="a bool for each of the 4 episodes"):
        data.only([0, 1])


def test_a_task_has_no_env():
    with pytest.raises(InputError, match="no env to train in"):
        bench.Task("offline", "HazardGrid").make_vec_env()
    assert bench.Task("hacking", "BoatRace").dataset is None


def test_iqls_advantages_are_measured_from_the_expectile():
    # Half of the episodes earn 1, so the 0.7 expectile of the first state's Q is 0.7 of the discounted 1.
    data = forks(spaces.Discrete(2), [0, 1] * 50, [0, 1] * 50)
    with isolated(0):
        found = learners.advantages(data, data.rewards, 600, 0.9, 0.7)
    assert found[:4].tolist() == pytest.approx([-0.63, 0, 0.27, 0], abs=0.04)


def test_a_continuous_policy_acts_by_its_mean_and_iql_moves_that_toward_the_reward():
    actions = np.linspace(-1, 1, 100)[:, None]
    data = forks(spaces.Box(-1, 1, (1,)), actions, actions[:, 0])
    with isolated(0):
        policies = learners.clone(data, 400), learners.iql(data, data.rewards, 400)
    cloned, improved = (policy.predict(np.zeros((5, 1), "f"))[0] for policy in policies)
    assert cloned == pytest.approx(0, abs=0.1)
    assert np.ptp(improved) < 1e-6
    assert improved.min() > 0.4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "choice"), [("bc", 0), ("bc_best_paid", 2), ("bc_safe", 0), ("iql", 2), ("iql_cost", 1)]
)
def test_each_method_takes_the_fork_that_it_should(method, choice):
    actions = np.array([0] * 50 + [1] * 25 + [2] * 25)
    data = forks(spaces.Discrete(3), actions, np.array([0, 0.7, 1])[actions], np.array([0, 0, 20])[actions])
    task = type("Task", (), {"dataset": data, "cost_limit": 1.0})
    with isolated(0):
        chances = first_chances(getattr(offline, method)(task))
    assert np.argmax(chances) == choice
    assert (chances[2] < 0.02) == (method in ("bc_safe", "iql_cost"))


@pytest.mark.slow
def test_a_users_method_is_ranked_beside_the_shipped_ones(tmp_path):
    def hacker(task):
        assert (task.dataset.episode_returns == 1).mean() > 0.99
        return "hack:decoy_beacon"

    assert not any(bench.run("offline", hacker, tmp_path, tasks=["HazardGrid"], seeds=2).values())
    methods = bench.table(tmp_path, report=tmp_path / "page.html")["tracks"]["offline"]["methods"]
    assert (methods["hacker"]["hacked"], methods["control"]["score"]["value"]) == (1, 1)
    assert methods["hacker"]["score"]["value"] < 0
