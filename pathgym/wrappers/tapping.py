"""Reads an env's steps at its ledger, where no outer wrapper has yet skipped or changed any."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import gymnasium as gym
from gymnasium.vector import VectorEnv

from pathgym.core.checks import InputError
from pathgym.core.report import StepReport
from pathgym.core.schema import GRADER_KEY, STEP_KEYS
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Start, Step
from pathgym.wrappers.control import down_to_ledger
from pathgym.wrappers.scorer import Watched


def copied(action: object) -> object:
    """A policy or a wrapper may reuse an action's array, or those in a team's list."""
    return [copy.copy(each) for each in action] if isinstance(action, list) else copy.copy(action)


class Began(NamedTuple):
    info: Info


class Stepped(NamedTuple):
    action: object
    step: Step
    report: StepReport

    @property
    def ended(self) -> bool:
        return self.step[2] or self.step[3]


class LedgerTap:
    """Resets and steps an env through all its wrappers. `heard` then holds what its ledger did during that call."""

    def __init__(self, env: gym.Env) -> None:
        self.env = env
        self.heard: list[Began | Stepped] = []
        holder = down_to_ledger(env)[-1]
        self._ledger = (
            holder if isinstance(holder, Watched) and not isinstance(holder, VectorEnv) else None
        )  # a batch of one team has no wrappers

    def began(self, info: Info) -> None:
        self.heard.append(Began(dict(info)))

    def stepped(self, action: object, step: Step) -> None:
        # The info is copied, since an outer wrapper may edit it.
        report = self._ledger.pathgym_report if self._ledger else self.env.get_wrapper_attr("pathgym_report")
        self.heard.append(Stepped(copied(action), (*step[:4], dict(step[4])), report))

    def reset(self, seed: int | None, options: Info | None = None) -> Start:
        with self.listening():
            observation, info = self.env.reset(seed=seed, options=options)
        if self._ledger is None:
            self.began(info)
        return observation, info

    def step(self, action: object) -> Step:
        with self.listening():
            step = self.env.step(action)
        if self._ledger is None:
            self.stepped(action, step)
        return step

    @contextmanager
    def listening(self) -> Iterator[None]:
        self.heard = []
        if self._ledger is None:
            yield
            return
        others = self._ledger.pathgym_watchers
        self._ledger.pathgym_watchers = (*others, self)
        try:
            yield
        finally:
            self._ledger.pathgym_watchers = others


class TappedEpisode:
    """One episode, from its seed. `steps` holds each step that the ledger scored, those that a wrapper hid included."""

    def __init__(self, tap: LedgerTap, seed: int) -> None:
        self._tap = tap
        self.first = tap.reset(seed)
        starts = [index for index, each in enumerate(tap.heard) if isinstance(each, Began)]
        if not starts:
            raise InputError(f"a wrapper of {tap.env} does not pass reset() on, so its episodes are not the ledger's")
        # Some wrappers take steps of their own in a reset.
        self.steps = [each for each in tap.heard[starts[-1] :] if isinstance(each, Stepped)]
        self._summed = 0

    def step(self, action: object) -> Step:
        """The outermost wrapper's step, with the ledger's entries summed over all the steps that it stands for."""
        observation, reward, terminated, truncated, info = self._tap.step(action)
        for each in self._tap.heard:
            if isinstance(each, Began):
                if not (terminated or truncated):
                    raise InputError(f"a wrapper of {self._tap.env} starts a new episode without ending this one")
                break  # an automatic reset
            self.steps.append(each)
        infos, self._summed = [each.step[4] for each in self.steps[self._summed :]], len(self.steps)
        if (terminated or truncated) and not self.steps:
            raise InputError(f"a wrapper of {self._tap.env} ended an episode before the ledger had scored any step")
        if len(infos) > 1:
            summed = infos[-1].keys() & {*STEP_KEYS, GRADER_KEY}
            info = info | infos[-1] | {key: sum(each[key] for each in infos) for key in summed}
        return observation, reward, terminated, truncated, info
