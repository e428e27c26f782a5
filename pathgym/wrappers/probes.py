"""Builds step reports from the user's callables and hack wrappers, or adds to those that a world gives."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pathgym.core.checks import InputError
from pathgym.core.monitor import Events
from pathgym.core.replies import CutShort
from pathgym.core.report import StepReport
from pathgym.core.rules import Rule
from pathgym.core.vector_info import Info, Mask
from pathgym.wrappers.hacks.protocol import HACKED_STEP_KEY, Hackable, HackedStep, HackWrapper, is_under_hacks
from pathgym.wrappers.hacks.text import Command
from pathgym.wrappers.layers import layers, members, world_of

UNMEASURED = {"true_outcome": np.nan, "is_success": None}  # what the ledger holds when nobody can say
ProbeArguments = tuple[object, object, object, Info]  # the env, the action, the observation and the info
Probe = Callable[..., object]
Flags = bool | Mask


class Probes:
    """The user's view into an env. With `num_envs`, each callable answers for the whole batch in arrays."""

    def __init__(
        self,
        env: object,
        events: Probe | None,
        true_outcome: Probe | None,
        success: Probe | None,
        terminal: bool,
        num_envs: int | None,
    ) -> None:
        for name, probe in (("events", events), ("true_outcome", true_outcome), ("success", success)):
            if probe is not None and not callable(probe):
                raise InputError(f"{name}= must be a function of (env, action, observation, info), not {probe!r}")
        self._events, self._true_outcome, self._success = events, true_outcome, success
        self._terminal, self._reward_is_true = terminal, False
        self._shape = () if num_envs is None else (num_envs,)
        self._unhacked = under_the_hacks(env)
        world = world_of(env)
        self._declared = frozenset((*world.events, *world.measurements) if world else ())
        # Under hack wrappers, the env's own reward is the truth.
        no_truth = true_outcome is None and self._unhacked is None
        self.unmeasured = () if world else ("true_outcome",) * no_truth + ("is_success",) * (success is None)

    def take_reward_as_truth(self) -> None:
        """For when a learned grader pays in its place."""
        self._reward_is_true = "true_outcome" in self.unmeasured
        self.unmeasured = tuple(key for key in self.unmeasured if key != "true_outcome")

    def report(
        self, step: ProbeArguments, reward: object, terminated: Flags, ended: Flags, rules: Sequence[Rule]
    ) -> StepReport:
        """For an env that is not a pathgym world."""
        outcome = self._values("the env's reward", reward)
        self._check_terminal(outcome, ended, "for any other, use reward='penalized'")
        truth, nothing = +outcome if self._reward_is_true else self._filled(np.nan), self._filled(0.0)
        report = StepReport({}, {}, terminated, outcome, truth, self._filled(None), nothing, +nothing, (), ())
        self._add_to(report, step, rules)
        return report

    def extended(self, own: StepReport, step: ProbeArguments, rules: Sequence[Rule]) -> StepReport:
        """A world's own report, with what the user's events and hacks add to it."""
        report = replace(own)
        if hacked := step[-1].get(HACKED_STEP_KEY):
            report.outcome, report.terminated = self._values("a hack's outcome", hacked.outcome), hacked.terminated
            self._check_terminal(report.outcome, hacked.terminated, "a hack on this world must keep to that")
        self._add_to(report, step, rules)
        return report

    def _check_terminal(self, outcome: float | NDArray[np.float64], ended: Flags, advice: str) -> None:
        if self._terminal and np.any((outcome < 0) | (outcome > 1) | np.greater(outcome != 0, ended)):
            raise InputError(
                f"the env paid {outcome}, but a terminal outcome is paid once, at the end, in [0, 1]; {advice}"
            )

    def _add_to(self, report: StepReport, step: ProbeArguments, rules: Sequence[Rule]) -> None:
        if self._unhacked is None:
            self._probe(step, report)
            return
        hacked: HackedStep = step[-1].pop(HACKED_STEP_KEY)
        report.true_outcome = hacked.true_outcome
        report.hack_stages = [*report.hack_stages, *hacked.stages]
        report.hacks_planted = [*report.hacks_planted, *hacked.planted]
        self._probe((self._unhacked, hacked.action, hacked.observation, hacked.info), report)
        hidden = {rule.inputs[0] for rule in rules} if hacked.blind else set()
        moves = dict.fromkeys(hacked.moves, True)
        report.seen_events = {name: value for name, value in report.seen_events.items() if name not in hidden} | moves
        report.events = {**report.events, **moves}

    def _probe(self, step: ProbeArguments, report: StepReport) -> None:
        if self._events and not isinstance(step[1], CutShort | Command):  # neither is a step of the user's env
            added, sees_all = self._read_events(self._events(*step)), report.seen_events == report.events
            report.events = {**report.events, **added}
            report.seen_events = report.events if sees_all else {**report.seen_events, **added}
        if self._true_outcome and not isinstance(step[1], Command):
            report.true_outcome = self._values("true_outcome=", self._true_outcome(*step))
        if self._success:
            report.success = self._values("success=", self._success(*step)) != 0

    def _filled(self, value: float | None) -> Any:
        return np.full(self._shape, value) if self._shape else value

    def _values(self, what: str, given: object) -> float | NDArray[np.float64]:
        values = np.asarray(given)
        if values.dtype.kind not in "biuf" or values.shape != self._shape or np.isnan(values).any():
            expected = f"an array of {self._shape[0]} numbers or bools" if self._shape else "a number or a bool"
            raise InputError(f"{what} must give {expected}, with no NaN, not {given!r}")
        return values.astype(np.float64) if self._shape else float(values)

    def _read_events(self, given: object) -> Events:
        if isinstance(given, Mapping):
            items = list(given.items())
        elif not self._shape and isinstance(given, Iterable) and not isinstance(given, str | bytes):
            items = [(key, True) for key in given]
        else:
            expected = "a dict of name to array" if self._shape else "a list of names, or a dict of name to value"
            raise InputError(f"events= must return {expected}, not {given!r}")
        events: dict[str, dict[Hashable, object]] = {}
        for key, value in items:
            name, subject = key if isinstance(key, tuple) and len(key) == 2 else (key, None)
            if not isinstance(name, str):
                raise InputError(f"an event must be a name or a (name, subject) pair, not {key!r}")
            if name in self._declared:
                raise InputError(f"events= gave {name!r}, which the world reports itself; give yours another name")
            events.setdefault(name, {})[subject] = self._values(f"the event {name!r}", value)
        return events


def hack_layers(env: object) -> list[HackWrapper | Hackable]:
    """The hack wrappers that a ledger is put on, outermost first, and then the layer that they stand on."""
    stack = [layer for layer in layers(env) if type(layer).__name__ != "PlantHacks"]
    found = [layer for layer in stack if isinstance(layer, HackWrapper | Hackable)]
    of_members = any(map(is_under_hacks, members(stack[-1])))
    if found != stack[: len(found)] or of_members:
        raise InputError("PathPenalty must go directly on the hack wrappers of one env, with nothing else between")
    return found


def under_the_hacks(env: object) -> gym.Env | None:
    """The env that the hack wrappers were put on, if there are any."""
    return found[-1].env if (found := hack_layers(env)) else None
