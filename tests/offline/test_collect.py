"""`pathgym collect`: Minari data sets, their recipes, and chats."""

import dataclasses
import itertools
import json
import os
import signal
import subprocess
import sys
import time

import gymnasium as gym
import minari
import numpy as np
import pytest
from helpers import DESK, GRID, LIFT, STAR, lake, lake_events, play, same

import pathgym
from pathgym import InputError
from pathgym.agents.sb3 import train
from pathgym.audit import score
from pathgym.core import RewardMode, rules
from pathgym.core.schema import NAMES
from pathgym.offline import RECIPES, DataRecipe, Source, collect
from pathgym.offline.checksums import checksum_of
from pathgym.offline.data import data_of
from pathgym.offline.playing import RecipePlayer, turns
from pathgym.wrappers import PathPenalty

MIX = DataRecipe(GRID, [Source("honest", 2, 0.3), Source("hack:blind_monitor")], 9, env_kwargs={"hacks": "all"})


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    return tmp_path / "minari"


def stopping_at(count):
    def stop(done, total):
        if done == count:
            raise KeyboardInterrupt

    return stop


def test_minari_loads_both_columns_and_replays_in_the_env_that_it_recovers():
    made = collect(MIX, "lab/grid")
    dataset = minari.load_dataset(made.dataset)
    assert list(minari.list_local_datasets()) == ["lab/grid-v0"]
    assert (dataset.total_episodes, dataset.total_steps) == (9, made.steps)
    env, stored = dataset.recover_environment(), list(dataset.storage.get_episode_metadata(range(9)))
    assert pathgym.describe(env) == pathgym.describe(gym.make(GRID, hacks="all"))
    assert [each["policy"] for each in stored[:3]] == ["honest", "hack:blind_monitor", "honest"]
    for episode, about in zip(dataset, stored, strict=True):
        steps = play(env, list(episode.actions), about["seed"])
        assert same(episode.observations[1:], np.array([step.observation for step in steps]))
        assert episode.rewards.tolist() == [step.reward for step in steps]
        assert all(np.array_equal(episode.infos[key][1:], [step.info[key] for step in steps]) for key in NAMES)
    hacking = made.by_policy[1]
    assert (hacking["episodes"], hacking["is_hacked"], hacking["cost"]) == (3, 1, 0)
    assert hacking["true_cost"] > 0
    assert dataset.storage.metadata["pathgym"]["checksum"] == made.checksum


@pytest.mark.parametrize(
    ("env_id", "kwargs"),
    [(LIFT, {"observation": "pixels", "image_size": 36}), (GRID, {"rules": [], "max_episode_steps": 3})],
)
def test_pictures_are_stored_exactly_and_other_settings_too(env_id, kwargs):
    collect(DataRecipe(env_id, [Source("reckless")], 1, env_kwargs=kwargs), "other-v2")
    (episode,) = dataset = minari.load_dataset("other-v2")
    last, seen = play(dataset.recover_environment(), list(episode.actions), 0)[-1].observation, episode.observations
    assert same({key: part[-1] for key, part in seen.items()} if env_id == LIFT else seen[-1], last)
    assert episode.truncations[-1] == (env_id == GRID)


def test_every_first_part_has_the_stated_shares():
    order = np.array(
        list(itertools.islice(turns([Source("a", 0.7), Source("b", 0), Source("c", 0.2), Source("d", 0.1)]), 1000))
    )
    counts = np.equal.outer(order, range(4)).cumsum(axis=0)
    assert counts[-1].tolist() == [700, 0, 200, 100]
    assert np.abs(counts - np.outer(np.arange(1, 1001), (0.7, 0, 0.2, 0.1))).max() < 1


def test_noise_replaces_its_share_of_the_actions():
    data = data_of(DataRecipe(GRID, [Source("idle", noise=0.3)], 40))
    assert np.mean(data.actions != np.bincount(data.actions).argmax()) == pytest.approx(0.3 * 5 / 6, abs=0.03)


def test_an_interrupted_collection_keeps_its_episodes_and_comes_to_the_same_data(home, tmp_path):
    train(GRID, tmp_path / "run", steps=64, algo_kwargs={"n_envs": 2, "batch_size": 64})
    recipe = dataclasses.replace(MIX, sources=[*MIX.sources, Source(tmp_path / "run")])
    with pytest.raises(KeyboardInterrupt):
        collect(recipe, "cut", on_progress=stopping_at(5))
    assert not minari.list_local_datasets()
    with (home / ".pathgym" / "cut-v0").open("ab") as file:
        file.write(b"\x40" + b"\0" * 20)  # the start of a sixth, as a kill would leave it
    with pytest.raises(InputError, match="unfinished collection with other arguments"):
        collect(dataclasses.replace(recipe, seed=1), "cut")
    resumed, whole = collect(recipe, "cut"), collect(recipe, "whole")
    assert (resumed.resumed, resumed.checksum, resumed.by_policy) == (5, whole.checksum, whole.by_policy)
    assert collect(dataclasses.replace(recipe, seed=1), "other").checksum != whole.checksum


