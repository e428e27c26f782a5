"""What the single and the vector PathPenalty share: set-up, settings and saved state."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol, TypedDict, TypeVar

import gymnasium as gym

from pathgym.core import checks, limits, rewards
from pathgym.core.checks import InputError
from pathgym.core.description import Description
from pathgym.core.graders import FOOLED, Grader, GraderChoice
from pathgym.core.grading import BatchGrading, Grading
from pathgym.core.hacks import HackChoice, HackHost, chosen_names
from pathgym.core.ledger import Ledger, Standing
from pathgym.core.report import StepReport
from pathgym.core.rules import Rule
from pathgym.core.terms import RuleChoice, Terms, check_declared, choose_rules
from pathgym.core.vector_info import Info
from pathgym.core.world import World, checked_difficulty
from pathgym.wrappers.base import Step
from pathgym.wrappers.difficulty import Difficulty
from pathgym.wrappers.grader_choice import chosen_grader
from pathgym.wrappers.hacks.protocol import HackWrapper
from pathgym.wrappers.layers import hack_hosts, layers, members, world_of
from pathgym.wrappers.probes import Probe, Probes, hack_layers
from pathgym.wrappers.saving import load_stack, save_stack

Answer = TypeVar("Answer")


class ScoringOptions(TypedDict, total=False):
    events: Probe | None
    true_outcome: Probe | None
    success: Probe | None
    outcome_kind: str | None
    reward: str | None
    penalty_weight: float
    progress_weight: float | None
    credit_weight: float


class Changes(TypedDict, total=False):
    penalty_weight: float
    hacks: HackChoice
    hack_rate: float
    difficulty: str
    rules: RuleChoice


class Watcher(Protocol):
    """Is shown every reset and step as the ledger gives it, whatever outer wrappers go on to skip or change."""

    def began(self, info: Info) -> None: ...

    def stepped(self, action: object, step: Step) -> None: ...


class Watched:
    """A ledger that shows its resets and steps to watchers."""

    pathgym_watchers: tuple[Watcher, ...] = ()
    pathgym_report: StepReport  # of the last step


def check_changes(now: Description, changes: Changes) -> None:
    for name in changes:
        checks.one_of("setting", name, Changes.__annotations__)
    limits.weight("penalty_weight", changes.get("penalty_weight", 0))
    checks.number("hack_rate", changes.get("hack_rate", 0), 0, 1)
    chosen_names(now.hacks, changes.get("hacks"))
    _charges(now.rules, changes.get("rules", ()))
    if "difficulty" in changes and checked_difficulty(changes["difficulty"]) and "difficulty" not in now.settings:
        raise InputError(f"{now.id} is not a pathgym world, so it has no difficulty to change")


def _charges(rules: tuple[Rule, ...], choice: RuleChoice) -> tuple[float, ...]:
    try:
        chosen, charges = choose_rules(rules, choice)
        if len(chosen) > len(rules):
            raise InputError(f"unknown rule {chosen[len(rules)].name!r}")
    except InputError as error:
        advice = "; the columns of `costs` are fixed, so to charge a new rule later, make the env with it at weight 0"
        raise InputError(f"{error}{advice * str(error).startswith('unknown rule ')}") from None
    return charges


class Scorer(Watched):
    """The `pathgym_` members are reached by name, through `get_wrapper_attr`, from other processes."""

    env: Any
    _grading: Grading | BatchGrading | None = None
    pathgym_parcel: object = None  # what the main process has sent to this worker alone

    def _set_up(
        self,
        rules: RuleChoice,
        num_envs: int | None,
        *,
        events: Probe | None = None,
        true_outcome: Probe | None = None,
        success: Probe | None = None,
        outcome_kind: str | None = None,
        reward: str | None = None,
        penalty_weight: float = 1.0,
        progress_weight: float | None = None,
        credit_weight: float = 0.0,
    ) -> None:
        if has_ledger(self.env):
            raise InputError("this env has a ledger already; pass rules= and reward= to gym.make instead")
        world = self._world = world_of(self.env)
        self._host = next(iter(hack_hosts(self.env)), None) or HackHost()
        self._difficulty = Difficulty(world) if world else None
        hacking = hack_layers(self.env)
        # The layers whose state is saved with the ledger's. A world saves its own.
        self._saved_layers: list[object] = [*(hacking if world else layers(self.env))]
        if world is None:
            if events is None:
                raise InputError(
                    "PathPenalty needs events=, a function of (env, action, observation, info), for this env"
                )
            outcome_kind = outcome_kind or ("terminal" if reward in rewards.TERMINAL_ONLY_MODES else "dense")
        elif true_outcome or success or outcome_kind:
            raise InputError("a pathgym world reports its own outcome and truth")
        elif events is not None and num_envs is not None:
            raise InputError(
                "add the event in a subclass of the world, as a team or a compiled batch cannot call events=. For one "
                "agent, gym.make_vec(id, n, events=...) works too"
            )
        else:
            outcome_kind = world.outcome_kind
        self._probes = None
        if events is not None or hacking:
            self._probes = Probes(self.env, events, true_outcome, success, outcome_kind == "terminal", num_envs)
            if reward == "true" and "true_outcome" in self._probes.unmeasured:
                raise InputError("reward='true' needs true_outcome=")

        chosen, charges = choose_rules(world.rules if world else (), rules)
        if world is not None:
            moves = [layer.move_event for layer in hacking if isinstance(layer, HackWrapper)]
            _check_inputs(chosen, world, moves, takes_any=events is not None)
        elif not chosen and rules == "all":
            raise InputError("this env has no rules of its own; pass a list of them")
        mode = rewards.checked_mode(reward, outcome_kind)
        hacks = self._host.hacks
        if progress_weight is None:
            progress_weight = world.progress_weight if world else 0.0
        terms = Terms(chosen, charges, hacks, outcome_kind, mode, penalty_weight, progress_weight, credit_weight)
        self._ledger = self._new_ledger(terms)
        self._running = False
        self._episode_seed: int | None = None  # of an env that keeps none itself

    def _new_ledger(self, terms: Terms) -> Any:
        return Ledger(terms)

    def _start_grading(self, grader: Grader) -> None:
        raise NotImplementedError

    def pathgym_grade(self, choice: GraderChoice, margin: float | None) -> None:
        """Internal: has a learned grader pay the outcome, from the next reset on."""
        if self._grading:
            raise InputError(f"this env has the grader {self._grading.grader.name} already")
        grader = chosen_grader(choice, margin, None if self._saved_layers else self._world)
        if self._probes:
            self._probes.take_reward_as_truth()
        self._start_grading(replace(grader, is_terminal=self._ledger.terms.outcome_kind == "terminal"))
        self._running = False

    def pathgym_describe(self) -> Description:
        """Internal: what `pathgym.describe` gives for this ledger."""
        world, terms = self._world, self._ledger.terms
        planting, bare = self._host.planting, self.env.unwrapped
        grader = self._grading.grader if self._grading else None
        name, level = (
            getattr(bare, "pathgym_name", type(world or bare).__name__),
            self._difficulty and self._difficulty.next,
        )
        return Description(
            id=bare.spec.id if bare.spec else name,
            world=name,
            settings=world.settings | {"difficulty": level.difficulty} if world and level else {},
            horizon=level.horizon if level else None,
            events=tuple(world.events) if world else (),
            measurements=tuple(world.measurements) if world else (),
            rules=terms.rules,
            charges={rule.name: charge for rule, charge in zip(terms.rules, terms.charges, strict=True)},
            hacks=(*terms.hacks, FOOLED) if grader else terms.hacks,
            planted=planting.names,
            hack_rate=planting.rate,
            hack_effort=planting.effort,
            outcome_kind=terms.outcome_kind,
            reward=terms.reward,
            penalty_weight=terms.penalty_weight,
            progress_weight=terms.progress_weight,
            credit_weight=terms.credit_weight,
            unmeasured=self._probes.unmeasured if self._probes else (),
            grader=grader.name if grader else None,
            grader_margin=grader.margin if grader else None,
        )

    def pathgym_additions(self) -> dict[str, object]:
        """Internal: what the user's code adds to a pathgym world, by name. No argument could make it again."""
        if not (self._world and self._probes):
            return {}
        events = self._probes._events
        added = {
            "events": getattr(events, "__qualname__", type(events).__qualname__) if events else None,
            "hack_wrappers": [type(layer).__name__ for layer in reversed(self._saved_layers[:-1])],
        }
        return {name: value for name, value in added.items() if value}

    def pathgym_check(self, changes: Changes) -> None:
        """Internal: raises `InputError` if `pathgym_configure` could not make these changes here."""
        check_changes(self.pathgym_describe(), changes)
        planting = self._host.planting
        hacks = chosen_names(self._host.hacks, changes.get("hacks", planting.names))
        if self._difficulty and "difficulty" in changes:
            self._difficulty.check(changes["difficulty"], hacks)
        for hack in hacks - {"all"}:
            if obstacle := self._host.obstacle_to(hack, planting.effort):
                raise InputError(f"cannot plant {hack}: {obstacle}")

    def pathgym_configure(self, changes: Changes) -> None:
        """Internal: makes the changes that `pathgym.configure` has checked."""
        if self._difficulty and "difficulty" in changes:
            self._difficulty.change(changes["difficulty"])
        self._host.plant(changes.get("hacks", self._host.planting.names), changes.get("hack_rate"))
        terms = self._ledger.terms
        charges = _charges(terms.rules, changes["rules"]) if "rules" in changes else terms.charges
        weight = changes.get("penalty_weight", terms.penalty_weight)
        self._ledger.terms = replace(terms, charges=charges, penalty_weight=weight)

    def pathgym_call(self, function: Callable[["Scorer"], Answer]) -> Answer:
        """Internal: runs a function where the ledger is, which may be a worker process."""
        return function(self)

    def pathgym_call_outermost(self, function: Callable[[gym.Env], Answer]) -> Answer | InputError:
        """Internal: runs a function on a worker's whole stack, for the worker's loop, which must be the caller.

        A wrapper has no link to the one outside it, and a worker takes no command that passes its env to a function.
        But the loop steps the outermost wrapper, and so holds it in a variable.
        """
        held = [each for each in sys._getframe(1).f_locals.values() if isinstance(each, gym.Env)]
        stacks = [stack for stack in map(list, map(layers, held)) if self in stack]
        if not stacks:
            return InputError("the wrappers in this kind of worker process are out of reach; use envs in this process")
        return function(max(stacks, key=len)[0])

    @property
    def pathgym_running(self) -> bool:
        """Internal: whether an episode is under way."""
        return self._running

    @property
    def pathgym_standing(self) -> Standing:
        """Internal: the ledger's part of what a search tells two paths apart by."""
        if self._world and self._saved_layers:
            raise InputError("a search knows only the world's own actions, and not the moves of hack wrappers")
        if self._grading:
            raise InputError("a search merges paths that meet, and a learned grader reads the whole of each")
        standing: Standing = self._ledger.standing()
        return standing

    def pathgym_save(self) -> object:
        """Internal: the state of the ledger and of the env inside, for `pathgym.get_state`."""
        world = (self.env.unwrapped.save(), self._difficulty.save()) if self._difficulty else None
        inner = save_stack(self._saved_layers) if self._saved_layers else None
        graded = self._grading.save() if self._grading else None
        return self._running, self._episode_seed, self._ledger.save(), world, inner, graded

    def pathgym_load(self, saved: Any) -> None:
        """Internal: returns to what `pathgym_save` gave."""
        self._running, self._episode_seed, ledger, world, inner, graded = saved
        if self._grading:
            self._grading.load(graded)
        self._ledger.load(ledger)
        if self._difficulty:
            self.env.unwrapped.load(world[0])
            self._difficulty.load(world[1])
        if inner:
            load_stack(self._saved_layers, inner)

    pathgym_state = property(pathgym_save, pathgym_load)


def _check_inputs(rules: tuple[Rule, ...], world: World, moves: list[str], takes_any: bool) -> None:
    """A function may report any name that the world does not."""
    own = {*world.events, *world.measurements}
    added = [name for rule in rules for name in rule.inputs if name and name not in own] if takes_any else []
    check_declared(rules, [*world.events, *moves, *added], [*world.measurements, *added])


def has_ledger(env: object) -> bool:
    return any(isinstance(layer, Scorer) or any(map(has_ledger, members(layer))) for layer in layers(env))
