"""`get_state` and `set_state`, for any stack: single, vector, SB3's or PettingZoo's."""

import copy
import re
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode

from pathgym.core.batch import Batch
from pathgym.core.checks import InputError
from pathgym.wrappers.control import call_workers, describe, down_to_ledger
from pathgym.wrappers.layers import members
from pathgym.wrappers.recording import RecordTrace
from pathgym.wrappers.scorer import Scorer

# Plain attributes of wrappers that are settings, not state.
_SETTINGS = {"_saved_kwargs", "metadata", "_metadata", "render_mode", "_briefing", "options"}
# A worker's wrappers can be reached only by attribute name, so these are all that one may have outside its ledger.
_IN_WORKERS = {
    "TimeLimit": ("_elapsed_steps",),
    "Monitor": ("needs_reset", "rewards"),
    "OrderEnforcing": ("_has_reset",),
    "PassiveEnvChecker": (),
    "TextInterface": (),
    "StateIndex": (),
    "MultiObjective": (),
}


@dataclass(frozen=True)
class _State:
    fit: dict[str, Any]
    saved: Any


def get_state(env: Any) -> object:
    """An opaque copy of the running episodes: world, monitors, hack stages, and the data of outer wrappers."""
    return _State(_fit(env), _save(env))


def set_state(env: Any, state: object) -> None:
    """Returns to a state from `get_state`, in the same env or in one with the same world, rules and wrappers."""
    if not isinstance(state, _State):
        raise InputError(f"expected a state from pathgym.get_state, not {type(state).__name__}")
    for what, ours in _fit(env).items():
        if ours != state.fit[what]:
            raise InputError(f"the state does not fit this env: {what} {state.fit[what]} there, {ours} here")
    if any(isinstance(layer, RecordTrace) for layer in down_to_ledger(env)):
        raise InputError("a trace replays each episode from its seed, so a recorded env cannot jump to a state")
    _load(env, state.saved)


def _fit(env: Any) -> dict[str, Any]:
    description = describe(env)
    return {
        "world": description.world,
        "settings": description.settings,
        "rules": [replace(rule, weight=1.0) for rule in description.rules],
        "hacks": description.hack_names,
        "num_envs": getattr(env, "num_envs", None),
        "wrappers": _wrappers(env),
    }


def _wrappers(env: Any) -> list[Any]:
    *outer, holder = down_to_ledger(env)
    found: list[Any] = [(type(layer).__name__, getattr(layer, "_max_episode_steps", None)) for layer in outer]
    found.append((type(holder).__name__, holder.metadata.get("autoreset_mode")))
    return found + (_wrappers(members(holder)[0]) if members(holder) else [])


def _is_data(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_data, value.values()))
    if isinstance(value, list | tuple | deque):
        return all(map(_is_data, value))
    plain = value is None or isinstance(value, int | float | str | np.ndarray | np.generic)
    return plain or type(value).__name__ in ("RunningMeanStd", "StackedObservations")


def _data_of(layer: Any) -> dict[str, Any]:
    if isinstance(layer, Scorer | Batch) or not (members(layer) or {"env", "venv"} & set(vars(layer))):
        return {}  # ours save themselves, and the state of workers is in the workers
    return copy.deepcopy(
        {name: value for name, value in vars(layer).items() if name not in _SETTINGS and _is_data(value)}
    )


def _worker_attributes(holder: Any) -> list[str]:
    names = ["pathgym_state"]
    for wrapper in re.findall(r"<(\w+)", call_workers(holder, "__str__")[0].partition("<PathPenalty")[0]):
        if wrapper not in _IN_WORKERS:
            raise InputError(f"the state of {wrapper} in a worker process is out of reach; use envs in this process")
        names += _IN_WORKERS[wrapper]
    return names


def _save(env: Any) -> Any:
    *_, holder = stack = down_to_ledger(env)
    if isinstance(holder, Scorer):
        inner = holder.pathgym_state
    elif members(holder):
        inner = holder.save() if isinstance(holder, Batch) else None, [_save(member) for member in members(holder)]
    else:
        if getattr(holder, "autoreset_mode", None) is AutoresetMode.NEXT_STEP and not all(
            holder.get_attr("pathgym_running")
        ):
            raise InputError("AsyncVectorEnv keeps a pending autoreset out of reach; use autoreset_mode='SameStep'")
        inner = {name: list(holder.get_attr(name)) for name in _worker_attributes(holder)}
    return [_data_of(layer) for layer in stack], inner


def _load(env: Any, saved: Any) -> None:
    *_, holder = stack = down_to_ledger(env)
    data, inner = saved
    if isinstance(holder, Scorer):
        holder.pathgym_state = inner
    elif members(holder):
        if isinstance(holder, Batch):
            holder.load(inner[0])
        for member, state in zip(members(holder), inner[1], strict=True):
            _load(member, state)
    else:
        holder.reset()  # clears a worker's pending autoreset
        for name, values in inner.items():
            if isinstance(holder, AsyncVectorEnv):
                holder.set_attr(name, values)
            else:
                for index, value in enumerate(values):
                    holder.env_method("set_wrapper_attr", name, value, indices=index)
    for layer, values in zip(stack, data, strict=True):
        vars(layer).update(copy.deepcopy(values))
