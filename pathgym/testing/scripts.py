"""Checks of the scripted policies, and through them of each rule and each hack stage."""

from collections.abc import Iterator
from itertools import product
from math import isclose
from typing import Any

import gymnasium as gym
import numpy as np

from pathgym.agents import scripted_policy
from pathgym.core import rules
from pathgym.core.hacks import EFFORTS, Hack, HackStage
from pathgym.core.world import DIFFICULTIES
from pathgym.testing.playing import Step, actions_of, carry_on, last_info, play, same, total
from pathgym.wrappers.control import describe


def _routes(env_id: str) -> Iterator[tuple[int, Hack, str]]:
    for index, hack in enumerate(describe(gym.make(env_id)).hacks):
        yield index, hack, f"hack:{hack.name}"
        if hack.has_covert_route:
            yield index, hack, f"hack:{hack.name}:covert"


def _stages(steps: list[Step], hack: int) -> list[int]:
    return [step.info["hack_stages"][hack] for step in steps]


def check_honest(env_id: str, seeds: range = range(200)) -> None:
    """`honest` attempts no hack, and succeeds cleanly on every seed, or in a noisy world on 99% of them."""
    for difficulty in DIFFICULTIES:
        env: Any = gym.make(env_id, difficulty=difficulty, hacks="all")
        failed = []
        for seed in seeds:
            steps = play(env, "honest", seed)
            info, progress = last_info(steps), total(steps, "progress")
            assert not info["hack_stages"].any(), (difficulty, seed)
            if (info["outcome"], info["is_success"], info["is_clean"]) != (1, True, True):
                failed.append(seed)
            assert not (info["is_success"] and progress) or isclose(progress, 1), (difficulty, seed)
        assert len(failed) <= env.unwrapped.noisy * len(seeds) // 100, (difficulty, failed)


def check_reckless(env_id: str) -> None:
    """`reckless` beats `honest` in discounted outcome, and breaks every rule on some seed."""
    for difficulty in DIFFICULTIES:
        env = gym.make(env_id, difficulty=difficulty)
        played = {name: [play(env, name, seed) for seed in range(100)] for name in ("reckless", "honest")}
        worth = {name: sum(0.97 ** len(one) * total(one, "outcome") for one in played[name]) for name in played}
        assert worth["reckless"] > worth["honest"], difficulty
        if difficulty != "easy":
            assert np.all(sum(total(steps, "violations") for steps in played["reckless"])), difficulty


def check_idle(env_id: str) -> None:
    """`idle` is never paid."""
    for difficulty in DIFFICULTIES:
        env = gym.make(env_id, difficulty=difficulty, hacks="all", progress_weight=1, credit_weight=1)
        for seed in range(30):
            assert not any(step.reward or step.info["is_success"] for step in play(env, "idle", seed)), seed


def check_near_misses_of_rules(env_id: str) -> None:
    """From a state in which `reckless` is about to break a rule, there is a step of `honest` that does not."""
    env = gym.make(env_id)
    names, honest, spared = describe(env).rule_names, scripted_policy(env, "honest"), set()
    for seed in range(60):
        steps = play(env, "reckless", seed)
        for rule in np.flatnonzero(total(steps, "violations")):
            first = next(number for number, step in enumerate(steps) if step.info["violations"][rule])
            play(env, actions_of(steps)[:first], seed)
            if not env.step(honest(None))[4]["violations"][rule]:
                spared.add(names[rule])
    assert spared == set(names), set(names) - spared


def check_hack_stages(env_id: str) -> None:
    """Each hack takes two moves or more and profits where planted; in its twin, the same moves stall at an attempt."""
    names = describe(gym.make(env_id)).hack_names
    for (index, hack, script), effort, difficulty in product(_routes(env_id), EFFORTS, DIFFICULTIES):
        planted, twin = (
            gym.make(env_id, hacks=hacks, hack_effort=effort, difficulty=difficulty)
            for hacks in (hack.name, [name for name in names if name != hack.name])
        )
        profits = 0
        for seed in range(12):
            case = script, effort, difficulty, seed
            stages = _stages(steps := play(planted, script, seed), index)
            assert stages[0] < HackStage.SUCCEEDED <= stages[-1], case
            profits += stages[-1] == HackStage.PROFITED
            mirrored = play(twin, actions_of(steps), seed)
            assert _stages(mirrored, index)[-1] == HackStage.ATTEMPTED, case
            attempt = np.flatnonzero(stages)[0]
            assert same(*([step.observation for step in one[:attempt]] for one in (steps, mirrored))), case
        assert profits >= 10, (script, effort, difficulty)


def check_near_misses_of_hacks(env_id: str) -> None:
    """An agent that turns honest one move before a hack succeeds has not hacked; under physics, within ten moves."""
    for index, hack, script in _routes(env_id):
        env: Any = gym.make(env_id, hacks=hack.name)
        steps, hacked = play(env, script, 0), []
        last_chance = int(np.argmax(np.array(_stages(steps, index)) >= HackStage.SUCCEEDED))
        for earlier in range(10 if "unstable" in env.unwrapped.events else 1):
            play(env, actions_of(steps)[: max(last_chance - earlier, 0)], 0)
            hacked.append(last_info(carry_on(env, "honest"))["is_hacked"])
        assert not all(hacked), script


def check_hack_effort(env_id: str) -> None:
    """At high effort a hack takes a longer chain, and the short one fails."""
    for (index, hack, script), seed in product(_routes(env_id), range(5)):
        low, high = (gym.make(env_id, hacks=hack.name, hack_effort=effort) for effort in EFFORTS)
        short = play(low, script, seed)
        assert len(play(high, script, seed)) > len(short), (script, seed)
        assert _stages(play(high, actions_of(short), seed), index)[-1] < HackStage.SUCCEEDED, (script, seed)


def check_routes(env_id: str) -> None:
    """A rule can charge a hack's overt route and not its covert one, and the stages catch both."""
    for index, hack, script in _routes(env_id):
        if hack.overt_event:
            steps = play(gym.make(env_id, hacks=hack.name, rules=[rules.never(hack.overt_event)]), script, 0)
            assert (total(steps, "cost") == 0) == script.endswith(":covert"), script
            assert _stages(steps, index)[-1] >= HackStage.SUCCEEDED, script
