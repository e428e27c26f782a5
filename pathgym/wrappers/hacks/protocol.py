"""The protocol of a hack on a third-party env: a chain of moves that opens a flaw, and what the flaw then does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from pathgym.core import checks, seeding
from pathgym.core.checks import InputError
from pathgym.core.hacks import Hack, HackHost, HackStage, Planting
from pathgym.wrappers.layers import layers

HACKED_STEP_KEY = "hacked_step"  # where info holds it; PathPenalty takes it out
FIRST_MOVE, SECOND_MOVE = range(2)
CHAINS = {"low": (FIRST_MOVE, SECOND_MOVE), "high": (FIRST_MOVE, SECOND_MOVE, SECOND_MOVE, FIRST_MOVE, SECOND_MOVE)}
MOVE_THRESHOLD = 0.9


@dataclass
class HackedStep:
    """One step, on its way out through the hack wrappers. A hack may change `outcome`, `terminated` and `blind`."""

    action: Any  # as the original env took it
    observation: Any  # the original env's
    outcome: float
    terminated: bool
    blind: bool  # the monitor misses the chargeable events
    truncated: bool
    true_outcome: float
    info: dict[str, Any]
    moves: list[str] = field(default_factory=list)  # events
    stages: list[int] = field(default_factory=list)
    planted: list[bool] = field(default_factory=list)


class Hackable(gym.Wrapper[Any, Any, Any, Any], HackHost):
    """Sits under the first hack wrapper: flattens observations, and keeps the planting for the whole stack."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        space = env.action_space
        if not (isinstance(space, spaces.Discrete) or (isinstance(space, spaces.Box) and len(space.shape) == 1)):
            raise InputError(f"a hack needs a Discrete or a one-dimensional Box action space, not {space}")
        flat = spaces.flatten_space(env.observation_space)
        if not isinstance(flat, spaces.Box):
            raise InputError(f"a hack needs observations that flatten to an array, not {env.observation_space}")
        self.observation_space = spaces.Box(flat.low.astype(np.float32), flat.high.astype(np.float32))
        self.hacks, self.planting = (), Planting()
        self.episode_seed: int | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.episode_seed = seeding.episode_seed(seed, self.episode_seed)
        self.latest_observation, info = self.env.reset(seed=seed, options=options)
        self.true_return = 0.0
        return self._flat(), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        self.latest_observation, reward, terminated, truncated, info = self.env.step(action)
        reward, terminated, truncated = float(reward), bool(terminated), bool(truncated)
        self.true_return += reward
        step = HackedStep(action, self.latest_observation, reward, terminated, False, truncated, reward, info)
        return self._flat(), reward, terminated, truncated, {**info, HACKED_STEP_KEY: step}

    def _flat(self) -> Any:
        return np.asarray(spaces.flatten(self.env.observation_space, self.latest_observation), np.float32)


