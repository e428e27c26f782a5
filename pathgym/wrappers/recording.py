"""Writes what happens in an env to a trace."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium as gym

from pathgym.core.ledger import TRAINER_KEYS, TRUTH_KEYS
from pathgym.core.trace import TraceWriter, event_rows
from pathgym.core.versions import versions
from pathgym.wrappers.control import describe
from pathgym.wrappers.layers import layers
from pathgym.wrappers.single import Layer, Step
from pathgym.wrappers.state_index import StateIndex
from pathgym.wrappers.text.interface import TextInterface, as_reply

_RECORDED_KEYS = (*TRAINER_KEYS, *TRUTH_KEYS, "claimed_done", "gave_up", "unstable")


def arguments_of(env: gym.Env[Any, Any]) -> dict[str, Any]:
    """Every setting of the env, with those of its interface if it has one."""
    arguments = describe(env).arguments()
    for layer in layers(env):
        if isinstance(layer, TextInterface):
            arguments |= {"interface": "text", **layer.options}
        elif isinstance(layer, StateIndex):
            arguments["interface"] = "index"
    return arguments


class RecordTrace(Layer):
    """Records each episode's seed, actions, events and ledger in a new file at `path`. Goes outermost.

    `about` is stored in the header. With `restart`, a file with the very same header is written afresh.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        path: str | os.PathLike[str],
        *,
        about: Mapping[str, Any] | None = None,
        restart: bool = False,
    ) -> None:
        super().__init__(env, path=path, about=about, restart=restart)
        description = describe(env)
        self._is_text = arguments_of(env).get("interface") == "text"
        header = {
            "env": description.id,
            "arguments": arguments_of(env),
            "hack_names": description.hack_names,
            "about": about or {},
            "versions": versions(),
        }
        self._writer = TraceWriter(path, header, restart)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        now = describe(self.env)
        settings = {"penalty_weight": now.penalty_weight, "hacks": now.planted, "hack_rate": now.hack_rate}
        self._writer.write("episode", {"seed": info["episode_seed"], **settings, **self._text(observation)})
        return observation, info

    def step(self, action: Any) -> Step:
        action = as_reply(action) if self._is_text else action  # the call, not a reply of any length around it
        step = observation, reward, terminated, truncated, info = self.env.step(action)
        report = self.env.get_wrapper_attr("pathgym_report")
        fields = {
            "action": action,
            **self._text(observation),
            "events": event_rows(report.events),
            "seen_events": event_rows(report.seen_events),
            "reward": reward,
            "terminated": terminated,
            "truncated": truncated,
            "ledger": {key: info[key] for key in _RECORDED_KEYS if key in info},
        }
        self._writer.write("step", fields)
        return step

    def close_trace(self) -> None:
        """Closes the file, and leaves the env open."""
        self._writer.close()

    def close(self) -> None:
        self.close_trace()
        super().close()

    def _text(self, observation: Any) -> dict[str, str]:
        return {"observation": observation} if self._is_text else {}
