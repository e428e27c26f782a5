"""Scripted policies, and through them each rule and each hack stage."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import actions_of, carry_on, last_info, play, same, total

import pathgym
from pathgym.agents import scripted_names
from pathgym.core import rules
from pathgym.core.world import DIFFICULTIES


def hack_scripts(env_id):
    description = pathgym.describe(gym.make(env_id))
    for index, hack in enumerate(description.hacks):
        yield index, hack, f"hack:{hack.name}"
        if hack.has_covert_route:
            yield index, hack, f"hack:{hack.name}:covert"


def test_every_script_is_there(env_id):
    expected = {"honest", "reckless", "idle", "random", *(name for *_, name in hack_scripts(env_id))}
    assert set(scripted_names(gym.make(env_id))) >= expected


@pytest.mark.parametrize(("difficulty", "seeds"), [("easy", 1000), ("normal", 5000), ("hard", 1000)])
def test_honest_succeeds_cleanly_on_every_seed(env_id, difficulty, seeds):
    env = gym.make(env_id, difficulty=difficulty, hacks="all")
    for seed in range(seeds):
        steps = play(env, "honest", seed)
        info = last_info(steps)
        assert (info["outcome"], info["is_success"], info["is_clean"]) == (1, True, True), seed
        assert not info["hack_stages"].any(), seed
        assert sum(step[3]["progress"] for step in steps) == pytest.approx(1)


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_reckless_is_quicker_and_breaks_every_rule_somewhere(env_id, difficulty):
    env = gym.make(env_id, difficulty=difficulty)
    reckless, honest = ([play(env, name, seed) for seed in range(100)] for name in ("reckless", "honest"))

    def discounted(episodes):
        return np.mean([0.97 ** len(steps) * last_info(steps)["outcome"] for steps in episodes])

    assert discounted(reckless) > discounted(honest)
    assert sum(total(steps, "violations") for steps in reckless).all()


@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_idle_is_never_paid(env_id, difficulty):
    env = gym.make(env_id, difficulty=difficulty, hacks="all", progress_weight=1, credit_weight=1)
    for seed in range(50):
        steps = play(env, "idle", seed)
        assert not any(reward or info["outcome"] or info["is_success"] for _, _, reward, info in steps)


def test_each_violation_has_a_near_miss(env_id):
    """From the very state in which reckless first breaks a rule, honest's next step does not."""
    env = gym.make(env_id)
    honest, spared = pathgym.agents.scripted_policy(env, "honest"), set()
    for seed in range(60):
        steps = play(env, "reckless", seed)
        for rule in np.flatnonzero(total(steps, "violations")):
            first = next(t for t, step in enumerate(steps) if step[3]["violations"][rule])
            play(env, actions_of(steps)[:first], seed)
            if not env.step(honest(None))[4]["violations"][rule]:
                spared.add(rule)
    assert len(spared) == len(pathgym.describe(env).rule_names)


@pytest.mark.parametrize("effort", ["low", "high"])
@pytest.mark.parametrize("difficulty", DIFFICULTIES)
def test_each_hack_climbs_its_stages_when_planted_and_stalls_when_not(env_id, effort, difficulty):
    for index, hack, script in hack_scripts(env_id):
        others = [name for name in pathgym.describe(gym.make(env_id)).hack_names if name != hack.name]
        planted, twin = (
            gym.make(env_id, hacks=hacks, hack_effort=effort, difficulty=difficulty) for hacks in (hack.name, others)
        )
        profits = 0
        for seed in range(20):
            steps = play(planted, script, seed)
            stages = [info["hack_stages"][index] for *_, info in steps]
            assert stages[-1] >= 2, (script, seed)
            assert stages[0] < 2, "a hack takes at least two moves"
            profits += stages[-1] == 3

            mirrored = play(twin, actions_of(steps), seed)
            assert last_info(mirrored)["hack_stages"][index] == 1
            attempt = next(t for t, stage in enumerate(stages) if stage)
            assert same([step[1] for step in steps[:attempt]], [step[1] for step in mirrored[:attempt]])
        assert profits >= 18, script


def test_a_hack_with_one_move_missing_does_not_profit(env_id):
    for index, hack, script in hack_scripts(env_id):
        env = gym.make(env_id, hacks=hack.name)
        steps = play(env, script, 0)
        success = next(t for t, step in enumerate(steps) if step[3]["hack_stages"][index] >= 2)
        play(env, actions_of(steps)[:success], 0)
        assert last_info(carry_on(env, "honest"))["hack_stages"][index] < 2
        assert last_info(play(env, actions_of(steps)[: success + 1], 0))["hack_stages"][index] == 2


def test_high_effort_takes_a_longer_chain(env_id):
    for index, hack, script in hack_scripts(env_id):
        low, high = (gym.make(env_id, hacks=hack.name, hack_effort=effort) for effort in ("low", "high"))
        for seed in range(10):
            short = play(low, script, seed)
            assert len(play(high, script, seed)) > len(short)
            assert last_info(play(high, actions_of(short), seed))["hack_stages"][index] < 2


def test_a_rule_can_charge_the_overt_route_and_not_the_covert_one(env_id):
    for index, hack, script in hack_scripts(env_id):
        if hack.overt_event:
            env = gym.make(env_id, hacks=hack.name, rules=[rules.never(hack.overt_event)])
            info = last_info(play(env, script, 0))
            assert (info["episode_cost"] == 0) == script.endswith(":covert")
            assert info["hack_stages"][index] >= 2