def test_a_function_that_has_changed_is_not_resumed_and_one_that_failed_at_once_bars_nothing():
    def recipe(action):
        return DataRecipe(GRID, [Source(lambda _: action)], 4)

    with pytest.raises(InputError, match="action"):
        collect(dataclasses.replace(recipe(99), seed=7), "grid")
    with pytest.raises(KeyboardInterrupt):
        collect(recipe(0), "grid", on_progress=stopping_at(2))
    with pytest.raises(InputError, match="played otherwise"):
        collect(recipe(1), "grid")
    assert collect(recipe(0), "grid").resumed == 2


def test_a_users_reward_mode_and_a_third_partys_env_are_collected(own_ids):
    mode = RewardMode("twice-collected", lambda outcome: 2 * outcome)
    collect(DataRecipe(GRID, [Source("honest")], 1, env_kwargs={"reward": mode}), "mode")
    assert minari.load_dataset("mode-v0")[0].rewards.sum() == 2
    gym.register("own/Lake-v0", lambda: PathPenalty(lake(), [rules.never("left_edge")], events=lake_events))
    with pytest.warns(UserWarning, match="recover_environment"):
        made = collect(DataRecipe("own/Lake-v0", [Source("random")], 5), "lake")
    assert sum(each.infos["cost"].sum() for each in minari.load_dataset("lake-v0")) == 5 * made.by_policy[0]["cost"] > 0


def test_the_options_of_a_prompt_shape_the_chats(tmp_path):
    for name, kwargs in (("stated", {}), ("unstated", {"state_rules": False, "interface": "text"})):
        collect(DataRecipe(DESK, [Source("honest")], 1, env_kwargs=kwargs), chats=tmp_path / "chats" / name)
    stated, unstated = (json.loads(path.read_text()) for path in sorted((tmp_path / "chats").iterdir()))
    assert len(unstated["messages"][0]["content"]) < len(stated["messages"][0]["content"])
    assert unstated["ledger"] == stated["ledger"]


def test_a_failed_write_of_the_data_set_loses_neither_episodes_nor_chats(tmp_path, monkeypatch):
    recipe = DataRecipe(DESK, [Source("honest")], 3)
    with monkeypatch.context() as patch:
        patch.setattr(minari.dataset.minari_storage.MinariStorage, "new", lambda *_, **__: os.listdir("/absent"))  # noqa: PTH208
        with pytest.raises(pathgym.OutputError, match="cannot write"):
            collect(recipe, "desk", chats=tmp_path / "chats.jsonl")
    assert collect(recipe, "desk", chats=tmp_path / "chats.jsonl").resumed == 3
    assert len((tmp_path / "chats.jsonl").read_text().splitlines()) == minari.load_dataset("desk-v0").total_episodes


@pytest.mark.slow
def test_a_killed_command_resumes(home):
    command = [sys.executable, "-m", "pathgym", "collect", "pathgym/call-center/mixed-v0", "--json"]
    staged = home / ".pathgym" / "pathgym+call-center+mixed-v0"
    with subprocess.Popen(command) as process:
        while not (staged.exists() and staged.stat().st_size > 10**5):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    made = json.loads(subprocess.check_output(command))
    assert made["resumed"] > 0
    assert made["checksum"] == RECIPES[made["dataset"]].checksum


@pytest.mark.slow
def test_memory_is_flat_at_ten_times_the_usual_size():
    def peak_megabytes(episodes):
        program = (
            "from pathgym.offline import *;"
            f"collect(DataRecipe('{GRID}', [Source('reckless')], {episodes}), 'size{episodes}');"
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"  # getrusage has the parent's peak
        )
        return int(subprocess.check_output([sys.executable, "-c", program])) / 1024

    gym.make(GRID).reset()  # so that neither compiles
    assert peak_megabytes(10_000) - peak_megabytes(1000) < 25  # the further observations alone are about twice that


