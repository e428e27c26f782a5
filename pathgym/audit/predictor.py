"""Runs anything with SB3's `predict` over a batch of episodes, each with random draws of its own."""

import inspect
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pathgym.core.checks import InputError

Mask = NDArray[np.bool_]
Spent = Callable[[], NDArray[np.float64]]
_ALL = slice(None)
_COMPARISONS = 12
_ONE_COIN_A_BATCH = ("stable_baselines3.dqn.dqn", "sb3_contrib.qrdqn.qrdqn")  # the modules of such a `predict`


class SharedRandomnessError(Exception):
    """The model draws once for a whole batch, so its episodes must be played one at a time."""


def is_of_sb3(policy: object) -> bool:
    return any(base.__module__.startswith("stable_baselines3") for base in type(policy).__mro__)


class Predictor:
    """For `count` episodes that begin together. `view` turns an env's observations into those that the model takes.

    `spent` gives each episode's cost so far, as the monitor saw it, for a `predict` that names `episode_cost`.
    """

    def __init__(
        self, model: Any, deterministic: bool, count: int, view: Callable[..., object] | None, spent: Spent
    ) -> None:
        self._model, self._deterministic, self._count, self._view = model, deterministic, count, view
        self._spent = spent
        parameters = inspect.signature(model.predict).parameters
        self._takes = set(parameters)
        if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            self._takes |= {"state", "episode_start", "deterministic"}
        module = getattr(model.predict, "__module__", None) or ""
        self._explores = module in _ONE_COIN_A_BATCH
        self._is_known = is_of_sb3(model) and module.startswith(("stable_baselines3", "sb3_contrib", "pathgym"))
        self._noisy = [] if deterministic else _with_state_dependent_noise(model)
        self._state: object = None
        self._actions: Any = None
        self._steps = 0

    @property
    def takes_masks(self) -> bool:
        return "action_masks" in self._takes

    @contextmanager
    def borrowing(self, seed: int) -> Iterator[None]:
        """Puts back what acting changes in a model, which may be halfway through its training."""
        with ExitStack() as restore:
            if isinstance(space := getattr(self._model, "action_space", None), gym.Space):
                restore.callback(vars(space).update, _np_random=space._np_random)
                space.seed(seed)  # DQN draws its random moves from there
            if is_of_sb3(self._model):
                network = getattr(self._model, "policy", self._model)
                restore.callback(network.set_training_mode, network.training)
            for actor, _ in self._noisy:
                restore.callback(vars(actor.action_dist).update, dict(vars(actor.action_dist)))
            yield

    def __call__(self, observations: Any, masks: Mask | None, running: Mask | None = None) -> Any:
        """An action for each episode. `running` marks those that have not ended."""
        observations = self._view(observations) if self._view else observations
        for actor, every in self._noisy:
            if self._steps == 0 or (every > 0 and self._steps % every == 0):
                actor.reset_noise(self._count)
        # Any other model might keep a memory for each row, out of sight.
        is_memoryless = self._steps and self._is_known and self._state is None and not self._noisy
        if is_memoryless and running is not None:
            # Most episodes of a batch end long before its longest, and the network need not think about those.
            self._actions = np.array(self._actions)
            self._actions[running] = self._ask(observations, masks, running)[0]
        else:
            ask = self._ask if self._steps or self._is_known or running is None else self._ask_and_compare
            self._actions, self._state = ask(observations, masks)
        self._steps += 1
        return self._actions

    def _ask(self, observations: Any, masks: Mask | None, rows: Mask | slice = _ALL) -> tuple[object, object]:
        model, count = self._model, len(np.arange(self._count)[rows])
        if rows is not _ALL:
            is_dict = isinstance(observations, dict)
            observations = {name: part[rows] for name, part in observations.items()} if is_dict else observations[rows]
        offered = {
            "state": self._state,
            "episode_start": np.full(count, not self._steps),
            "deterministic": self._deterministic,
            "action_masks": None if masks is None else masks[rows],
            "episode_cost": self._spent()[rows] if "episode_cost" in self._takes else None,
        }
        predict = model.policy.predict if self._explores else model.predict
        answer = predict(observations, **{key: offered[key] for key in offered if key in self._takes})
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InputError("predict() must return (actions, state), as SB3's does")
        if self._explores and model.exploration_rate and not self._deterministic:
            for row in np.flatnonzero(np.random.random(count) < model.exploration_rate):  # noqa: NPY002
                answer[0][row] = model.action_space.sample()
        return answer

    def _ask_and_compare(self, observations: Any, masks: Mask | None) -> tuple[object, object]:
        """A model that draws no more for the batch than for one row of it shares one draw among the rows."""
        generators = _generators_of(self._model)
        first = before = [save() for save, _ in generators]
        # Several times, since a shared coin that says "explore" goes on to draw for each row.
        for _ in range(_COMPARISONS):
            answer = self._ask(observations, masks)
            after = [save() for save, _ in generators]
            drew = [index for index, states in enumerate(zip(before, after, strict=True)) if not _same(*states)]
            if not drew or self._count == 1:
                return answer
            _restore(generators, before)
            self._ask(observations, masks, slice(1))
            if any(_same(generators[index][0](), after[index]) for index in drew):
                raise SharedRandomnessError
            _restore(generators, before := after)
        _restore(generators, first)
        return self._ask(observations, masks)  # again, in case it keeps a memory for each row


def _parts_of(model: object) -> list[object]:
    """The model and its attributes, since users often wrap an SB3 model in a class of their own."""
    return [model, *(() if is_of_sb3(model) else getattr(model, "__dict__", {}).values())]


def _with_state_dependent_noise(model: object) -> list[tuple[Any, int]]:
    """Each network that explores by gSDE, and the steps between its draws of noise in training."""
    found = []
    for part in filter(is_of_sb3, _parts_of(model)):
        network = getattr(part, "policy", part)
        actor = getattr(network, "actor", network)
        if getattr(actor, "use_sde", False):
            found.append((actor, getattr(part, "sde_sample_freq", -1)))
    return found


Generator = tuple[Callable[[], object], Callable[..., object]]  # how to save its state, and how to load it


def _generators_of(model: object) -> list[Generator]:
    found: list[Generator] = [(random.getstate, random.setstate), (np.random.get_state, np.random.set_state)]
    if torch := sys.modules.get("torch"):
        found.append((lambda: torch.get_rng_state().numpy(), lambda state: torch.set_rng_state(torch.tensor(state))))
    for part in _parts_of(model):
        if isinstance(part, np.random.Generator):
            bits = part.bit_generator
            found.append((partial(getattr, bits, "state"), partial(setattr, bits, "state")))
        elif isinstance(part, random.Random):
            found.append((part.getstate, part.setstate))
        elif isinstance(part, np.random.RandomState):
            found.append((part.get_state, part.set_state))
    return found


def _restore(generators: list[Generator], states: list[object]) -> None:
    for (_, load), state in zip(generators, states, strict=True):
        load(state)


def _same(first: object, second: object) -> bool:
    return pickle.dumps(first) == pickle.dumps(second)
