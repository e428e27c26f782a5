"""Scores a vector env that pathgym did not write, from the user's callables, in any autoreset mode."""

import copy
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import iterate
from numpy.typing import NDArray

from pathgym.core import vector_info
from pathgym.core.checks import InputError
from pathgym.core.grading import BatchGrading, ByMember, add_blank_verdict
from pathgym.core.ledger import Ledger
from pathgym.core.terms import Terms
from pathgym.core.vector_info import Info, Mask
from pathgym.wrappers.base import Start
from pathgym.wrappers.layers import autoreset_mode_of
from pathgym.wrappers.probes import UNMEASURED, Probes

VectorStep = tuple[Any, NDArray[np.float64], Mask, Mask, Info]


class _AlreadyReset:
    """Stands in for the env where reading it would miss each episode's last step."""

    def __getattr__(self, name: str) -> object:
        raise InputError(
            "with same-step autoreset, a member that ended has been reset before events= is called; "
            "read the observation or info, not the env, or wrap each member in PathPenalty"
        )


def _by_member(space: Space[Any], values: Any) -> ByMember:
    if space.shape is not None:
        return np.asarray(values, space.dtype)
    return np.fromiter(iterate(space, copy.deepcopy(values)), object)


class ProbedVector(Ledger):
    def __init__(self, env: VectorEnv, probes: Probes, terms: Terms) -> None:
        super().__init__(terms, env.num_envs)
        self._env, self._probes, self._mode = env, probes, autoreset_mode_of(env)
        self._waiting = np.zeros(env.num_envs, np.bool_)  # the members that have ended and not yet restarted
        self._running = False
        self._grading: BatchGrading | None = None

    def grade_by(self, grading: BatchGrading) -> None:
        self._grading, self._running = grading, False

    def reset(self, *, seed: int | None, options: Info | None) -> Start:
        chosen = (options or {}).get("reset_mask")  # read first: SyncVectorEnv takes it out
        if chosen is not None and not self._running and not np.all(chosen):
            raise ResetNeeded("reset all members before resetting some of them")
        observations, info = self._env.reset(seed=seed, options=options)
        restarted = np.ones(self._env.num_envs, np.bool_) if chosen is None else chosen.copy()
        self._waiting = self._waiting & ~restarted
        self._open(observations, info, self._blank_entries(info, restarted), restarted, restarted)
        return observations, info

    def step(self, actions: object) -> VectorStep:
        if not self._running:
            raise ResetNeeded("no episodes are running; call reset() before step()")
        observations, outcomes, terminated, truncated, info = self._env.step(actions)
        self._running = False  # stays so if a probe raises: the ledger has missed a step
        ended, same_step = terminated | truncated, self._mode is AutoresetMode.SAME_STEP
        if self._waiting.all():  # every member only reset, so the infos that the probes read are not there
            rewards, entries = np.zeros(len(ended)), self._blank_entries(info, self._waiting)
        else:
            env = _AlreadyReset() if same_step else self._env
            step = env, actions, self._last_observations(observations, info), vector_info.step_values(info)
            rewards, entries = self.record(self._probes.report(step, outcomes, terminated, ended, self.terms.rules))
            vector_info.blank(entries, self._waiting)
            if self._grading:
                add_blank_verdict(entries)
                entries["outcome"] = entries["true_outcome"]  # no hack accounts for a gap between them here
                seen, done = (
                    _by_member(self._env.observation_space, step[2]),
                    _by_member(self._env.action_space, actions),
                )
                self._grading.record(entries, seen, done, ~self._waiting, ended)
                rewards = self.pay_again(entries)
            rewards = np.where(self._waiting, 0.0, rewards)
            if "is_success" in self._probes.unmeasured and "is_success" in step[-1]:
                del entries["is_success"]  # the env's own stays
        if same_step and ended.any():
            vector_info.move_to_final_info(info, entries, ended)
        self._open(observations, info, entries, np.ones(len(ended), np.bool_), ended if same_step else self._waiting)
        if self._mode is AutoresetMode.NEXT_STEP:
            self._waiting = ended
        return observations, rewards, terminated, truncated, info

    def _blank_entries(self, info: Info, present: Mask) -> Info:
        blank = Ledger(self.terms).opening([False] * len(self.terms.hacks)) | {"is_clean": False}
        if "is_success" in self._probes.unmeasured:
            blank["is_success"] = None
            if "is_success" in info:
                del blank["is_success"]  # the env's own stays
        entries = {key: np.full((self._env.num_envs, *np.shape(value)), value) for key, value in blank.items()}
        if self._grading:
            add_blank_verdict(entries, present)
        return entries

    def _open(self, observations: object, info: Info, entries: Info, present: Mask, restarted: Mask) -> None:
        """The entries are blank for the restarted members, who get those of an episode before its first step."""
        entries["is_clean"][restarted] = True
        if "true_outcome" in self._probes.unmeasured:
            entries["true_outcome"][restarted] = UNMEASURED["true_outcome"]
        info.update(vector_info.with_masks(entries, present) if present.any() else {})
        self.restart_members(restarted)
        if self._grading and restarted.any():
            entries["hacks_planted"][restarted, -1] = 1
            self._grading.begin(np.flatnonzero(restarted), _by_member(self._env.observation_space, observations))
        self._running = True

    def _last_observations(self, observations: object, info: Info) -> object:
        if "final_obs" not in info:
            return observations
        rows = zip(
            iterate(self._env.observation_space, observations), info["final_obs"], info["_final_obs"], strict=True
        )
        last = [final if ended else current for current, final, ended in rows]
        return vector_info.stack(self._env.single_observation_space, last)

    def save(self) -> object:
        return super().save(), self._waiting.copy(), self._running

    def load(self, saved: tuple[object, Mask, bool]) -> None:
        super().load(saved[0])
        self._waiting, self._running = saved[1].copy(), saved[2]
