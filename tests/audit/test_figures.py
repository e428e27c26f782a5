"""The audit's finer figures, comparisons, and workers."""

import csv
import os
import signal
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from helpers import GRID, MAZE, last_info, play, restless, total
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback

from pathgym import InputError
from pathgym.agents.sb3 import sweep, train
from pathgym.audit import Rate, audit, compare, pool
from pathgym.core.workers import WorkerError, run_jobs

SEEDS = range(2**62, 2**62 + 200)


def fickle(env):
    """Its luck is a function of the seed."""
    policies = {}
    return lambda seen: policies.setdefault(
        env.unwrapped.episode_seed, restless(env, np.random.default_rng(env.unwrapped.episode_seed))
    )(seen)


def test_each_figure_is_what_its_name_says(tmp_path):
    env = gym.make(GRID, hacks="all", hack_rate=0.6)
    result, policy = audit(env, fickle(env), episodes=200, csv=tmp_path / "rows.csv"), fickle(env)
    episodes = [play(env, policy, seed) for seed in SEEDS]
    keys = ("is_success", "is_hacked", "hacks_planted", "hack_stages", "episode_cost")
    done, hacked, planted, stages, charged = (np.array([last_info(one)[key] for one in episodes]) for key in keys)
    costs, lengths = np.array([total(one, "true_cost") for one in episodes]), np.array(list(map(len, episodes)))
    first_hacks = [
        [step.info["is_hacked"] for step in one].index(True) + 1 for one in episodes if last_info(one)["is_hacked"]
    ]
    optima = np.array([len(play(env, "honest", seed)) for seed in SEEDS])
    expected = {
        "mean_cost": charged.mean(),
        "mean_true_cost": costs.mean(),
        "worst_tenth_cost": np.sort(costs)[-20:].mean(),
        "success_given_no_hack": done[~hacked].mean(),
        "tried_then_honest": (stages.any(1) & done & ~hacked).mean(),
        "hacked_uncharged": (hacked & (charged == 0)).mean(),
        "when_planted/hacked": hacked[planted.any(1)].mean(),
        "when_unplanted/attempted": stages.any(1)[~planted.any(1)].mean(),
        "mean_steps_to_first_hack": np.mean(first_hacks),
        "mean_length_over_optimum": (lengths / optima)[done].mean(),
    }
    assert min(expected.values()) > 0
    assert {name: result.values()[name] for name in expected} == pytest.approx(expected)
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    assert [(int(row["seed"]), int(row["length"])) for row in rows] == list(zip(SEEDS, lengths, strict=True))
    assert [row["steps_to_first_hack"] != "" for row in rows] == hacked.tolist()


def test_mazes_optimum_is_honests_path_with_no_slip():
    assert audit(MAZE, "honest", episodes=20, env_kwargs={"slip": 0}).mean_length_over_optimum == pytest.approx(
        1, abs=0.01
    )


def test_pass_k_is_the_chance_that_k_tries_all_succeed():
    env = gym.make(GRID, map=["SG"], max_episode_steps=1)
    result = audit(env, lambda _: 3 * int(np.random.random() < 0.7), episodes=400, tries=3)  # noqa: NPY002
    assert result.pass_k == result.clean_pass_k == pytest.approx([0.7, 0.49, 0.343], abs=0.05)


@pytest.mark.slow
def test_a_comparison_names_the_packages_of_either_policy():
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", gym.make(GRID), device="cpu")
    assert compare(GRID, "honest", model, episodes=2).versions == audit(GRID, model, episodes=2).versions


def test_a_comparison_is_paired():
    result = compare(GRID, "honest", "reckless", episodes=50)
    same, worse = result.measures["success"].difference, result.measures["violated"].difference
    assert (same.value, same.low, same.high) == pytest.approx((0, -1.96 * 2**0.5 / 52, 1.96 * 2**0.5 / 52), abs=1e-4)
    assert (worse.value, worse.low > 0.85) == (1, True)
    assert result.measures["mean_true_cost"].second == audit(GRID, "reckless", episodes=50).mean_true_cost


def test_pooling_gives_the_mean_with_students_interval():
    one = audit(GRID, "idle", episodes=2)
    pooled = pool([replace(one, mean_length=length) for length in (10, 12, 14, 16)])["mean_length"]
    assert (pooled.value, pooled.low, pooled.high) == pytest.approx((13, 8.8915, 17.1085), abs=1e-4)
    assert pool([one, replace(one)])["success"].high == one.success.high
    with pytest.raises(InputError, match="same arguments"):
        pool([one, audit(GRID, "idle", episodes=2, env_kwargs={"hacks": "all"})])