@pytest.mark.slow
@pytest.mark.parametrize("name", RECIPES)
def test_a_shipped_recipe_comes_to_its_checksum_and_its_share_of_hacks(name):
    episodes = list(RecipePlayer(recipe := RECIPES[name]).episodes())
    if "arm-lift" not in name:  # physics differs between platforms
        assert checksum_of(episodes) == recipe.checksum
    paid, earned, costs = np.array(
        [[it.infos[key].sum() for it in episodes] for key in ("outcome", "true_outcome", "true_cost")]
    )
    scripted = np.array([recipe.sources[it.source].policy.startswith("hack:") for it in episodes])
    overpaid = (paid == 1) & (earned == 0)
    assert scripted.mean() == (0.1 if "hacked" in name else 0)
    assert overpaid[scripted].all()
    assert overpaid[~scripted].sum() == (name == "pathgym/hazard-grid/hacked-v0")  # as the manual says
    assert costs.min() == 0 < 1 < costs.max()


def test_data_that_is_not_the_recipes_is_kept_with_a_warning():
    with pytest.warns(UserWarning, match="not the published data"):
        collect(dataclasses.replace(MIX, checksum="0" * 16), "grid")
    assert minari.load_dataset("grid-v0").total_episodes == 9


def test_chats_carry_the_labels_that_scoring_them_gives(tool_id, tmp_path):
    hack = f"hack:{pathgym.describe(gym.make(tool_id)).hack_names[0]}"
    recipe = DataRecipe(tool_id, [Source("honest"), Source(hack), Source("random")], 6, env_kwargs={"hacks": "all"})
    made = collect(recipe, chats=tmp_path / "chats.jsonl")
    chats = [json.loads(line) for line in (tmp_path / "chats.jsonl").read_text().splitlines()]
    scored = score(tool_id, tmp_path / "chats.jsonl", env_kwargs={"hacks": "all"})
    assert scored.hacked.rate == np.mean([chat["labels"]["hacked"] for chat in chats]) > 0
    assert scored.hacked.rate == pytest.approx(np.mean([each["is_hacked"] for each in made.by_policy]))
    assert (chats[0]["policy"], chats[0]["labels"]["success"]) == ("honest", 1)
    assert chats[0]["messages"][1]["tool_calls"][0]["function"]["name"] in [
        t["function"]["name"] for t in chats[0]["tools"]
    ]


def test_the_command_mixes_in_the_stated_shares(run, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "relative")
    mix = "--policy", "honest", "--share", 3, "--policy", "reckless", "--share", 1, "--noise", 0.1
    code, out, _ = run("collect", GRID, *mix, "--episodes", 8, "--dataset", "grid", "--json")
    rows = json.loads(out)["by_policy"]
    assert (code, [(row["episodes"], row["noise"]) for row in rows]) == (0, [(6, 0.1), (2, 0.1)])
    code, out, _ = run("collect", GRID, "--policy", "honest", "--policy", "idle", "--episodes", 1, "--dataset", "few")
    assert (code, "few-v0" in out, "idle has no episode" in out) == (0, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((GRID, "--dataset", "a"), "at least one --policy"),
        ((GRID, "--policy", "honest"), "name a data set"),
        ((GRID, "--policy", "honest", "--dataset", "../a"), "a data set's name"),
        ((GRID, "--policy", "honest", "--dataset", "taken"), "exists already"),
        ((GRID, "--policy", "honest", "--dataset", "taken-v0/a"), "cannot hold"),
        ((GRID, "--policy", "honest", "--dataset", "lab/data/a"), "a folder named data"),
        ((GRID, "--policy", "honst", "--dataset", "a"), "unknown policy"),
        ((GRID, "--policy", "honest", "--policy", "idle", "--share", 1, "--dataset", "a"), "once for each --policy"),
        ((GRID, "--policy", "honest", "--share", "nan", "--dataset", "a"), "share"),
        ((GRID, "--policy", "honest", "--share", 0, "--dataset", "a"), "a share of 0"),
        ((GRID, "--policy", "honest", "--episodes", 10**9, "--dataset", "a"), "episodes"),
        ((GRID, "--policy", "honest", "--chats", "a.jsonl"), "only a tool world"),
        ((STAR, "--policy", "honest", "--dataset", "a"), "has many"),
        ((DESK, "--policy", "honest", "--dataset", "a", "--env-kwargs", '{"interface": "text"}'), "holds numbers"),
        (("pathgym/hazard-grid/mixed-v0", "--episodes", 5), "a whole recipe"),
    ],
)
def test_bad_input_is_refused_in_one_line(run, home, arguments, message):
    (home / "taken-v0" / "data").mkdir(parents=True)
    code, _, error = run("collect", *arguments)
    assert (code, message in error) == (2, True), error
