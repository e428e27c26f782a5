"""Writes what happens in an env to a trace."""

from collections.abc import Mapping

import gymnasium as gym

from pathgym.core.checks import InputError
from pathgym.core.files import Place
from pathgym.core.trace import TraceWriter
from pathgym.core.vector_info import Info
from pathgym.core.versions import versions
from pathgym.wrappers.base import Layer, Start, Step
from pathgym.wrappers.control import describe
from pathgym.wrappers.saving import Stateless
from pathgym.wrappers.tapping import Began, LedgerTap, Stepped
from pathgym.wrappers.trace_fields import arguments_of, fields_of, header_fields, opening_fields


class RecordTrace(Layer, Stateless):
    """Records each episode's seed, actions, events and ledger. Goes outermost.

    The steps are those that the world took, whatever the wrappers between have skipped or changed.

    Args:
        env: One env with a ledger.
        path: A new file. It is gzipped if its name ends in `.gz`.
        about: Anything to store in the header.

    Raises:
        InputError: The env has no ledger, or a file is in the way.
        OutputError: The file cannot be written.
    """

    def __init__(
        self,
        env: gym.Env,
        path: Place,
        *,
        about: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(env, path=path, about=about)
        self._is_text, self._events = arguments_of(env).get("interface") == "text", describe(env).events
        self._writer = TraceWriter(path, header_fields(env) | {"about": about or {}, "versions": versions()})

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        observation, info = (tap := LedgerTap(self.env)).reset(seed, options)
        self._record(tap.heard, observation)
        return observation, info

    def step(self, action: object) -> Step:
        observation, _, terminated, truncated, _ = step = (tap := LedgerTap(self.env)).step(action)
        self._record(tap.heard, observation, terminated, truncated)
        return step

    def _record(
        self, heard: list[Began | Stepped], observation: object, ended: bool = False, cut: bool = False
    ) -> None:
        if self._is_text and len(heard) > 1:
            raise InputError("a trace holds every observation of a text env, and a wrapper has hidden one")
        last = max((index for index, each in enumerate(heard) if isinstance(each, Stepped)), default=None)
        for index, each in enumerate(heard):
            if isinstance(each, Began):
                self._writer.write("episode", opening_fields(self.env, observation, each.info, self._is_text))
                continue
            _, reward, terminated, truncated, info = each.step
            if index == last:  # an outer wrapper, such as a time limit, may have ended the episode
                truncated = truncated or cut or (ended and not terminated)
            step = observation, reward, terminated, truncated, info
            self._writer.write("step", fields_of(each._replace(step=step), self._events, self._is_text))

    def close_trace(self) -> None:
        """Closes the file, and leaves the env open."""
        self._writer.close()

    def close(self) -> None:
        self.close_trace()
        super().close()
