"""Describes an env and its steps as the fields of a trace."""

import math
from collections.abc import Collection, Mapping

import gymnasium as gym
from gymnasium.wrappers import TimeLimit

from pathgym.core.description import Description
from pathgym.core.schema import recorded
from pathgym.core.trace import STATUS_KEY, event_rows
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Step
from pathgym.wrappers.control import describe, down_to_ledger
from pathgym.wrappers.layers import layers, world_of
from pathgym.wrappers.learned_grader import check_no_time_limit
from pathgym.wrappers.pixels import Pixels
from pathgym.wrappers.scorer import Scorer
from pathgym.wrappers.state_index import StateIndex
from pathgym.wrappers.tapping import Stepped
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
    return fields_of(Stepped(action, step, env.get_wrapper_attr("pathgym_report")), describe(env).events, text)


def fields_of(stepped: Stepped, events: Collection[str], text: bool) -> Info:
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
