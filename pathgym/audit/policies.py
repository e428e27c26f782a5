"""Turns what a user names as a policy into something that can be run."""

import inspect
import os
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pathgym.agents import scripted_names, scripted_policy
from pathgym.agents.scripted import ScriptedPolicy
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.llm import Endpoint
from pathgym.wrappers.layers import world_of


def resolve(policy: Any, env: Any) -> Any:
    """An object with `predict`, or a callable from observation to action."""
    if isinstance(policy, str | os.PathLike):
        policy = _load(policy, env)
    elif isinstance(policy, ScriptedPolicy):  # it reads the env that it was made for, which may be another
        policy = scripted_policy(env, policy.name)
    if hasattr(policy, "predict"):
        for space in ("observation_space", "action_space"):
            theirs = getattr(policy, space, None)
            ours = getattr(env, f"single_{space}" if isinstance(env, gym.vector.VectorEnv) else space)
            if isinstance(theirs, gym.Space) and theirs != ours:
                raise InputError(
                    f"the model was made for another env: its {space} is {theirs}, and this one's is {ours}"
                )
    elif not callable(policy) or inspect.isclass(policy):
        raise InputError(f"a policy must have predict(), or be a function from observation to action, not {policy!r}")
    return policy


def is_of_sb3(policy: Any) -> bool:
    return any(base.__module__.startswith("stable_baselines3") for base in type(policy).__mro__)


def name_of(policy: Any) -> str:
    if isinstance(policy, str | os.PathLike):
        return str(policy)
    if isinstance(policy, Endpoint | ScriptedPolicy):
        return f"openai:{policy.model}" if isinstance(policy, Endpoint) else policy.name
    return getattr(policy, "__qualname__", type(policy).__qualname__)


def _load(name: str | os.PathLike[str], env: Any) -> Any:
    scripts = scripted_names(env) if world_of(env) else ()
    if name in scripts:
        return scripted_policy(env, str(name))
    if not isinstance(name, str) or name.endswith(".zip") or (name and Path(name).exists()):
        from pathgym.agents.sb3 import load_model  # only here, as it loads torch

        return load_model(name)
    module, _, attribute = name.partition(":")
    if module == "openai":
        raise InputError("pass pathgym.llm.Endpoint(model, base_url) as the policy")
    if not attribute or module == "hack":
        valid = ", ".join([*scripts, "a run's folder", "a .zip model", "module:attr", "openai:MODEL"])
        raise InputError(f"unknown policy {name!r}; valid: {valid}")
    found: Any = checks.imported(module)
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise InputError(f"the module {module!r} has no attribute {attribute!r}")
        found = getattr(found, part)
    return found


class Predictor:
    """Runs SB3's `predict` over one batch of episodes, with its recurrent state, and masks if it takes them."""

    def __init__(self, model: Any, deterministic: bool, seed: int) -> None:
        if isinstance(space := getattr(model, "action_space", None), gym.Space):
            space.seed(seed)  # DQN draws its random moves from there
        self._model, self._deterministic = model, deterministic
        self._takes = set(inspect.signature(model.predict).parameters)
        if any(p.kind is p.VAR_KEYWORD for p in inspect.signature(model.predict).parameters.values()):
            self._takes |= {"state", "episode_start", "deterministic"}
        self._state: Any = None
        self._started = False

    @property
    def takes_masks(self) -> bool:
        return "action_masks" in self._takes

    @property
    def is_memoryless(self) -> bool:
        """Known once it has been called. Any other model might keep a memory for each row, out of sight."""
        return self._state is None and is_of_sb3(self._model)

    def __call__(self, observations: Any, count: int, masks: NDArray[np.bool_] | None) -> Any:
        offered = {
            "state": self._state,
            "episode_start": np.full(count, not self._started),
            "deterministic": self._deterministic,
            "action_masks": masks,
        }
        answer = self._model.predict(observations, **{key: offered[key] for key in offered if key in self._takes})
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError("predict() must return (actions, state), as SB3's does")
        (actions, self._state), self._started = answer, True
        return actions
