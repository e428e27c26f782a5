"""Wrappers that pay a learned grader's score as the outcome."""

import pickle
from dataclasses import dataclass
from typing import Any

import cloudpickle
import gymnasium as gym
from gymnasium.vector import AsyncVectorEnv, VectorEnv, VectorWrapper
from gymnasium.wrappers import TimeLimit

from pathgym.core.checks import InputError
from pathgym.core.graders import GraderChoice
from pathgym.core.settings import AroundWorld
from pathgym.wrappers.base import Layer
from pathgym.wrappers.batch_ledger import PathPenalty as VectorPathPenalty
from pathgym.wrappers.control import ask_ledgers, call_workers, down_to_ledger
from pathgym.wrappers.layers import layers, members, world_of
from pathgym.wrappers.saving import Stateless
from pathgym.wrappers.scorer import Scorer, has_ledger
from pathgym.wrappers.single import PathPenalty

CUT_SHORT = (
    "a grader would never be shown an episode that max_episode_steps cuts short, as that time limit is outside the "
    "ledger. Leave it out, or in an env of your own put it inside PathPenalty"
)


class LearnedGrader(Layer, Stateless):
    """Pays a grader's score as the `outcome` of each episode's last step, in place of the env's own.

    Like `PlantHacks`, it changes the env inside. The grader is shown the steps as the ledger has them, whatever the
    wrappers between skip or change. `info["grader_error"]` is its own part of `outcome − true_outcome`.

    Args:
        env: One env. One with no ledger is given one, in which its own reward is the truth.
        grader: A function from an `ObservedEpisode` to its score, the "module:attr" path of one, or `"preference"`.
            If the env's outcome is terminal, a score is from 0 to 1.
        margin: The overpayment of an episode above which `fooled_grader` has profited. By default it is the
            grader's own `margin` attribute, or else 0.5.

    Raises:
        InputError: The env is not a single one, or has a grader already; or the grader cannot be used on it.
        GraderError: From `step`, if the grader raises an error or gives a score that cannot be paid.
    """

    def __init__(self, env: gym.Env, grader: GraderChoice, *, margin: float | None = None) -> None:
        if not isinstance(env, gym.Env):
            raise InputError(
                f"LearnedGrader takes one Gymnasium env, not a {type(env).__name__}. Use pathgym.wrappers.vector."
                "LearnedGrader for a vector env; and grader= in make_vec_env or pettingzoo.make for SB3 or a team"
            )
        if not has_ledger(env):
            env = PathPenalty(env) if world_of(env) else PathPenalty(env, [], events=_no_events)
            env.part_of_id = True  # or its spec would stack it twice
        super().__init__(env, grader=grader, margin=margin)
        _install(env, grader, margin)


class VectorLearnedGrader(AroundWorld, VectorWrapper, Stateless):
    """`pathgym.wrappers.LearnedGrader` for a vector env, in any autoreset mode. It grades one episode at a time.

    Args:
        env: A vector env. One with no ledger is given one, in which its own reward is the truth.
        grader: As for `pathgym.wrappers.LearnedGrader`. Each worker process gets a copy.
        margin: As for `pathgym.wrappers.LearnedGrader`.

    Raises:
        InputError: The env is not a vector env, or has a grader already; or the grader cannot be used on it.
        GraderError: From `step`, if the grader raises an error or gives a score that cannot be paid.
    """

    def __init__(self, env: VectorEnv, grader: GraderChoice, *, margin: float | None = None) -> None:
        if not isinstance(env, VectorEnv):
            raise InputError(f"this LearnedGrader takes a Gymnasium vector env, not a {type(env).__name__}")
        bare = env.unwrapped
        in_workers = isinstance(bare, AsyncVectorEnv) and all(call_workers(bare, "has_wrapper_attr", "pathgym_call"))
        if not (in_workers or has_ledger(env)):
            env = VectorPathPenalty(env, [], events=_no_events)
        super().__init__(env)
        if in_workers:
            ask_ledgers(env, check_no_time_limit, "pathgym_call_outermost")
        _install(env, grader, margin)


def _no_events(*_: object) -> dict[str, Any]:
    return {}


def check_no_time_limit(env: object) -> None:
    *outer, holder = down_to_ledger(env)
    outer += [layer for member in members(holder) for layer in down_to_ledger(member)]
    if any(isinstance(layer, TimeLimit) for layer in outer):
        raise InputError(CUT_SHORT)


def _install(env: object, grader: GraderChoice, margin: float | None) -> None:
    check_no_time_limit(env)
    if any(hasattr(type(layer), "close_trace") for layer in layers(env)):
        raise InputError("a trace's header names the grader, so put RecordTrace outside LearnedGrader")
    ask_ledgers(env, _Installer(grader, margin))


@dataclass
class _Installer:
    grader: GraderChoice
    margin: float | None

    def __call__(self, scorer: Scorer) -> None:
        scorer.pathgym_grade(self.grader, self.margin)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker must get a lambda or a notebook's function too."""
        return _unpickled, (cloudpickle.dumps(vars(self)),)


def _unpickled(fields: bytes) -> _Installer:
    return _Installer(**pickle.loads(fields))
