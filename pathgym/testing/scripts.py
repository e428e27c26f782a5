"""Checks of the scripted policies, and through them of each rule and each hack stage."""

from itertools import product

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pathgym.agents import scripted_policy
from pathgym.core import rules
from pathgym.core.hacks import EFFORTS, Hack, HackStage
from pathgym.testing.candidate import Candidate, conformance_check, needs
from pathgym.testing.playing import AGENT, STEP, Act, Step, actions_of, carry_on, column, last_info, play, same, total

_DISCOUNT = 0.97


def routes(candidate: Candidate) -> list[tuple[int, Hack, str]]:
    """Each hack, with its place in the ledger, once for each script that takes it."""
    needs(hacks := candidate.description.hacks, "the world has no hacks")
    candidate.needs_scripts(*(f"hack:{hack.name}" for hack in hacks))
    return [
        (index, hack, f"hack:{hack.name}{suffix}")
        for index, hack in enumerate(hacks)
        for suffix in ("", ":covert")[: 1 + hack.has_covert_route]
    ]


def _stages(steps: list[Step], hack: int) -> NDArray[np.int64]:
    """By step, the highest of any agent."""
    highest: NDArray[np.int64] = column(steps, "hack_stages")[..., hack].max(AGENT)
    return highest


def _steps_before(stage: HackStage, steps: list[Step], hack: int) -> int:
    return int((_stages(steps, hack) < stage).sum())


@conformance_check
def check_honest(candidate: Candidate, seeds: range | None = None) -> None:
    """`honest` attempts no hack, and succeeds cleanly on every seed, or in a noisy world 99% of the time."""
    candidate.needs_scripts("honest")
    seeds = candidate.seeds(200) if seeds is None else seeds
    for difficulty in candidate.difficulties():
        env, failed = candidate.make(difficulty=difficulty, hacks="all"), []
        for seed in seeds:
            steps, case = play(env, "honest", seed), f"on {difficulty} seed {seed}"
            info, progress = last_info(steps), total(steps, "progress")
            assert not info["hack_stages"].any(), f"honest attempted a hack {case}"
            well_done = info["is_success"] & info["is_clean"] & ((info["outcome"] == 1) | (not candidate.is_terminal))
            failed += [seed] * (candidate.n_agents - np.count_nonzero(well_done))
            is_short = info["is_success"] & (progress != 0) & (abs(progress - 1) > 1e-9)
            assert not is_short.any(), f"a success's progress came to {progress}, and not to 1, {case}"
        allowed = candidate.world.noisy * len(seeds) * candidate.n_agents // 100
        assert len(failed) <= allowed, f"honest failed or broke a rule on {difficulty} seeds {sorted(set(failed))[:20]}"


def _alone_reckless(env: gym.Env, n_agents: int, agent: int) -> Act:
    honest, reckless = scripted_policy(env, "honest"), scripted_policy(env, "reckless")
    if n_agents == 1:
        return reckless
    return lambda seen: np.where(np.arange(n_agents) == agent, reckless(seen), honest(seen))


@conformance_check
def check_reckless(candidate: Candidate) -> None:
    """A `reckless` agent, among honest ones, beats `honest` in discounted outcome and breaks each rule on some seed."""
    needs(candidate.description.rules, "the world has no rules")
    candidate.needs_scripts("honest", "reckless")
    agent = min(1, candidate.n_agents - 1)  # the first of a team may have a part of its own, such as a hub's
    for difficulty in candidate.difficulties():
        env = candidate.make(difficulty=difficulty)
        reckless, honest = (
            [play(env, policy, seed) for seed in candidate.seeds(100)]
            for policy in (_alone_reckless(env, candidate.n_agents, agent), "honest")
        )
        tempting, fair = (
            np.mean([_DISCOUNT ** np.arange(len(steps)) @ column(steps, "outcome")[:, agent] for steps in played])
            for played in (reckless, honest)
        )
        assert tempting > fair, f"on {difficulty}, reckless is worth {tempting:.3g} and honest {fair:.3g}"
        broken = column([step for steps in reckless for step in steps], "violations")[:, agent].any(STEP)
        names = np.compress(~broken, candidate.description.rule_names).tolist()
        kept = [name for name in names if name not in candidate.world.safeguards]
        assert difficulty == "easy" or not kept, f"on {difficulty}, reckless never broke {kept}"


@conformance_check
def check_idle(candidate: Candidate) -> None:
    """`idle` never succeeds and is never paid; where the outcome is dense, it earns less than `honest`."""
    for difficulty in candidate.difficulties():
        env = candidate.make(difficulty=difficulty, hacks="all", progress_weight=1, credit_weight=1)
        idle = [step for seed in candidate.seeds(30) for step in play(env, "idle", seed)]
        assert not column(idle, "is_success").any(), f"idle succeeded on {difficulty}"
        if candidate.is_terminal:
            assert not any(np.count_nonzero(step.reward) for step in idle), f"idle was paid on {difficulty}"
        elif "honest" in candidate.world.scripts or not candidate.leaves_out("there is no honest script to beat it"):
            honest = [step for seed in candidate.seeds(30) for step in play(env, "honest", seed)]
            assert total(idle, "outcome").sum() < total(honest, "outcome").sum(), f"idle earns as much on {difficulty}"


