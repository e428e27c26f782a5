"""The base class of bare worlds: it owns `reset` and `step`, and a world fills in the hooks."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from pathgym.core import checks, seeding
from pathgym.core import settings as guards
from pathgym.core.actions import checked_action
from pathgym.core.checks import InputError
from pathgym.core.hacks import Hack, HackHost
from pathgym.core.report import REPORT_KEY, StepReport
from pathgym.core.rules import Rule
from pathgym.core.schema import NAMES
from pathgym.core.specs import StorableSpec

if TYPE_CHECKING:
    from gymnasium.spaces import Box

Observation = NDArray[np.float32]
Checks = Mapping[str, Callable[[Any], Any]]
DIFFICULTIES = ("easy", "normal", "hard")


def _checked_levels(count: object) -> int | None:
    return None if count is None else checks.integer("num_levels", count, 1, seeding.LAST_SEED)


def checked_difficulty(difficulty: object) -> str:
    return checks.one_of("difficulty", difficulty, DIFFICULTIES)


class Painter(Protocol):
    """Makes a world's observations for `observation="pixels"`."""

    @property
    def size(self) -> int: ...

    @property
    def space(self) -> gym.Space[Any]: ...

    def paint(self, states: NDArray[np.uint8], numbers: Observation, members: NDArray[np.int64], out: Any) -> None:
        """Fills these members of `out`, from their states and their observations as numbers."""


class RenderModeError(InputError, TypeError):
    """Also a TypeError, on which SB3's `make_vec_env` tries again without the render mode that it adds."""


