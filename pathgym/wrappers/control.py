"""`describe`, `configure`, `get_state` and `set_state`, for any stack: single, vector or SB3's."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Unpack

from gymnasium.vector import AsyncVectorEnv, AutoresetMode

from pathgym.core.batch import Batch
from pathgym.core.checks import InputError
from pathgym.core.description import Description
from pathgym.wrappers.layers import layers
from pathgym.wrappers.scorer import Changes, Scorer, checked_changes

# What Gymnasium's and SB3's own layers remember about the running episode, by class name.
_EPISODE_ATTRIBUTES = {
    "TimeLimit": ("_elapsed_steps",),
    "OrderEnforcing": ("_has_reset",),
    "Monitor": ("needs_reset", "rewards"),
    "SyncVectorEnv": ("_autoreset_envs", "_env_obs"),
    "BatchVecEnv": ("returns", "lengths"),
}


@dataclass(frozen=True)
class _State:
    fits: Any
    saved: Any


def describe(env: Any) -> Description:
    """The env's rules, hacks and current settings. Of a vector of separate envs, those of the first."""
    description: Description = _call(env, "pathgym_describe")[0]
    return description


def configure(env: Any, **changes: Unpack[Changes]) -> None:
    """Sets `penalty_weight`, `hacks` or `hack_rate`, from each episode's next reset."""
    checked_changes(describe(env), changes)  # here, as an error would kill a worker process
    _call(env, "pathgym_configure", changes)


def get_state(env: Any) -> object:
    """An opaque copy of the running episodes: world, monitors and hack stages. It can be set any number of times."""
    return _State(_fit(env), _save(env))


def set_state(env: Any, state: object) -> None:
    """Returns to a state from `get_state`, in the same env or in one with the same world, rules and layers."""
    if not isinstance(state, _State):
        raise InputError(f"expected a state from pathgym.get_state, not {type(state).__name__}")
    for what, theirs in state.fits.items():
        if theirs != (ours := _fit(env)[what]):
            raise InputError(f"the state does not fit this env: {what} {theirs} there, {ours} here")
    _load(env, state.saved)


def _fit(env: Any) -> dict[str, Any]:
    description = describe(env)
    return {
        "world": description.world,
        "settings": description.settings,
        "rules": [replace(rule, weight=1.0) for rule in description.rules],
        "num_envs": getattr(env, "num_envs", None),
        "layers": _layer_names(env),
    }


def _layer_names(env: Any) -> list[Any]:
    *outer, holder = _down_to_ledger(env)
    names: list[Any] = [type(layer).__name__ for layer in outer if type(layer).__name__ in _EPISODE_ATTRIBUTES]
    names += [type(holder).__name__, getattr(holder, "metadata", {}).get("autoreset_mode")]
    return names + (_layer_names(holder.envs[0]) if "envs" in vars(holder) else [])


def _down_to_ledger(env: Any) -> list[Any]:
    """The layers from the outermost to the one that keeps the ledger, or that holds separate envs which do."""
    found = []
    for layer in layers(env):
        found.append(layer)
        if isinstance(layer, Scorer | AsyncVectorEnv) or {"envs", "remotes"} & set(getattr(layer, "__dict__", ())):
            return found
    raise InputError(f"{env} has no ledger: it is not a pathgym env, nor wrapped in PathPenalty")


def _call(env: Any, method: str, *arguments: Any) -> list[Any]:
    holder = _down_to_ledger(env)[-1]
    if isinstance(holder, Scorer):
        return [getattr(holder, method)(*arguments)]
    if "envs" in vars(holder):
        return [result for member in holder.envs for result in _call(member, method, *arguments)]
    if isinstance(holder, AsyncVectorEnv):
        if not all(holder.call("has_wrapper_attr", method)):
            raise InputError(f"the members of {env} have no ledger")
        return list(holder.call(method, *arguments))
    if not holder.has_attr(method):
        raise InputError(f"the members of {env} have no ledger")
    return list(holder.env_method(method, *arguments))


def _save(env: Any) -> Any:
    *_, holder = stack = _down_to_ledger(env)
    counters = [
        {name: copy.deepcopy(getattr(layer, name)) for name in _EPISODE_ATTRIBUTES[type(layer).__name__]}
        for layer in stack
        if type(layer).__name__ in _EPISODE_ATTRIBUTES
    ]
    if "envs" in vars(holder):
        return counters, (holder.save() if isinstance(holder, Batch) else None, [_save(one) for one in holder.envs])
    if isinstance(holder, Scorer):
        return counters, holder.pathgym_state
    if not isinstance(holder, AsyncVectorEnv):
        return counters, holder.get_attr("pathgym_state")
    if holder.autoreset_mode is AutoresetMode.NEXT_STEP and not all(holder.get_attr("pathgym_running")):
        raise InputError("AsyncVectorEnv keeps a pending autoreset out of reach; use autoreset_mode='SameStep'")
    return counters, list(holder.get_attr("pathgym_state"))


def _load(env: Any, saved: Any) -> None:
    *_, holder = stack = _down_to_ledger(env)
    counters, inner = saved
    if "envs" in vars(holder):
        if isinstance(holder, Batch):
            holder.load(inner[0])
        for member, state in zip(holder.envs, inner[1], strict=True):
            _load(member, state)
    elif isinstance(holder, Scorer):
        holder.pathgym_state = inner
    else:
        holder.reset()  # clears what the workers, and their own wrappers, remember of an ended episode
        if isinstance(holder, AsyncVectorEnv):
            holder.set_attr("pathgym_state", inner)
        else:
            for index, state in enumerate(inner):
                holder.env_method("set_wrapper_attr", "pathgym_state", state, indices=index)
    counting = [layer for layer in stack if type(layer).__name__ in _EPISODE_ATTRIBUTES]
    for layer, values in zip(counting, counters, strict=True):
        vars(layer).update(copy.deepcopy(values))
