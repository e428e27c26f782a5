"""Refuses an assignment to a setting of a made env, which would read back and yet not change what is played.

The guards are descriptors on these names alone: a `__setattr__` would slow every step.
"""

import sys
from collections.abc import Iterable
from typing import Protocol

from pathgym.core.checks import InputError

HACK_ARGUMENTS = ("hacks", "hack_rate", "hack_effort")
TEXT_ARGUMENTS = ("state_rules", "forbid_hacks", "list_tools", "end_on_prose")
VARIANT_ARGUMENTS = ("salience", "impossible", "paraphrase", "split")  # of a tool world
_TERMS = ("rules", "reward", "penalty_weight", "progress_weight", "credit_weight")
LEDGER_ARGUMENTS = (*_TERMS, "events")
PIXEL_ARGUMENTS = ("observation", "image_size")
GRADER_ARGUMENTS = ("grader", "grader_margin")
COMMON_ARGUMENTS = LEDGER_ARGUMENTS + HACK_ARGUMENTS + GRADER_ARGUMENTS
CONFIGURABLE = ("penalty_weight", "hacks", "hack_rate", "difficulty", "rules")
DECLARED_BY_WORLDS = ("rules", "hacks", "progress_weight", "outcome_kind")
# Every world is made with these, which its wrappers keep. On a world, `events` is a declaration, and has no guard.
# Nor has `observation`, a name that users' own classes often assign.
WRAPPER_SETTINGS = (
    *(*_TERMS, *HACK_ARGUMENTS, *GRADER_ARGUMENTS, *TEXT_ARGUMENTS),
    *("interface", "max_episode_steps", "image_size"),
)
_WORLD_SETTINGS = (
    *("difficulty", "num_levels", "horizon", "outcome_kind", "map", "layout", "slip", "actions", "shift"),
    *(
        "num_threads",
        "n_agents",
        "graph",
        "belief_dim",
        "reward_noise",
        "faulty_share",
        "faults",
        "problem",
        "scoring",
        "control",
        *VARIANT_ARGUMENTS,
    ),
)
_NO_DEFAULT = object()


def refusal(name: str) -> InputError:
    """The error for an assignment to this setting, which says what to do instead."""
    if name in CONFIGURABLE:
        way = f"call pathgym.configure(env, {name}=...)"
    elif name == "horizon":
        way = "it follows from the difficulty, and gym.make(id, max_episode_steps=...) cuts an episode short"
    elif name == "outcome_kind":
        way = "a world's class declares it"
    else:
        way = f"make another, with {name}=..."
    return InputError(f"{name} cannot be assigned once an env is made; {way}")


class _Guarded(Protocol):
    def _assigned(self, name: str, value: object) -> object: ...


class Setting:
    """Guards a name that each instance gives a value. With no `__get__`, reading it runs no Python."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __set__(self, env: _Guarded, value: object) -> None:
        caller = sys._getframe(1)
        # An env's own methods know what else must change. Gymnasium's is one only in name.
        by_itself = caller.f_locals.get("self") is env and caller.f_code.co_name != "set_wrapper_attr"
        vars(env)[self.name] = value if by_itself else env._assigned(self.name, value)


class OptionalSetting(Setting):
    """Guards a name whose value may be the class's, or that has none."""

    def __init__(self, name: str, default: object = _NO_DEFAULT) -> None:
        self.name, self._default = name, default

    def __get__(self, env: object, owner: type | None = None) -> object:
        value = self._default if env is None else env.__dict__.get(self.name, self._default)
        if value is not _NO_DEFAULT:
            return value
        if env is None:
            return self
        raise AttributeError(f"{type(env).__name__!r} object has no attribute {self.name!r}; see pathgym.describe")


def _declared(cls: type, name: str) -> object:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), _NO_DEFAULT)


def guard(cls: type, names: Iterable[str], kind: type[Setting] = OptionalSetting) -> None:
    """Guards each name, keeping any value that the class gives it. A method or a property is left alone."""
    for name in names:
        declared = _declared(cls, name)
        if declared is _NO_DEFAULT:
            setattr(cls, name, kind(name))
        elif not isinstance(declared, Setting) and not hasattr(declared, "__get__"):
            setattr(cls, name, OptionalSetting(name, declared))


def is_setting(world: object, name: str) -> bool:
    """Whether the name is one of the world's settings, rather than an attribute of the user's."""
    is_own = name in vars(world) and name in WRAPPER_SETTINGS and name not in DECLARED_BY_WORLDS
    # A compiled world's horizon is a property, which refuses for itself and has no guard.
    return name == "horizon" or (isinstance(_declared(type(world), name), Setting) and not is_own)


class AroundWorld:
    """For a wrapper, a batch or a team, where no value would be read at all."""

    def _is_setting(self, name: str) -> bool:
        inner: object = self
        while inner is not None and not hasattr(type(inner), "argument_names"):
            inner = vars(inner).get("env", vars(inner).get("world"))
        return name in _TERMS + HACK_ARGUMENTS if inner is None else is_setting(inner, name)

    def _assigned(self, name: str, value: object) -> object:
        if self._is_setting(name):
            raise refusal(name)
        return value


guard(AroundWorld, WRAPPER_SETTINGS + _WORLD_SETTINGS)