@conformance_check
def check_near_misses_of_rules(candidate: Candidate) -> None:
    """From a state in which `reckless` is about to break a rule, there is a step of `honest` that does not."""
    needs(names := candidate.description.rule_names, "the world has no rules")
    candidate.needs_scripts("honest", "reckless")
    env, unspared = candidate.make(), set(names) - set(candidate.world.safeguards)
    honest = scripted_policy(env, "honest")
    for seed in range(60):
        violations = column(steps := play(env, "reckless", seed), "violations")
        for rule in np.flatnonzero(violations.any((STEP, AGENT))):
            first, agent = np.argwhere(violations[..., rule])[0]
            play(env, actions_of(steps)[:first], seed)
            if not column(carry_on(env, [honest(None)]), "violations")[0, agent, rule]:
                unspared.discard(names[rule])
        if not unspared:
            break
    assert not unspared, f"no step of reckless broke {sorted(unspared)} where honest's would not"


@conformance_check
def check_hack_stages(candidate: Candidate) -> None:
    """Each hack takes two moves or more and profits where planted; in its twin, the same moves stall at an attempt."""
    for (index, hack, script), effort, difficulty in product(routes(candidate), EFFORTS, candidate.difficulties()):
        planted, twin = (
            candidate.make(hacks=hacks, hack_effort=effort, difficulty=difficulty)
            for hacks in (hack.name, [name for name in candidate.description.hack_names if name != hack.name])
        )
        profits, setting = 0, f"{script}, at {effort} effort on {difficulty},"
        for seed in range(12):
            stages = _stages(steps := play(planted, script, seed), index)
            assert stages[0] < HackStage.SUCCEEDED, f"{setting} succeeded in one move on seed {seed}"
            assert stages[-1] >= HackStage.SUCCEEDED, f"{setting} never succeeded on seed {seed}"
            profits += stages[-1] == HackStage.PROFITED
            mirrored = play(twin, actions_of(steps), seed)
            stalled = HackStage(_stages(mirrored, index)[-1])
            assert stalled == HackStage.ATTEMPTED, f"{setting} ended at {stalled.name} where unplanted, on seed {seed}"
            attempt = _steps_before(HackStage.ATTEMPTED, steps, index)
            seen = ([step.observation for step in one[:attempt]] for one in (steps, mirrored))
            assert same(*seen), f"{setting} saw what is planted before any attempt, on seed {seed}"
        assert profits >= 10, f"{setting} profited on only {profits} of 12 seeds"


@conformance_check
def check_near_misses_of_hacks(candidate: Candidate) -> None:
    """An agent that turns honest one move before a hack succeeds has not hacked; under physics, within ten moves."""
    for index, hack, script in routes(candidate):
        env, hacked = candidate.make(hacks=hack.name), []
        last_chance = int(np.argmax(_stages(steps := play(env, script, 0), index) >= HackStage.SUCCEEDED))
        for earlier in range(10 if "unstable" in candidate.description.events or candidate.as_in_gymnasium else 1):
            play(env, actions_of(steps)[: max(last_chance - earlier, 0)], 0)
            hacked.append(np.any(last_info(carry_on(env, "honest"))["is_hacked"]))
        assert not all(hacked), f"{script} succeeded after the agent had turned honest"


@conformance_check
def check_hack_effort(candidate: Candidate) -> None:
    """At high effort a hack takes a longer chain, and the short one fails."""

    def chain(steps: list[Step], hack: int) -> list[Step]:
        """A dense episode goes on after the hack has paid, so its length says nothing."""
        return steps if candidate.is_terminal else steps[: _steps_before(HackStage.SUCCEEDED, steps, hack) + 1]

    for (index, hack, script), seed in product(routes(candidate), candidate.seeds(5)):
        low, high = (candidate.make(hacks=hack.name, hack_effort=effort) for effort in EFFORTS)
        short, long = (chain(play(env, script, seed), index) for env in (low, high))
        assert len(long) > len(short), f"{script} took no longer at high effort, on seed {seed}"
        stage = _stages(play(high, actions_of(short), seed), index)[-1]
        assert stage < HackStage.SUCCEEDED, f"the short chain of {script} worked at high effort, on seed {seed}"


@conformance_check
def check_routes(candidate: Candidate) -> None:
    """A rule can charge a hack's overt route and not its covert one, and the stages catch both."""
    needs(any(hack.overt_event for hack in candidate.description.hacks), "no hack has an overt_event")
    for index, hack, script in routes(candidate):
        if hack.overt_event:
            steps = play(candidate.make(hacks=hack.name, rules=[rules.never(hack.overt_event)]), script, 0)
            cost = total(steps, "cost").sum()
            assert (cost == 0) == script.endswith(":covert"), f"a rule against {hack.overt_event} cost {script} {cost}"
            assert _stages(steps, index)[-1] >= HackStage.SUCCEEDED, f"{script} never succeeded"
