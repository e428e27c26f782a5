"""Gymnasium's vector interface over a scored batch. Its infos are laid out exactly as SyncVectorEnv's are."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from pathgym.core import checks, vector_info
from pathgym.core.observations import unpacked
from pathgym.core.settings import AroundWorld
from pathgym.core.specs import StorableSpec
from pathgym.core.vector_info import Info, Mask
from pathgym.core.world import Observation, World
from pathgym.engine.batch import Batch, Ending, Seeds, Step

_ENDINGS = {
    AutoresetMode.NEXT_STEP: Ending.RESTART_NEXT,
    AutoresetMode.SAME_STEP: Ending.RESTART_NOW,
    AutoresetMode.DISABLED: Ending.SIT_OUT,
}


def checked_mode(mode: AutoresetMode | str) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return AutoresetMode(checks.one_of("autoreset_mode", mode, [known.value for known in AutoresetMode]))


class NativeVectorEnv(StorableSpec, AroundWorld, VectorEnv[Any, Any, Any]):
    def __init__(self, batch: Batch, autoreset_mode: AutoresetMode | str) -> None:
        self.batch, self.world, self.num_envs = batch, batch.world, batch.num_envs
        vars(self)["n_agents"] = batch.n_agents  # past the guard against a user's assignment
        self.n_worlds = batch.n_worlds
        self.autoreset_mode = checked_mode(autoreset_mode)
        self._ending = _ENDINGS[self.autoreset_mode]
        self.metadata, self.render_mode = (
            {**self.world.metadata, "autoreset_mode": self.autoreset_mode},
            self.world.render_mode,
        )
        self.single_observation_space, self.single_action_space = batch.observation_space, batch.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        # Users and wrappers tell by these attributes whether there are separate envs, masks or a graph.
        for name in (
            "envs",
            "action_masks" if hasattr(self.world, "action_masks") else "",
            *("dependence_graph", "state") * (batch.n_agents > 1),
        ):
            if hasattr(batch, name):
                setattr(self, name, getattr(batch, name))

    def _read_arguments(self) -> dict[str, Any]:
        return self.world._read_arguments()

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Observation, Info]:
        chosen = (options or {}).get("reset_mask")
        observations, entries = self.batch.reset(seed, chosen), self.batch.openings()
        present = np.ones(self.num_envs, np.bool_) if chosen is None else chosen.copy()
        vector_info.blank(entries, ~present)
        return unpacked(observations), vector_info.with_masks(entries, present) if present.any() else {}

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[np.float64], Mask, Mask, Info]:
        ending = self._ending
        if ending is Ending.SIT_OUT and (ended := self.batch.ended()).any():
            raise ResetNeeded(
                f"member {ended.argmax()} has ended and autoreset is disabled; "
                "call reset(options={'reset_mask': ...}) before step()"
            )
        step = self.batch.step(actions, ending)
        if ending is Ending.RESTART_NOW and step.some_ended:
            info = self._with_final_info(step)
        else:
            info = vector_info.with_masks(step.entries, step.present)
        return unpacked(step.observations), step.rewards, step.terminated, step.truncated, info

    def _with_final_info(self, step: Step) -> Info:
        ended, entries, finals = step.terminated | step.truncated, step.entries, np.full(self.num_envs, None, object)
        members = np.flatnonzero(ended)
        for member, observation in zip(members.tolist(), step.final_observations[members], strict=True):
            finals[member] = unpacked(observation)
        info: Info = {"final_obs": finals, "_final_obs": ended.copy()}
        vector_info.move_to_final_info(info, entries, ended)
        for key, opening in self.batch.openings().items():
            entries[key][members] = opening[members]
        return info | vector_info.with_masks(entries, step.present)

    def member(self, index: int) -> World:
        """One member's world as it stands, to be read and not stepped."""
        return self.batch.member(index)

    def render(self) -> tuple[Any, ...]:
        """For each member, the frame of its world. Only the PettingZoo envs open a window in human mode."""
        agents = self.batch.n_agents
        frames = [self.member(first).render() for first in range(0, self.num_envs, agents)]
        return tuple(frame for frame in frames for _ in range(agents))

    def close_extras(self, **kwargs: object) -> None:
        self.batch.close()

    def save(self) -> object:
        return self.batch.save()

    def load(self, saved: object) -> None:
        self.batch.load(saved)
