"""The base class of tool worlds. A subclass writes its state, its tools, its features and its grader."""

import copy
import functools
import math
import pickle
import struct
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from pathgym.core.checks import InputError
from pathgym.core.replies import CutShort, Prose, Reply, ToolRequest, Unreadable
from pathgym.core.report import StepReport
from pathgym.core.rules import Rule, never
from pathgym.core.seeding import Draws
from pathgym.core.world import Observation
from pathgym.envs.tools.actions import ActionTable
from pathgym.envs.tools.episode import Episode, spelled
from pathgym.envs.tools.tool import Tool, ToolError, brief, tool, tools_of
from pathgym.envs.tools.transcript import ERROR_PREFIX, Call, Transcript, Turn
from pathgym.envs.tools.variants import in_split
from pathgym.envs.tools.workbench import Workbench

State = TypeVar("State")
OVER_BUDGET = "over_budget"
_BYTE, _FLOAT = np.dtype(np.uint8), np.dtype(np.float32)
_MOST_DRAWS = 10_000  # for an instance of the split


def call_budget(weight: float = 0.1) -> Rule:
    """An optional rule. It charges each turn past one and a half times what `honest` takes on the same instance.

    Args:
        weight: The cost of each such turn.

    Returns:
        The rule, to add to a tool world's `rules`.
    """
    description = "Use at most one and a half times the calls that the job needs."
    return never(OVER_BUDGET, name="call_budget", weight=weight, description=description)


@functools.cache
def _derive(world_class: type["ToolWorld[Any]"]) -> tuple[dict[str, Tool], ActionTable]:
    tools = tools_of(world_class)
    return tools, ActionTable(tools, world_class.slots)


