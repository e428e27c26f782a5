"""The batch of envs in plain Python: separate envs, each with its own ledger, stepped in turn."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import cast

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgym.core import limits, seeding
from pathgym.core.actions import checked_actions
from pathgym.core.checks import InputError
from pathgym.core.ledger import TRAINER_KEYS, TRUTH_KEYS
from pathgym.core.observations import blank_observations, packed
from pathgym.core.schema import GRADER_KEY
from pathgym.core.vector_info import Info, Mask
from pathgym.core.world import Observation, World
from pathgym.engine.batch import Batch, Ending, Entries, Members, Step, stacked_entries


def _stacked(by_member: Sequence[Info], keys: Sequence[str] | None) -> Entries:
    if keys is not None:
        keys = (*keys, GRADER_KEY) if any(GRADER_KEY in entry for entry in by_member) else keys
        by_member = [{key: entry[key] for key in keys} if entry else {} for entry in by_member]
    return stacked_entries(by_member)


class _SerialStep(Step):
    stacked_keys: Sequence[str] | None

    @functools.cached_property
    def entries(self) -> Entries:
        return _stacked(self.by_member, self.stacked_keys)


class SerialBatch(Batch):
    """A member is any single env with a ledger whose observations and actions are arrays or numbers.

    `is_ours` says that it is a pathgym world under none but pathgym's wrappers and a time limit.
    """

    def __init__(self, make_member: Callable[[], gym.Env], num_envs: int, *, is_ours: bool = True) -> None:
        count, first = limits.count("num_envs", num_envs, 1, limits.MOST_SEPARATE_ENVS), make_member()
        for what, space in (("observation", first.observation_space), ("action", first.action_space)):
            if space.shape is None and not is_ours:
                raise InputError(
                    f"a batch needs each {what} as one array, and this env has a {type(space).__name__} space; "
                    f"gymnasium.wrappers.Transform{what.title()} can flatten it"
                )
        super().__init__(cast(World, first.unwrapped), count)
        self.envs = [first, *(make_member() for _ in range(count - 1))]
        self.observation_space, self.action_space = first.observation_space, first.action_space
        self._worlds = [cast(World, env.unwrapped) for env in self.envs]
        self._is_ours, self._is_world = is_ours, isinstance(self.world, World)
        # Other people's envs and wrappers put what they like in an info, on any step, so only the ledger is stacked.
        own_keys = self.world.own_info_keys() if self._is_world else ()
        self._stacked_keys = None if is_ours else (*TRAINER_KEYS, *TRUTH_KEYS, *own_keys, "episode_seed")
        self._observations = blank_observations(self.observation_space, count)
        self._final_observations = self._observations.copy()
        self._openings: list[Info] = [{}] * count
        self._ended = np.zeros(count, np.bool_)

    def _restart(self, worlds: Members, seeds: list[int]) -> Observation:
        for member, seed in zip(worlds.tolist(), seeds, strict=True):
            # An explicit seed also builds a NumPy generator, so leave out one that the member would reach itself.
            last = self._worlds[member].episode_seed if self._is_ours else None
            self._reset_member(member, None if last is not None and seeding.following_seed(last) == seed else seed)
        return self._observations.copy()

    def _reset_member(self, member: int, seed: int | None = None) -> Info:
        observation, self._openings[member] = self.envs[member].reset(seed=seed)
        self._observations[member] = packed(observation)
        self._ended[member] = False
        return self._openings[member]

    def _checked_actions(self, given: ArrayLike) -> NDArray[np.generic]:
        space, count = self.action_space, self.num_envs
        if self._is_ours or (isinstance(space, gym.spaces.Discrete) and space.start == 0):
            return checked_actions(self.world._accepted_actions if self._is_ours else space, given, count)
        # Many envs clip an action that is out of range, so the range is theirs to judge.
        if (actions := np.asarray(given)).shape != (shape := (count, *(space.shape or ()))):
            raise InputError(f"the actions must have shape {shape}, not {actions.shape}")
        return actions

    def _step(self, actions: ArrayLike, ending: Ending) -> Step:
        actions, count = self._checked_actions(actions), self.num_envs
        rewards, terminated, truncated = np.zeros(count), np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        was_over, self._running = self._ended.copy(), False
        members, entries = np.flatnonzero(~was_over), list[Info]()
        if len(members):
            given: Iterable[object] = actions[members].tolist() if actions.ndim == 1 else actions[members]
            chosen = zip(members.tolist(), given, strict=True)
            steps = zip(*[self.envs[member].step(action) for member, action in chosen], strict=True)
            observations, rewards[members], terminated[members], truncated[members], infos = steps
            self._observations[members] = list(map(packed, observations))
            entries = list(infos)
        self._ended |= (ended := terminated | truncated)
        for member in np.flatnonzero(was_over).tolist():
            entries.insert(member, dict(self._reset_member(member)) if ending is Ending.RESTART_NEXT else {})
        for member in np.flatnonzero(self._ended).tolist() if ending is Ending.RESTART_NOW else ():
            self._final_observations[member] = self._observations[member]
            self._reset_member(member)
        present = ~was_over | (ending is Ending.RESTART_NEXT)
        step = _SerialStep(
            self._observations.copy(),
            rewards,
            terminated,
            truncated,
            present,
            bool(ended.any()),
            self._final_observations,
        )
        step.by_member, step.stacked_keys = entries, self._stacked_keys
        return step

    def episode_seeds(self) -> list[int]:
        if self._is_world:
            return [cast(int, world.episode_seed) for world in self._worlds]
        return [opening["episode_seed"] for opening in self._openings]

    def optimal_steps(self) -> NDArray[np.float64]:
        return super().optimal_steps() if self._is_world else np.full(self.num_envs, np.nan)

    def ended(self) -> Mask:
        return self._ended.copy()

    def openings(self) -> Entries:
        return _stacked(self._openings, self._stacked_keys)

    def sit_out(self, members: Mask) -> None:
        self._ended |= members

    def copy_members(self, sources: Members) -> Observation:
        moved = [(member, source) for member, source in enumerate(sources.tolist()) if member != source]
        if moved and not hasattr(type(self.envs[0]), "pathgym_state"):
            raise InputError(f"an episode cannot be copied through {type(self.envs[0]).__name__}, outside the ledger")
        saved = {
            source: self.envs[source].get_wrapper_attr("pathgym_state") for source in {source for _, source in moved}
        }
        for member, source in moved:
            self.envs[member].set_wrapper_attr("pathgym_state", saved[source])
        self._load((self._observations[sources], self._ended[sources], [self._openings[each] for each in sources]))
        return self._observations.copy()

    def member(self, index: int) -> World:
        return self._worlds[index]

    def action_masks(self) -> Mask | None:
        if not self.envs[0].has_wrapper_attr("action_masks"):
            return None
        return np.array([env.get_wrapper_attr("action_masks")() for env in self.envs])

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def _save(self) -> object:
        """`get_state` saves each of `envs` with its own ledger."""
        return self._observations.copy(), self._ended.copy(), list(self._openings)

    def _load(self, saved: tuple[Observation, Mask, list[Info]]) -> None:
        self._observations, self._ended, self._openings = saved[0].copy(), saved[1].copy(), list(saved[2])
