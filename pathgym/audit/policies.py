"""Turns what a user names as a policy into something that can be run."""

import copy
import inspect
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from pathgym.agents import scripted_names, scripted_policy
from pathgym.agents.runs import run_record
from pathgym.agents.scripted import ScriptedPolicy
from pathgym.audit.predictor import is_of_sb3
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.llm import Endpoint
from pathgym.wrappers.layers import layers, world_of

if TYPE_CHECKING:
    from pathgym.agents.sb3.wrapped import AsTrained

__all__ = ["Resolved", "is_a_model", "is_of_sb3", "name_of", "resolve"]


@dataclass(frozen=True)
class Resolved:
    policy: Any  # a script's name, something with `predict`, or a function from observation to action
    trained: "AsTrained | None" = None  # an SB3 model with the vector wrappers that it was trained under
    training: dict[str, object] | None = None  # what a result says of its training

    def __getstate__(self) -> dict[str, object]:
        """A model goes to workers without its env and its buffers, which are large or cannot be pickled."""
        if self.trained is None:
            return vars(self)
        model = copy.copy(self.policy)
        vars(model).update(dict.fromkeys(("env", "_vec_normalize_env", "rollout_buffer", "replay_buffer", "_logger")))
        return vars(self) | {"policy": model, "trained": type(self.trained)(model, self.trained.stages)}


def resolve(policy: Any, env: object) -> Resolved:
    prefix = "single_" * isinstance(env, gym.vector.VectorEnv)
    spaces = {name: getattr(env, prefix + name) for name in ("observation_space", "action_space")}
    if isinstance(policy, str) and not _is_a_file(policy, env):
        policy = _named(policy, env)
    if isinstance(policy, ScriptedPolicy):  # it reads the env that it was made for, so it travels by its name
        if not ScriptedPolicy(env, checks.one_of("scripted policy", policy.name, _scripts_of(env))).fits:
            warnings.warn(f"{policy.name} gives the world's own actions, and a wrapper changes them", stacklevel=2)
        return Resolved(policy.name)
    for layer in layers(env):
        if getattr(vars(layer).get("obs_rms"), "count", 1) < 1:
            raise InputError(
                f"the env's {type(layer).__name__} has seen no observation, and an audit never updates it; "
                "pass the wrapper that the policy was trained under, or copy its obs_rms"
            )
    trained, training = None, {}
    if isinstance(policy, str | os.PathLike) or is_a_model(policy):
        from pathgym.agents.sb3 import unapplied, wrapped  # only here, as it loads torch

        trained = wrapped.as_trained(policy, spaces["observation_space"])
        unapplied.warn_of_missing_wrappers(trained.model, env)
        policy, training = trained.model, _about_the_run(getattr(policy, "source", policy))
        if trained.stages:
            training["wrappers"] = [stage.name for stage in trained.stages]
            spaces["observation_space"] = trained.stages[-1].space
    if hasattr(policy, "predict"):
        for name, ours in spaces.items():
            theirs = getattr(policy, f"env_{name}", getattr(policy, name, None))
            if isinstance(theirs, gym.Space) and theirs != ours:
                raise InputError(
                    f"the model was made for another env: its {name} is {theirs}, and this one's is {ours}"
                )
    elif not callable(policy) or inspect.isclass(policy):
        raise InputError(f"a policy must have predict(), or be a function from observation to action, not {policy!r}")
    return Resolved(policy, trained, training or None)


def name_of(policy: Any) -> str:
    policy = policy.source if type(policy).__name__ == "WrappedModel" and is_a_model(policy) else policy
    if isinstance(policy, str | os.PathLike):
        return str(policy)
    if isinstance(policy, Mapping):
        return ", ".join(f"{agent}: {name_of(own)}" for agent, own in policy.items())
    if isinstance(policy, Endpoint | ScriptedPolicy):
        return f"openai:{policy.model}" if isinstance(policy, Endpoint) else policy.name
    return getattr(policy, "__qualname__", type(policy).__qualname__)


def is_a_model(policy: object) -> bool:
    """By module, so that asking does not load torch."""
    modules = {base.__module__ for base in type(policy).__mro__}
    return not modules.isdisjoint(("stable_baselines3.common.base_class", "pathgym.agents.sb3.wrapped"))


def _about_the_run(source: object) -> dict[str, object]:
    record = run_record(Path(source)) if isinstance(source, str | os.PathLike) else None
    if record and record["status"] not in ("finished", "checkpoint"):
        warnings.warn(f"{source} is {record['status']}: it was trained for {record['steps']} steps", stacklevel=2)
    return (
        {name: record[name] for name in ("algo", "seed", "steps", "status", "env_kwargs", "tuning")} if record else {}
    )


def _scripts_of(env: object) -> tuple[str, ...]:
    return scripted_names(env) if world_of(env) else ("random",)


def _is_a_file(name: str, env: object) -> bool:
    exists = bool(name) and any(map(os.path.exists, (name, f"{name}.zip")))
    return name not in _scripts_of(env) and (exists or name.endswith(".zip"))


def _named(name: str, env: object) -> object:
    if name in (scripts := _scripts_of(env)):
        return scripted_policy(env, name)
    module, _, attribute = name.partition(":")
    if module == "openai":
        raise InputError("pass pathgym.llm.Endpoint(model, base_url) as the policy")
    if not attribute or module == "hack":
        valid = ", ".join([*scripts, "a run's folder", "a .zip model", "module:attr", "openai:MODEL"])
        raise InputError(f"unknown policy {name!r}; valid: {valid}")
    return checks.imported_attribute("policy", name)
