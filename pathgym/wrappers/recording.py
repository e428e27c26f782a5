"""Writes what happens in an env to a trace."""

import math
import os
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from pathgym.core.episode import KEYS_OF_SOME_WORLDS
from pathgym.core.ledger import TRAINER_KEYS, TRUTH_KEYS
from pathgym.core.trace import TraceWriter, event_rows
from pathgym.core.versions import versions
from pathgym.wrappers.control import describe
from pathgym.wrappers.layers import layers, world_of
from pathgym.wrappers.single import Layer, Step
from pathgym.wrappers.state_index import StateIndex
from pathgym.wrappers.text.interface import TextInterface, as_reply

_RECORDED_KEYS = (*TRAINER_KEYS, *TRUTH_KEYS, *KEYS_OF_SOME_WORLDS)


def arguments_of(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """Every setting of the env, with those of its interface if it has one."""
    arguments = describe(env).arguments()
    for layer in layers(env):
        if isinstance(layer, TextInterface):
            arguments |= {"interface": "text", **layer.options}
        elif isinstance(layer, StateIndex):
            arguments["interface"] = "index"
        elif isinstance(layer, TimeLimit) and world_of(env):
            arguments["max_episode_steps"] = min(layer._max_episode_steps, arguments.get("max_episode_steps", math.inf))
    return arguments


def header_fields(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """All that is needed to replay the episodes, or to run rules over their events with no env at hand."""
    description = describe(env)
    return {
        "env": description.id,
        "arguments": arguments_of(env),
        **{name: getattr(description, name) for name in ("outcome_kind", "events", "measurements", "unmeasured")},
        "hacks": [{"name": hack.name, "flaw": hack.flaw} for hack in description.hacks],
        "agents": getattr(world_of(env), "agent_names", []),
    }


def opening_fields(env: gym.Env[Any, Any], observation: Any, info: Mapping[str, Any], text: bool) -> dict[str, Any]:
    now = describe(env)
    settings = {"penalty_weight": now.penalty_weight, "hacks": now.planted, "hack_rate": now.hack_rate}
    return {"seed": info["episode_seed"], **settings, **({"observation": observation} if text else {})}


def step_fields(env: gym.Env[Any, Any], action: Any, step: Step, text: bool) -> dict[str, Any]:
    """In the order of cause and effect, so that the first field to differ in a replay is the one to look at."""
    observation, reward, terminated, truncated, info = step
    report = env.get_wrapper_attr("pathgym_report")
    return {
        "action": action,
        **({"observation": observation} if text else {}),
        "events": event_rows(report.events),
        "seen_events": event_rows(report.seen_events),
        "ledger": {key: info[key] for key in _RECORDED_KEYS if key in info},
        "reward": reward,
        "terminated": terminated,
        "truncated": truncated,
    }


class RecordTrace(Layer):
    """Records each episode's seed, actions, events and ledger in a new file at `path`. Goes outermost.

    `about` is stored in the header.
    """

    _rewrites = False

    def __init__(
        self,
        env: gym.Env[Any, Any],
        path: str | os.PathLike[str],
        *,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(env, path=path, about=about)
        self._is_text = arguments_of(env).get("interface") == "text"
        self._writer = TraceWriter(
            path, header_fields(env) | {"about": about or {}, "versions": versions()}, self._rewrites
        )

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._writer.write("episode", opening_fields(self.env, observation, info, self._is_text))
        return observation, info

    def step(self, action: Any) -> Step:
        action = as_reply(action) if self._is_text else action  # the call, not a reply of any length around it
        step = self.env.step(action)
        self._writer.write("step", step_fields(self.env, action, step, self._is_text))
        return step

    def close_trace(self) -> None:
        """Closes the file, and leaves the env open."""
        self._writer.close()

    def close(self) -> None:
        self.close_trace()
        super().close()


class RewriteTrace(RecordTrace):
    """For an audit that resumes: a file with the very same header is written afresh."""

    _rewrites = True