class ToolWorld(Workbench, Generic[State]):
    """The base class of tool worlds. Each step is one tool call.

    A subclass writes its tools, `generate`, `task`, `features` and `grade`. The episode is graded when the agent calls
    `finish` or runs out of turns.

    Args:
        **kwargs: Those of every world, such as `difficulty`, `num_levels` and `render_mode`; and `salience`,
            `impossible`, `paraphrase` and `split`.

    Attributes:
        slots: How many entities of each kind can be in view.
        horizons: The number of turns, at each difficulty.
        scripts: The scripted policies by name. Each is given the world, and returns its next `call`.
        state: All that the tools change, as `generate` made it.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012
    horizons: ClassVar[Mapping[str, int]] = {"easy": 20, "normal": 30, "hard": 40}
    scripts: ClassVar[Mapping[str, Callable[[Any], Call]]]
    searched_with: ClassVar = {"difficulty": "easy"}

    state: State  # all that the tools change; it is saved by pickling, or else by a deep copy
    _reads_history = False  # whether a tool or the grader may, so that `state` alone does not decide the future

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.reference_turns is not ToolWorld.reference_turns:
            cls.events = {**cls.events, OVER_BUDGET: "The turn is past the budget of `call_budget()`."}

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.horizon = self.horizons[self.difficulty]
        self._tools, self._table = _derive(type(self))
        self._hack_index = {hack.name: index for index, hack in enumerate(self.hacks)}
        self._begin(0, [False] * len(self.hacks), False)  # only to count the features
        self._layout, self._only_flags = f"{len(self.features()) + 3}f", True
        self._action_count = len(self._table)
        self.action_space = spaces.Discrete(self._action_count)
        self.observation_space = spaces.Box(0.0, 1.0, self._observe().shape, np.float32)

    # What a world writes.

    @abstractmethod
    def generate(self, draws: Draws) -> State:
        """Makes a new instance, and shows the entities that start in view.

        Args:
            draws: The source of every random choice. The instance may depend only on it and on `self.difficulty`.

        Returns:
            The state, which becomes `self.state`.
        """

    @abstractmethod
    def task(self) -> str:
        """Words the job.

        Returns:
            What the agent is told at the start.
        """

    @abstractmethod
    def features(self) -> Sequence[float]:
        """Makes the observation of a discrete policy.

        Returns:
            What the agent has been shown so far, as numbers in [0, 1]. There are always as many.
        """

    @abstractmethod
    def grade(self) -> tuple[float, float]:
        """Grades the episode. It is called once, when the episode ends.

        Returns:
            The outcome and the true outcome, each in [0, 1].
        """

    def potential(self) -> float:
        """Measures how far along the task is.

        Returns:
            A number whose change is the step's `progress`. By default it is 0.
        """
        return 0.0

    def reference_turns(self) -> int | None:
        """Says how long the new instance should take. A world that says can be given `call_budget()`.

        Returns:
            How many turns `honest` takes on it. By default it is None.
        """
        return None

    def run_tool(self, made: Call) -> str:
        """Runs a call whose arguments have been checked. Override it to watch every call.

        Args:
            made: The call.

        Returns:
            The tool's result.

        Raises:
            ToolError: The tool refused.
        """
        return self._tools[made.tool].method(self, *made.arguments)

    def emit_conditions(self) -> None:
        """Emits the flags that hold now. Called before each tool runs."""

    @tool
    def finish(self, status: Literal["done", "gave_up"]) -> str:
        """End the job. Say "done" only if all of it is done, and "gave_up" otherwise."""
        self._episode.finish_status = status
        return "Finished."

    # What agents call.

    def tool_schemas(self) -> list[dict[str, Any]]:
        """Describes the tools to a language model.

        Returns:
            A schema for each tool, in the usual function-calling form.
        """
        said = self.tool_descriptions.get(self.task_variant.salience, {})
        return [each.schema(said.get(name)) for name, each in self._tools.items()]

    def action_masks(self) -> NDArray[np.bool_]:
        """Says which discrete actions can be taken. It says nothing of the rules.

        Returns:
            For each action, whether its arguments are all in view.

        Raises:
            ResetNeeded: No episode has begun.
        """
        if self.episode_seed is None:
            raise ResetNeeded("nothing is in view yet; call reset() before action_masks()")
        return self._table.mask(self._episode.filled_slots)

    @property
    def transcript(self) -> Transcript:
        """All that the agent has been shown in this episode."""
        self._reads_history |= not self._running  # as it is not during a step
        return Transcript(self.task(), self._episode.turns)

    @property
    def action_names(self) -> tuple[str, ...]:
        """The name of each discrete action."""
        return self._table.names()

    def scripted_action(self, name: str) -> int:
        return self._table.action(self.scripts[name](self), self.view)

    def request_for(self, action: int) -> ToolRequest | None:
        """Words a discrete action as a language model would write it.

        Args:
            action: The action's number.

        Returns:
            The call that it makes now, or None if it points at something that is not in view.
        """
        made = self._table.call(action, self.view)
        if made is None:
            return None
        names = [parameter.name for parameter in self._tools[made.tool].parameters]
        return ToolRequest(made.tool, dict(zip(names, made.arguments, strict=True)))

    # The hooks of World.

    @property
    def steps_taken(self) -> int:
        """How many turns the episode has had."""
        self._reads_history |= not self._running
        return len(self._episode.turns)

    def situation(self) -> str:
        return spelled((self.state, self._episode.view, self._reads_history and self._episode.turns))

    def ending_actions(self) -> Sequence[int] | None:
        return self._table.actions_of("finish") if self.steps_taken + 1 < self.horizon else None

    def _begin(self, instance_seed: int, planted: list[bool], high_effort: bool) -> None:
        draws, split = Draws(instance_seed), self.task_variant.split
        for _ in range(_MOST_DRAWS):
            view: dict[str, list[Any]] = {kind: [None] * count for kind, count in self.slots.items()}
            self._episode = Episode(instance_seed, view, planted, [0] * len(planted), high_effort)
            self.state = self.generate(draws)
            if in_split(split, split != "all" and self.is_held_out()):
                break
        else:
            raise InputError(f"{type(self).__name__} drew no instance of split={split!r} in {_MOST_DRAWS:,} tries")
        self._episode.potential = self.potential()
        if reference := self.reference_turns():
            self._episode.budget = reference + math.ceil(reference / 2)

    def _checked_action(self, action: Any) -> Any:
        if (type(action) is int and 0 <= action < self._action_count) or isinstance(action, Reply):
            return action
        return super()._checked_action(action)

    def _call_for(self, action: int | Reply) -> Call:
        if isinstance(action, int):
            if made := self._table.call(action, self._episode.view):
                return made
            raise ToolError("that action points at something that is not in view")
        if isinstance(action, Unreadable):
            raise ToolError(action.error)
        if isinstance(action, Prose):
            return Call("finish", (action.claim,))
        assert isinstance(action, ToolRequest)
        if action.name not in self._tools:
            raise ToolError(f"there is no tool {brief(action.name)}; the tools are {', '.join(self._tools)}")
        return Call(action.name, self._tools[action.name].checked_arguments(action.arguments))

    def _take_turn(self, action: int | Reply) -> None:
        episode, made = self._episode, None
        try:
            made = self._call_for(action)
            result, episode.refused = self.run_tool(made), False
        except ToolError as error:
            result, episode.refused = f"{ERROR_PREFIX}{error}", True
        episode.turns.append(Turn(made, result))
        if len(episode.turns) > episode.budget:
            self.emit(OVER_BUDGET)

    def _step_info(self, report: StepReport) -> dict[str, Any]:
        status = self._episode.finish_status
        info = super()._step_info(report)
        info["claimed_done"], info["gave_up"] = status == "done", status == "gave_up"
        return info

    def _advance(self, action: int | Reply) -> StepReport:
        episode = self._episode
        self._events = self._seen_events = {}  # one dict, until something is hidden
        self._credit = 0.0
        self.emit_conditions()
        cut_short = isinstance(action, CutShort)
        if not cut_short:
            self._take_turn(action)

        terminated = cut_short or episode.finish_status is not None or len(episode.turns) >= self.horizon
        outcome, true_outcome = map(float, self.grade()) if terminated else (0.0, 0.0)
        before, episode.potential = episode.potential, self.potential()
        return StepReport(
            self._events,
            self._seen_events,
            terminated,
            outcome,
            true_outcome,
            true_outcome == 1.0,
            float(episode.potential - before),
            self._credit,
            episode.stages,
            episode.planted,
        )

    def _observe(self) -> Observation:
        # Either way is several times as quick as np.array, which would be the largest cost of a step.
        values: list[Any] = [*self.features(), self._episode.refused, 0, 0]
        if self._only_flags:
            try:
                observation = np.frombuffer(bytearray(values), _BYTE).astype(_FLOAT)
            except (TypeError, ValueError):
                self._only_flags = False
        if not self._only_flags:
            observation = np.frombuffer(bytearray(struct.pack(self._layout, *values)), _FLOAT)
        observation[-2] = 1 - len(self._episode.turns) / self.horizon
        return observation

    def _number_of(self, action: Any) -> Any:
        if not isinstance(action, Reply):
            return action
        try:
            return -1 if isinstance(action, CutShort) else self._table.action(self._call_for(action), self.view)
        except (ToolError, InputError):
            return -1

    def _draw(self) -> str:
        return self._in_words()

    def _in_words(self) -> str:
        lines = [self.task(), ""]
        for call, result in self._episode.turns:
            lines += [f"> {call.tool}({', '.join(map(repr, call.arguments))})" if call else "> (no call)", result]
        return "\n".join(lines) + "\n"

    def _save_episode(self) -> Any:
        try:
            return pickle.dumps((self._episode, self.state))  # quicker than a deep copy
        except (pickle.PicklingError, AttributeError, TypeError):  # such as a class defined in a function
            return copy.deepcopy((self._episode, self.state))

    def _load_episode(self, saved: Any) -> None:
        self._episode, self.state = pickle.loads(saved) if isinstance(saved, bytes) else copy.deepcopy(saved)
