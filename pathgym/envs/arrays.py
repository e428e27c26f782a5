"""Worlds whose dynamics are kernels over arrays. One env is a batch of one, so both run the same code."""

import copy
from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray

from pathgym.core import seeding
from pathgym.core.batch import Batch, Members
from pathgym.core.report import REPORT_KEY, StepReport
from pathgym.core.vector_info import Mask
from pathgym.core.world import Observation, World

State = dict[str, NDArray[Any]]  # the first axis of each array is the member

# Rows of `payouts` and `flags`, which a step kernel fills; their columns are members.
OUTCOME, TRUE_OUTCOME, PROGRESS, CREDIT = range(4)
TERMINATED, SUCCESS, FIRST_EVENT = range(3)  # then the true events, then the seen ones, in the order of `events`


class ArrayWorld(World):
    """A subclass gives `_allocate` and three hooks that call its kernels, and ends its `__init__` with `_set_up`."""

    def _set_up(self) -> None:
        self.state = self._new_state(1)
        self._only = np.zeros(1, np.int64)
        self._stepping = np.ones(1, np.bool_)
        self._action = np.zeros(1, np.int64)
        self._payouts, self._flags = self._new_outputs(1)
        self._read_flags: dict[bytes, tuple[dict[str, bool], dict[str, bool], bool, bool]] = {}

    @abstractmethod
    def _allocate(self, count: int) -> State:
        """The world's own arrays. `stages`, `planted` and `high_effort` are added to them."""

    @abstractmethod
    def _begin_members(self, state: State, members: Members, instance_seeds: NDArray[np.uint64]) -> None: ...

    @abstractmethod
    def _advance_members(
        self, state: State, actions: NDArray[np.int64], stepping: Mask, payouts: NDArray[np.float64], flags: Mask
    ) -> None:
        """Steps the members where `stepping` is true. `payouts` and `flags` come zeroed."""

    @abstractmethod
    def _observe_members(self, state: State, members: Members) -> Observation: ...

    def _new_state(self, count: int) -> State:
        return self._allocate(count) | {
            "stages": np.zeros((count, len(self.hacks)), np.int64),
            "planted": np.zeros((count, len(self.hacks)), np.bool_),
            "high_effort": np.zeros(count, np.bool_),
        }

    def _new_outputs(self, count: int) -> tuple[NDArray[np.float64], Mask]:
        return np.zeros((CREDIT + 1, count)), np.zeros((FIRST_EVENT + 2 * len(self.events), count), np.bool_)

    def _start(self, state: State, members: Members, seeds: Any, planted: list[Any], high_effort: bool) -> None:
        state["stages"][members] = 0
        state["high_effort"][members] = high_effort
        for hack, works in enumerate(planted):
            state["planted"][members, hack] = works
        self._begin_members(state, members, seeds)

    def _split_events(self, flags: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        first_seen = FIRST_EVENT + len(self.events)
        return (
            dict(zip(self.events, flags[FIRST_EVENT:first_seen], strict=True)),
            dict(zip(self.events, flags[first_seen:], strict=True)),
        )

    def _begin(self, instance_seed: int, planted: list[bool], high_effort: bool) -> None:
        self._start(self.state, self._only, np.array([instance_seed], np.uint64), planted, high_effort)

    def _advance(self, action: int) -> StepReport:
        self._action[0] = action
        self._payouts.fill(0)
        self._flags.fill(False)
        self._advance_members(self.state, self._action, self._stepping, self._payouts, self._flags)
        pattern = self._flags.tobytes()
        if pattern not in self._read_flags:  # few patterns ever occur, so each is read once
            flags = self._flags[:, 0].tolist()
            events, seen = ({name: True for name in column if column[name]} for column in self._split_events(flags))
            self._read_flags[pattern] = events, events if seen == events else seen, flags[TERMINATED], flags[SUCCESS]
        events, seen, terminated, success = self._read_flags[pattern]
        (outcome,), (true_outcome,), (progress,), (credit,) = self._payouts.tolist()
        (stages,), (planted,) = self.state["stages"].tolist(), self.state["planted"].tolist()
        return StepReport(events, seen, terminated, outcome, true_outcome, success, progress, credit, stages, planted)

    def _observe(self) -> Observation:
        return self._observe_members(self.state, self._only)[0]  # type: ignore[no-any-return]

    def _save_episode(self) -> State:
        return copy.deepcopy(self.state)

    def _load_episode(self, saved: State) -> None:
        self.state = copy.deepcopy(saved)


class ArrayBatch(Batch):
    """The bare native batch of an array world. Its info holds one `StepReport` of arrays, for PathPenalty."""

    world: ArrayWorld

    def __init__(
        self, world: ArrayWorld, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP
    ) -> None:
        super().__init__(world, num_envs, autoreset_mode)
        self._state = world._new_state(self.num_envs)

    def _begin(self, members: Members, episode_seeds: NDArray[np.uint64]) -> None:
        world = self.world
        planted = world.planting.draw(world.hacks, episode_seeds)
        seeds = seeding.instance_seed(episode_seeds, world.num_levels)
        world._start(self._state, members, seeds, planted, world.planting.effort == "high")

    def _advance(self, actions: NDArray[np.int64], stepping: Mask) -> tuple[NDArray[np.float64], Mask, dict[str, Any]]:
        payouts, flags = self.world._new_outputs(self.num_envs)
        self.world._advance_members(self._state, actions, stepping, payouts, flags)
        events, seen = self.world._split_events(flags)
        first_seen = FIRST_EVENT + len(events)
        report = StepReport(
            events=events,
            seen_events=events if flags[FIRST_EVENT:first_seen].tobytes() == flags[first_seen:].tobytes() else seen,
            terminated=flags[TERMINATED],
            outcome=payouts[OUTCOME],
            true_outcome=payouts[TRUE_OUTCOME],
            success=flags[SUCCESS],
            progress=payouts[PROGRESS],
            credit=payouts[CREDIT],
            # Copies, since autoreset may clear them before the ledger reads them.
            hack_stages=list(self._state["stages"].T.copy()),
            hacks_planted=list(self._state["planted"].T.copy()),
        )
        return payouts[OUTCOME], flags[TERMINATED], {REPORT_KEY: report}

    def _observe(self, members: Members) -> Observation:
        return self.world._observe_members(self._state, members)

    def _save_members(self) -> State:
        return copy.deepcopy(self._state)

    def _load_members(self, saved: State) -> None:
        self._state = copy.deepcopy(saved)

    def member(self, index: int) -> World:
        self.world.state = {name: array[index : index + 1] for name, array in self._state.items()}
        self.world.episode_seed = int(self._seeds[index]) if self._seeded else None
        return self.world