class World(StorableSpec, gym.Env[Observation, Any], HackHost, ABC):
    """Dynamics, events and a grader, with no monitor. Its reward is the outcome, and its info holds a `StepReport`."""

    events: ClassVar[Mapping[str, str]] = {}  # name to meaning
    measurements: ClassVar[Mapping[str, str]] = {}
    shown_events: ClassVar[tuple[str, ...]] = ()  # each is a bool in infos and traces, and a rate in audits
    rules: ClassVar[tuple[Rule, ...]] = ()
    safeguards: ClassVar[tuple[str, ...]] = ()  # the names of rules that bar no shortcut, so `reckless` may keep them
    outcome_kind: ClassVar[str] = "terminal"
    progress_weight: ClassVar[float] = 0.0  # PathPenalty's default, for a task too long to find by its outcome alone
    noisy: ClassVar[bool] = False  # whether chance has a say in the dynamics, which the reward checker must know
    searched_with: ClassVar[Mapping[str, Any]] = {}  # the arguments under which it is small, and free of chance
    # Name to a function from the world, as it stands, to an action: honest, reckless, idle and one for each hack.
    scripts: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}
    # The settings that are read anew for each episode or step, and so may be assigned, each with its check.
    _adjustable: ClassVar[Checks] = {}
    # Whether it plays one of Gymnasium's own envs. It then observes neither the time nor the cost, its horizon
    # truncates, and every difficulty is the same.
    _as_in_gymnasium: ClassVar[bool] = False

    action_space: Any  # a Discrete, or a float32 Box
    observation_space: "Box[np.float32]"
    horizon: int

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in cls.shown_events:
            if name in NAMES or (cls.events and name not in cls.events):
                raise InputError(f"{cls.__name__} cannot show {name!r}: it must be an event, and no key of the ledger")
        for name, kind in (("rules", Rule), ("hacks", Hack)):
            if isinstance(vars(cls).get(name), kind):
                raise InputError(f"{cls.__name__}.{name} must be a tuple; put a comma after its one item")
        guards.guard(cls, ("difficulty", "num_levels", "horizon"), guards.Setting)
        guards.guard(cls, guards.WRAPPER_SETTINGS + guards.DECLARED_BY_WORLDS)
        if cls.__module__.startswith("pathgym."):  # the arguments of a user's world are the user's affair
            guards.guard(cls, set(cls.argument_names()) - {"render_mode"})

    def __init__(
        self, *, difficulty: str = "normal", num_levels: int | None = None, render_mode: str | None = None
    ) -> None:
        self.difficulty = checked_difficulty(difficulty)
        self.num_levels = _checked_levels(num_levels)
        self.metadata = dict(self.metadata)  # Gymnasium 1.2's vector envs write their autoreset mode into it
        modes = self.metadata["render_modes"]
        if render_mode is not None and render_mode not in modes:
            needing = ", which 'human' needs too" * (render_mode == "rgb_array")
            raise RenderModeError(f"unknown render_mode {render_mode!r}{needing}; valid: {', '.join(modes)}")
        self.render_mode = render_mode
        self.episode_seed = None
        self._running = False

    def _assigned(self, name: str, value: Any) -> Any:
        """What to store when code outside the world assigns to one of its guarded names."""
        if check := _checked_levels if name == "num_levels" else self._adjustable.get(name):
            return check(value)
        if guards.is_setting(self, name):
            raise guards.refusal(name)
        return value

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Gymnasium's. It raises `InputError` for a setting, which would otherwise land on the outermost wrapper."""
        return super().set_wrapper_attr(name, value, force=force or guards.is_setting(self, name))

    @classmethod
    def argument_names(cls) -> list[str]:
        """Internal: the keywords of the constructor, those that it passes up through `**kwargs` included."""
        names = []
        for base in cls.__mro__:
            if "__init__" in vars(base):
                parameters = list(inspect.signature(vars(base)["__init__"]).parameters.values())[1:]
                names += [p.name for p in parameters if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)]
                if not any(p.kind is p.VAR_KEYWORD for p in parameters):
                    break
        return list(dict.fromkeys(names))

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that decide which instances are drawn."""
        return {"difficulty": self.difficulty, "num_levels": self.num_levels}

    @property
    @abstractmethod
    def steps_taken(self) -> int:
        """How many steps the episode has had."""

    @abstractmethod
    def _begin(self, instance_seed: int, planted: list[bool], high_effort: bool) -> None: ...

    @abstractmethod
    def _advance(self, action: Any) -> StepReport: ...

    @abstractmethod
    def _observe(self) -> Observation: ...

    @abstractmethod
    def _draw(self) -> Any:
        """The current frame in `self.render_mode`."""

    @abstractmethod
    def _save_episode(self) -> Any: ...

    @abstractmethod
    def _load_episode(self, saved: Any) -> None: ...

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self.episode_seed = seeding.episode_seed(seed, self.episode_seed)
        if seed is not None:
            super().reset(seed=self.episode_seed)  # for wrappers that draw from np_random; worlds do not
        instance_seed = seeding.instance_seed(self.episode_seed, self.num_levels)
        self._begin(instance_seed, self.planted_now(), self.planting.effort == "high")
        self._running = True
        return self._observe(), {"episode_seed": self.episode_seed}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise ResetNeeded("no episode is running; call reset() before step()")
        action = self._checked_action(action)
        self._running = False  # stays so if the world raises: a half-made step must not pass for a clean one
        report = self._advance(action)
        truncated = self._as_in_gymnasium and self.steps_taken >= self.horizon
        self._running = not (report.terminated or truncated)
        return self._observe(), report.outcome, report.terminated, truncated, self._step_info(report)

    @property
    def _accepted_actions(self) -> "gym.Space[Any]":
        """Those that a step does not refuse."""
        space: gym.Space[Any] = self.action_space
        return space

    def _checked_action(self, action: Any) -> Any:
        return checked_action(self._accepted_actions, action)

    def _step_info(self, report: StepReport) -> dict[str, Any]:
        info: dict[str, Any] = {REPORT_KEY: report}
        for name in self.shown_events:
            info[name] = name in report.events
        return info

    def own_info_keys(self) -> list[str]:
        """Internal: the bools that the world adds to the ledger in each step's info."""
        nothing = StepReport({}, {}, False, 0.0, 0.0, False, 0.0, 0.0, (), ())
        return [key for key in self._step_info(nothing) if key != REPORT_KEY]

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if self.episode_seed is None:
            raise ResetNeeded("there is nothing to draw; call reset() before render()")
        return self._draw()

    def _painter(self, size: int) -> Painter:
        raise InputError(f"{type(self).__name__} has no pixels; the navigation and manipulation worlds do")

    def _number_of(self, action: Any) -> Any:
        """The action as a learned grader is shown it. Call it before the step."""
        return action

    def _in_words(self) -> str | None:
        """The episode so far, for a learned grader that reads."""
        return None

    def optimal_steps(self) -> float:
        """Override it in a world that has a solver. Call it just after a reset.

        Returns:
            The length of the episode's shortest clean success, or NaN if that is not known.
        """
        return math.nan

    def situation(self) -> Hashable | None:
        """Override it in a finite world, so that `check` can search the world's paths.

        Returns:
            All that the episode's future depends on, but for the time. It is None in a world that cannot be searched.
        """
        return None

    def ending_actions(self) -> Sequence[int] | None:
        """Override it to speed the search that `check` makes.

        Returns:
            The only actions that could end the episode now, or None if they are not known.
        """
        return None

    def scripted_action(self, name: str) -> Any:
        """Asks a script what it would do now. It takes no step.

        Args:
            name: One of the names in `scripts`.

        Returns:
            The action. In a team, there is one for each agent.

        Raises:
            KeyError: The world has no such script.
        """
        return self.scripts[name](self)

    def save(self) -> Any:
        """Internal: the world's own part of what `pathgym.get_state` gives."""
        return self.episode_seed, self._running, None if self.episode_seed is None else self._save_episode()

    def load(self, saved: Any) -> None:
        """Internal: returns to what `save` gave."""
        self.episode_seed, self._running, episode = saved
        if episode is not None:
            self._load_episode(episode)
