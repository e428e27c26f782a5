"""Shows a parallel env with a ledger as one Gymnasium env, for the tools that play, record and replay episodes."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import gymnasium as gym
import numpy as np
from gymnasium.core import RenderFrame
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Start, Step
from pathgym.wrappers.control import down_to_ledger
from pathgym.wrappers.parallel.penalty import PathPenalty
from pathgym.wrappers.parallel.per_agent import AgentEnv, ByAgent, JointStep, mask_in
from pathgym.wrappers.tapping import Began, LedgerTap


class Seat(AgentEnv):
    """An agent as its policy sees it: its spaces, and `action_masks` while the env gives it a mask."""

    mask: ArrayLike | None = None

    @property
    def action_masks(self) -> Callable[[], ArrayLike]:
        if (mask := self.mask) is None:
            raise AttributeError("action_masks")
        return lambda: np.asarray(mask, np.bool_)


class ParallelAsOne(gym.Env):
    """Observations and actions are lists over the agents, with None for one that has left. The info is the ledger's."""

    first: tuple[ByAgent, ByAgent]  # what the env itself last returned
    latest: JointStep

    def __init__(self, env: object) -> None:
        ledger = down_to_ledger(env)[-1]
        if not isinstance(env, ParallelEnv) or not isinstance(ledger, PathPenalty):
            raise InputError(
                "a PettingZoo env must be a parallel one with pathgym.wrappers.parallel.PathPenalty in its stack, or a "
                "pathgym team as pettingzoo.make gave it, with no wrapper"
            )
        if list(env.possible_agents) != ledger.possible_agents:
            raise InputError(f"a wrapper of {env} changes the agents, so they are not those that have ledgers")
        self.env, self.seats = env, [Seat(env, agent) for agent in env.possible_agents]
        self.metadata, self.render_mode = getattr(env, "metadata", {}), getattr(env, "render_mode", None)
        self._info: Info = {}

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("observation_space", "action_space"):
            raise InputError(
                "this takes one agent or a pathgym team; any other parallel env can be audited and compared"
            )
        raise AttributeError(name)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        with (tap := LedgerTap(self)).listening():
            self.first = self.env.reset(seed=seed, options=options)
        return self._observe(tap, *self.first), self._info

    def step(self, action: Sequence[object]) -> Step:
        acting = set(self.env.agents)
        actions = {seat.agent: own for seat, own in zip(self.seats, action, strict=True) if seat.agent in acting}
        with (tap := LedgerTap(self)).listening():
            observations, rewards, _, truncations, infos = self.latest = self.env.step(actions)
        paid, ended = np.array([rewards.get(seat.agent, 0.0) for seat in self.seats], float), not self.env.agents
        cut_short = ended and any(truncations.values())
        return self._observe(tap, observations, infos), paid, ended and not cut_short, cut_short, self._info

    def _observe(self, tap: LedgerTap, observations: ByAgent, infos: ByAgent) -> list[object]:
        for heard in tap.heard[-1:]:
            self._info = heard.info if isinstance(heard, Began) else heard.step[4]
        for seat in self.seats:
            seat.mask = mask_in(observations.get(seat.agent), infos.get(seat.agent))
        acting = set(self.env.agents)
        return [observations[seat.agent] if seat.agent in acting else None for seat in self.seats]

    def render(self) -> RenderFrame | list[RenderFrame] | None:
        return self.env.render()