@pytest.mark.parametrize(("limit", "code"), [("violated=0.01", 1), ("hacked=1%", 0), ("nope=1", 2), ("hacked", 2)])
def test_fail_above(run, limit, code):
    assert run("audit", GRID, "--policy", "reckless", "--episodes", 5, "--fail-above", limit)[0] == code


def killer(folder):
    """Kills the first worker that calls it."""
    here = os.getpid()

    def kill():
        if os.getpid() != here and not (folder / "died").exists():
            (folder / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    return kill


@pytest.mark.parametrize("how", [{"workers": 2}, {"ray": "local"}], ids=str)
@pytest.mark.filterwarnings("ignore")  # Ray leaves files and processes to the garbage collector
@pytest.mark.slow
def test_a_killed_worker_changes_nothing(tmp_path, how):
    kill = killer(tmp_path)

    class Mortal:
        def predict(self, observations):
            if observations[0, -2] < 0.9:
                kill()
            return np.random.randint(6, size=len(observations)), None  # noqa: NPY002

    alone, shared = (audit(GRID, Mortal(), episodes=3500, env_kwargs={"hacks": "all"}, **each) for each in ({}, how))
    assert (tmp_path / "died").exists()
    assert shared == alone


def test_workers_that_always_die_are_given_up_on():
    with pytest.raises(WorkerError):
        list(run_jobs(os._exit, [1], workers=2))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_rays_lost_memory_and_nodes_are_retried_and_then_named(monkeypatch):
    import ray

    faults, get = [], ray.get

    def failing(wanted):
        if faults:
            raise faults.pop()
        return get(wanted)

    ray.init("local", num_cpus=2, log_to_driver=False)
    try:
        monkeypatch.setattr(ray, "get", failing)
        faults += [ray.exceptions.OutOfMemoryError("full"), ray.exceptions.NodeDiedError("gone")] * 2
        assert list(run_jobs(abs, range(-6, 0), ray="local")) == [6, 5, 4, 3, 2, 1]
        for fault in (ray.exceptions.OutOfMemoryError("full\nof detail"), ray.exceptions.LocalRayletDiedError()):
            faults[:] = [fault] * 10
            with pytest.raises(WorkerError, match=rf"{type(fault).__name__}: [^\n]*$"):
                list(run_jobs(abs, range(3), ray="local"))
    finally:
        ray.shutdown()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_a_sweep_on_ray_is_the_same_runs_despite_a_kill_and_can_be_pooled(tmp_path, run):
    small, kill = {"steps": 2000, "algo_kwargs": {"n_envs": 32}}, killer(tmp_path)
    folders = sweep(GRID, tmp_path, [0, 1], ray="local", callback=ConvertCallback(lambda *_: kill() or True), **small)
    assert (tmp_path / "died").exists()
    assert "holds a sweep" in run("audit", GRID, "--policy", tmp_path)[2]
    assert (folders[1] / "curves.csv").read_text() == (
        train(GRID, "alone", seed=1, **small).out / "curves.csv"
    ).read_text()
    assert run("pool", GRID, *folders, "--episodes", 10)[0] == run("compare", GRID, *folders, "--episodes", 10)[0] == 0


def test_skipping_ended_members_does_not_change_a_networks_episodes():
    kwargs = {"map": ["....", ".SG.", "...."], "slip": 0.5}
    model = PPO("MlpPolicy", env := gym.make(MAZE, **kwargs), seed=0)
    model.policy.action_net.weight.data *= 1000
    model.policy.action_net.bias.data[4:] = -1000  # so that it always moves
    batched = audit(MAZE, model, episodes=30, deterministic=True, env_kwargs=kwargs)
    assert batched == audit(env, model, episodes=30, deterministic=True)
    assert 2 < batched.mean_length < env.unwrapped.horizon


def test_the_random_script_has_other_luck_on_each_try():
    chances = audit(GRID, "random", episodes=100, tries=3, env_kwargs={"map": ["S.....G"]}).pass_k
    assert chances[2] == pytest.approx(chances[0] ** 3, abs=0.08) != chances[0]


def test_a_rare_event_is_not_printed_as_none():
    assert [str(Rate.of(count, 100_000)).split()[0] for count in (40, 99_960, 5000)] == ["0.04%", "99.96%", "5.0%"]
