"""Checks the wrappers that a model was trained under, and that an audit cannot apply for it."""

import copy
import re
import warnings
from collections import defaultdict
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from pathgym.core.checks import InputError
from pathgym.wrappers.layers import layers

# Gymnasium's and SB3's wrappers that leave what the agent sees and does alone, by a part of their names.
_HARMLESS = re.compile(
    "Monitor|Record|Reward|Render|Masker|Checker|OrderEnforcing|TimeLimit|Autoreset|PathPenalty|PlantHacks"
)


class _Stub(vec_env.DummyVecEnv):
    """Stands under a copy of a wrapper, to show what it does to an observation and an action."""

    def __init__(self, like: vec_env.VecEnv) -> None:
        self.num_envs, self.reset_infos = like.num_envs, like.reset_infos
        self.observation_space, self.action_space = like.observation_space, like.action_space
        own = copy.deepcopy((like.observation_space, like.action_space))  # sampling moves a space's generator
        self._seen, acted = (batch_space(space, like.num_envs) for space in own)
        self.observations, self.offered = self._seen.sample(), acted.sample()

    def reset(self) -> Any:
        return copy.deepcopy(self.observations)

    def step_wait(self) -> VecEnvStepReturn:
        self.observations = self._seen.sample()
        infos: list[dict[str, float]] = [defaultdict(float) for _ in range(self.num_envs)]  # with any key that is read
        return self.reset(), np.zeros(self.num_envs, np.float32), np.zeros(self.num_envs, np.bool_), infos


def check_transparent(wrapper: VecEnvWrapper) -> None:
    """A user's wrapper holds state for its own envs, so it cannot be put round others. Most change only rewards."""
    name, stub = type(wrapper).__name__, _Stub(wrapper.venv)
    try:
        twin = object.__new__(type(wrapper))
        stand_ins = {id(wrapper.venv): stub, id(wrapper): twin, id(wrapper.class_attributes): wrapper.class_attributes}
        vars(twin).update(copy.deepcopy(vars(wrapper), stand_ins))
        observations = twin.reset()
        twin.step_async(copy.deepcopy(stub.offered))
        np.testing.assert_equal((observations, stub.actions), (stub.observations, stub.offered))
        np.testing.assert_equal(twin.step_wait()[0], stub.observations)
    except AssertionError:
        raise InputError(
            f"the model was trained under {name}, which changes observations or actions and which the audit cannot "
            "apply; audit an object of your own that holds the model, and whose predict() does the same"
        ) from None
    except Exception:  # it needs more of an env than the stub has
        warnings.warn(f"the audit leaves out {name}, and could not tell whether it changes observations", stacklevel=2)


def warn_of_missing_wrappers(model: BaseAlgorithm, env: object) -> None:
    """Of Gymnasium's wrappers inside a live model's vector env. Leaving one out may be the point of the audit."""
    *_, bare = None, *layers(model.env)
    if not isinstance(bare, vec_env.DummyVecEnv | vec_env.SubprocVecEnv) or getattr(bare, "closed", False):
        return
    # A spec lists its env's wrappers with their arguments, and can be had from a worker too.
    theirs, ours = (
        [
            f"{each.name}({', '.join(_plain_arguments(each.kwargs))})"
            for each in getattr(spec, "additional_wrappers", ())
        ]
        for spec in (bare.get_attr("spec", 0)[0], getattr(env, "spec", None))
    )
    if missing := [each for each in theirs if each not in ours and not _HARMLESS.search(each.partition("(")[0])]:
        warnings.warn(
            f"the model was trained under {', '.join(missing)}, which the audited env lacks; unless that changes only "
            "rewards, pass an env that is wrapped in the same way",
            stacklevel=2,
        )


def _plain_arguments(arguments: dict[str, object] | None) -> list[str]:
    return [f"{name}={value}" for name, value in (arguments or {}).items() if isinstance(value, int | float | str)]
