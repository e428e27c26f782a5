"""The env that is audited or checked, however the user named it."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv
from pettingzoo import AECEnv, ParallelEnv

from pathgym.adapters.pettingzoo import ParallelTeam, TurnTakingTeam
from pathgym.adapters.team_as_one import TeamAsOne
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.registry import checked_id, is_team, make_batch, make_one_team, make_single
from pathgym.wrappers.control import arguments_to_remake, describe
from pathgym.wrappers.layers import world_of
from pathgym.wrappers.parallel.as_one import ParallelAsOne
from pathgym.wrappers.text.team import TextTeam
from pathgym.wrappers.trace_fields import agent_names_of, arguments_of

_NOT_IN_BATCHES = {"interface", "max_episode_steps", "events"}  # the members would share one `events`, and its memory


class Subject:
    """`env` is always one Gymnasium env. A team's has an axis for the agent, and its `agent_names` are not empty."""

    def __init__(self, env: object, env_kwargs: Mapping[str, object] | None = None) -> None:
        self._kwargs = dict(env_kwargs or {})
        # Only a team's policies read its words. Its episodes are played and stored as numbers.
        self.is_worded = isinstance(env, TextTeam)
        if isinstance(env, str) and "interface" in self._kwargs and is_team(checked_id(env, teams=True)):
            self.is_worded = checks.one_of("interface", self._kwargs.pop("interface"), ("discrete", "text")) == "text"
        if isinstance(env, ParallelTeam | TurnTakingTeam | TextTeam) and not self._kwargs:  # a batch takes its place
            env, self._kwargs = describe(env).id, arguments_to_remake(env)
        elif isinstance(env, ParallelEnv | AECEnv) and not self._kwargs:
            env = ParallelAsOne(env)
        if not (isinstance(env, str) or (isinstance(env, gym.Env) and not self._kwargs)):
            raise InputError(
                "expected an id, with env_kwargs if needed; or one env, and not a batch, that is made already"
            )
        if self._kwargs.get("max_episode_steps") is not None:
            checks.integer("max_episode_steps", self._kwargs["max_episode_steps"], 1)
        self._given = env
        self.description, self.arguments = describe(self.env), arguments_of(self.env)
        self.agent_names, self.has_id = agent_names_of(self.env), isinstance(env, str)
        is_ours = self.has_id and world_of(self.env) is not None
        self.has_batches = is_ours and not self.arguments.keys() & _NOT_IN_BATCHES

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "env"}

    @functools.cached_property
    def env(self) -> Any:
        return self.remade() if isinstance(self._given, str) else self._given

    def remade(self, **changes: object) -> gym.Env:
        """A new single env, from the id."""
        env_id, kwargs = checked_id(str(self._given), teams=True), self._kwargs | changes
        return TeamAsOne(make_one_team(env_id, **kwargs)) if is_team(env_id) else make_single(env_id, **kwargs)

    def batch(self, count: int) -> VectorEnv:
        make: Callable[..., VectorEnv] = make_batch
        return make(str(self._given), count, **self._kwargs)
