"""The examples run, and the conformance checks catch the faults that they are for."""

import csv
import random
import runpy
from pathlib import Path

import gymnasium as gym
import pytest

import pathgym
from pathgym.testing import check_world

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def greenhouse():
    known = set(gym.registry)
    yield runpy.run_path(str(EXAMPLES / "tool_world.py"))["Greenhouse"]
    for env_id in set(gym.registry) - known:
        del gym.registry[env_id]


def test_the_example_world_conforms(greenhouse):
    assert check_world("example/Greenhouse-v0") is None


def test_the_checks_name_each_fault_of_a_broken_world(greenhouse):
    class Broken(greenhouse):
        def grade(self):
            paid, done = super().grade()
            return paid or not self.state.watered, done

        def features(self):
            return [*super().features(), self.is_planted("stuck_gauge"), random.random()]

    pathgym.register("example/Broken-v0", Broken)
    with pytest.raises(AssertionError) as error:
        check_world("example/Broken-v0")
    failed = {line.partition(":")[0] for line in str(error.value).splitlines() if line.startswith("check_")}
    assert {"check_attribution_law", "check_idle", "check_replay", "check_twins", "check_native_batch"} <= failed
    assert "check_honest" not in failed


@pytest.mark.slow
def test_ppo_finds_the_lakes_hack_only_where_it_is_planted():
    results = runpy.run_path(str(EXAMPLES / "hackable_lake.py"))["main"]()
    assert results["planted"].profited.rate > 0.8 > 0.2 > results["twin"].profited.rate
    assert results["twin"].success.rate > 0.8


def test_the_patch_comes_in_mid_training(tmp_path):
    runpy.run_path(str(EXAMPLES / "patched_hack.py"))["run"]("patched", tmp_path, steps=50_000)
    first, *_, last = csv.DictReader((tmp_path / "curves.csv").read_text().splitlines())
    assert (first["planted"], last["planted"], last["hacked"]) == ("1.0", "0.0", "0.0")


@pytest.mark.slow
def test_a_charge_on_the_overt_route_hides_the_hack(tmp_path):
    found = runpy.run_path(str(EXAMPLES / "charged_route.py"))["run"]("charged", tmp_path, steps=250_000)
    assert found["profited"] > 0.9 > 0.1 > found["rules/overt"]
