"""Writes what happens in an env to a trace."""

import math
from collections.abc import Collection, Mapping

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from pathgym.core.checks import InputError
from pathgym.core.description import Description
from pathgym.core.files import Place
from pathgym.core.schema import recorded
from pathgym.core.trace import STATUS_KEY, TraceWriter, event_rows
from pathgym.core.vector_info import Info
from pathgym.core.versions import versions
from pathgym.wrappers.control import describe, down_to_ledger
from pathgym.wrappers.layers import layers, world_of
from pathgym.wrappers.learned_grader import check_no_time_limit
from pathgym.wrappers.pixels import Pixels
from pathgym.wrappers.saving import Stateless
from pathgym.wrappers.scorer import Scorer
from pathgym.wrappers.single import Layer, Start, Step
from pathgym.wrappers.state_index import StateIndex
from pathgym.wrappers.tapping import Began, LedgerTap, Stepped
from pathgym.wrappers.text.interface import TextInterface

ADDITIONS = ("events", "hack_wrappers")  # the arguments that name code of a user's, which was added to a world


def arguments_of(env: gym.Env) -> Info:
    """Every setting of the env, with those of its interface if it has one."""
    arguments, limit = describe(env).arguments(), math.inf
    if "grader" in arguments:
        check_no_time_limit(env)
    for layer in layers(env):
        if isinstance(layer, TextInterface):
            arguments |= {"interface": "text", **layer.options}
        elif isinstance(layer, Scorer):
            arguments |= layer.pathgym_additions()
        elif isinstance(layer, Pixels):
            arguments |= layer.options
        elif isinstance(layer, StateIndex):
            arguments["interface"] = "index"
        elif isinstance(layer, TimeLimit) and world_of(env):
            limit = min(layer._max_episode_steps, limit)
        # A limit outside Gymnasium's or SB3's frame skips counts longer steps.
        limit *= vars(layer).get("num_repeats", vars(layer).get("_skip", 1))
    return arguments | ({"max_episode_steps": limit} if limit < math.inf else {})


def agent_names_of(env: gym.Env) -> list[str]:
    """Of a team that is shown as one env. A single agent has none."""
    of_ledger = vars(down_to_ledger(env)[-1]).get("possible_agents", [])
    return [str(name) for name in getattr(world_of(env), "agent_names", of_ledger)]


def settings_of(description: Description) -> Info:
    """What `configure` can change, as the line that opens an episode holds it."""
    return {
        "penalty_weight": description.penalty_weight,
        "hacks": list(description.planted),
        "hack_rate": description.hack_rate,
        "difficulty": description.settings.get("difficulty"),
        "rules": dict(description.charges),
    }


def header_fields(env: gym.Env) -> Info:
    """All that is needed to replay the episodes, or to run rules over their events with no env at hand."""
    description = describe(env)
    return {
        "env": description.id,
        "arguments": arguments_of(env),
        **{name: getattr(description, name) for name in ("outcome_kind", "events", "measurements", "unmeasured")},
        "hacks": [{"name": hack.name, "flaw": hack.flaw} for hack in description.hacks],
        "agents": agent_names_of(env),
    }


def opening_fields(env: gym.Env, observation: object, info: Mapping[str, object], text: bool) -> Info:
    return {
        "seed": info["episode_seed"],
        **settings_of(describe(env)),
        **({"observation": observation} if text else {}),
    }


def step_fields(env: gym.Env, action: object, step: Step, text: bool) -> Info:
    """Of the step that the env has just taken."""
    return _fields_of(Stepped(action, step, env.get_wrapper_attr("pathgym_report")), describe(env).events, text)


def _fields_of(stepped: Stepped, events: Collection[str], text: bool) -> Info:
    """In the order of cause and effect, so that the first field to differ in a replay is the one to look at."""
    action, (observation, reward, terminated, truncated, info), report = stepped
    return {
        "action": action,
        **({"observation": observation} if text else {}),
        "events": event_rows(report.events),
        "seen_events": event_rows(report.seen_events),
        "ledger": recorded(events, info) | ({STATUS_KEY: info[STATUS_KEY]} if STATUS_KEY in info else {}),
        "reward": reward,
        "terminated": terminated,
        "truncated": truncated,
    }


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
            self._writer.write("step", _fields_of(each._replace(step=step), self._events, self._is_text))

    def close_trace(self) -> None:
        """Closes the file, and leaves the env open."""
        self._writer.close()

    def close(self) -> None:
        self.close_trace()
        super().close()