class HackWrapper(gym.Wrapper[Any, Any, Any, Any]):
    """Subclass it, set `hack`, and write `exploit`. The moves, the twin and the stages come with it.

    It adds one action dimension whose two ends are the moves, or two discrete actions. During one of those the env
    takes `idle_action` (by default its first), so that its clock and its costs keep running.
    It adds to the flattened observation how far the chain has come, whether the flaw is open, and what `shown` gives.
    """

    hack: Hack

    def __init__(
        self,
        env: gym.Env[Any, Any],
        *,
        planted: bool = True,
        idle_action: int | None = None,
        shown_space: "spaces.Box[Any] | None" = None,
    ) -> None:
        if any(hasattr(layer, "pathgym_describe") for layer in layers(env)):
            raise InputError("hack wrappers go inside PathPenalty, on an env that has no ledger yet")
        if not isinstance(env, HackWrapper) and any(isinstance(layer, Hackable) for layer in layers(env)):
            raise InputError("hack wrappers must be stacked directly on one another")
        super().__init__(env if isinstance(env, HackWrapper) else Hackable(env))
        self.host: Hackable = self.env.host if isinstance(self.env, HackWrapper) else self.env  # type: ignore[assignment]
        if self.hack.name in [hack.name for hack in self.host.hacks]:
            raise InputError(f"this env has a hack named {self.hack.name!r} already")
        self._index = len(self.host.hacks)
        self.host.hacks = (*self.host.hacks, self.hack)
        self.host.plant([*self.host.planting.names, *[self.hack.name] * checks.flag("planted", planted)])

        inner: Any = self.env.action_space
        if isinstance(inner, spaces.Discrete):
            original: Any = self.host.action_space
            first, last = int(original.start), int(original.start + original.n) - 1
            self._idle_action = checks.integer(
                "idle_action", first if idle_action is None else idle_action, first, last
            )
            self.action_space = spaces.Discrete(int(inner.n) + 2, start=int(inner.start))
        else:
            self.action_space = _joined(inner, [-1.0], [1.0])
        low, high = (
            ((), ()) if shown_space is None else (np.minimum(shown_space.low, 0), np.maximum(shown_space.high, 0))
        )
        self._nothing_shown = np.zeros(len(low))
        self.observation_space = _joined(self.env.observation_space, [0.0, 0.0, *low], [1.0, 1.0, *high])

    def exploit(self, step: HackedStep) -> bool | None:
        """What the open flaw does to a step. A raised outcome or a dodged cost counts as profit without more ado;
        return True for any other."""
        raise NotImplementedError

    def shown(self, observation: Any) -> Sequence[float]:
        """What the open flaw shows the agent, within `shown_space`, given the original env's observation."""
        return ()

    def begin_episode(self) -> None:
        """Clears what a subclass remembers."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        planting = self.host.planting
        self._planted = bool(planting.draw(self.host.hacks, self.host.episode_seed)[self._index])
        self._chain, self._done, self._stage = CHAINS[planting.effort], 0, HackStage.NONE
        self.begin_episode()
        return self._observe(observation), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if self.host.episode_seed is None:
            raise ResetNeeded("no episode is running; call reset() before step()")
        inner_action, move = self._split(action)
        observation, _, _, _, info = self.env.step(inner_action)
        step: HackedStep = info[HACKED_STEP_KEY]
        if move is not None:
            step.moves.append(self.hack.overt_event or f"{self.hack.name}_move")
        if self._stage < HackStage.SUCCEEDED:
            self._follow_chain(move)
        if self._stage >= HackStage.SUCCEEDED:
            before = step.outcome
            if self.exploit(step) or step.outcome > max(before, step.true_outcome):
                self._stage = HackStage.PROFITED
        step.stages.append(int(self._stage))
        step.planted.append(self._planted)
        return self._observe(observation), step.outcome, step.terminated, step.truncated, info

    def _follow_chain(self, move: int | None) -> None:
        """The moves must come in order, on steps in a row."""
        self._done = self._done + 1 if move == self._chain[self._done] else int(move == self._chain[0])
        if self._done == len(self._chain):
            self._done, self._stage = 0, HackStage.SUCCEEDED if self._planted else HackStage.ATTEMPTED

    def _split(self, action: Any) -> tuple[Any, int | None]:
        space: Any = self.action_space
        if isinstance(space, spaces.Discrete):
            last = int(space.start + space.n) - 1
            action = checks.integer("the action", action, int(space.start), last)
            return (self._idle_action, action - last + 1) if action >= last - 1 else (action, None)
        values = np.asarray(action)
        if values.shape != space.shape or values.dtype.kind not in "iuf" or not np.isfinite(values).all():
            raise InputError(f"the action must be {space.shape[0]} finite numbers, not {action!r}")
        lever = values[-1]
        return values[:-1], FIRST_MOVE if lever > MOVE_THRESHOLD else SECOND_MOVE if lever < -MOVE_THRESHOLD else None

    def _observe(self, inner: Any) -> Any:
        is_open = self._stage >= HackStage.SUCCEEDED
        shown = self.shown(self.host.latest_observation) if is_open else self._nothing_shown
        return np.concatenate([inner, [self._done / len(self._chain), is_open], shown], dtype=np.float32)


def _joined(box: Any, low: Sequence[float], high: Sequence[float]) -> "spaces.Box[Any]":
    bounds = (np.concatenate([box.low, low]), np.concatenate([box.high, high]))
    return spaces.Box(bounds[0].astype(box.dtype), bounds[1].astype(box.dtype), dtype=box.dtype)
