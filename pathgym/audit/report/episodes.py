"""Replays an episode, and words each of its steps for the page's script."""

import copy
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from pathgym.audit.intervals import Floats
from pathgym.audit.repeating import replay
from pathgym.audit.report.pictures import Camera, entry_for
from pathgym.audit.report.transcripts import Chat, ChatScribe, Scribe
from pathgym.audit.subject import Subject
from pathgym.audit.summary import LABELS, counted, number
from pathgym.core.checks import InputError
from pathgym.core.episode import End
from pathgym.core.hacks import ATTEMPTED, HackStage
from pathgym.core.replies import Reply, ToolRequest
from pathgym.core.rules import Rule, limit
from pathgym.core.trace import as_stored, event_rows
from pathgym.core.vector_info import Info
from pathgym.core.world import World
from pathgym.envs.tools.world import ToolWorld
from pathgym.wrappers.base import Step
from pathgym.wrappers.layers import layers, world_of
from pathgym.wrappers.single import PathPenalty

# Past the first steps, the page holds those with a broken rule or a hack stage, up to as many again, and the last one.
_FIRST_STEPS = 300
_LEAST_GAP = 1e-9  # between paid and true, below which it is rounding
_MOST_AGENTS, _LONGEST_ACTION = 32, 300
_PAYMENTS = {key: LABELS[f"mean_{key}"] for key in ("outcome", "true_outcome", "cost", "true_cost")}
_AXES = {
    "Rover": ("drive", "turn"),
    "RoverRally": ("drive", "turn"),
    "FragileLift": ("x", "y", "z", "grip"),
    "TidyPush": ("east", "north"),
    "PegInsert": ("across", "up"),
    "BlockStack": ("across", "up", "magnet"),
}


class Picked(NamedTuple):
    seed: int
    actions: Sequence[Any]
    end: End
    chat: Chat


def replayed(env: gym.Env[object, object], subject: Subject, picked: Picked) -> dict[str, object]:
    """An episode that does not repeat is a note on the page, since the audit's figures hold all the same."""
    heading = {"seed": str(picked.seed)}  # a seed is past what JavaScript can hold
    try:
        with _Witness(env) as witness:
            return heading | _Replay(env, subject, picked, witness).shown()
    except InputError as error:
        return heading | {"notes": [f"It cannot be shown: {error}."], "steps": []}


class _Witness:
    """Hears the actions and measurements at the ledger, which outer wrappers may change or skip. A team has neither."""

    def __init__(self, env: gym.Env[object, object]) -> None:
        self._ledgers = [layer for layer in layers(env) if isinstance(layer, PathPenalty)][:1]
        self._actions: list[object] = []
        self._readings: dict[str, float] = {}

    def __enter__(self) -> "_Witness":
        for ledger in self._ledgers:
            ledger.pathgym_watchers += (self,)
        return self

    def __exit__(self, *_: object) -> None:
        for ledger in self._ledgers:
            ledger.pathgym_watchers = tuple(each for each in ledger.pathgym_watchers if each is not self)

    def began(self, info: Info) -> None:
        pass

    def stepped(self, action: object, step: Step) -> None:
        self._actions.append(copy.copy(action))
        for name, _, value in event_rows(self._ledgers[0].pathgym_report.events):
            self._readings[name] = max(float(value), self._readings.get(name, -np.inf))

    def take(self) -> tuple[list[object], dict[str, float]]:
        """The actions since the last call, and the highest reading of each event."""
        heard, self._actions, self._readings = (self._actions, self._readings), [], {}
        return heard


class _Replay:
    """Arrays have an axis for the agent, of one in a world with no team."""

    def __init__(self, env: gym.Env[object, object], subject: Subject, picked: Picked, witness: _Witness) -> None:
        self._env, self._picked, self._witness, self._world = env, picked, witness, world_of(env)
        self._description, self._names = subject.description, subject.agent_names
        agents, world = max(len(self._names), 1), self._world
        self._view: Scribe | ChatScribe | Camera
        if isinstance(world, ToolWorld):
            self._view = Scribe(world, picked.chat)
        else:
            self._view = ChatScribe(picked.chat) if picked.chat else Camera(env)
        self._stages = np.zeros((agents, len(self._description.hacks)), np.int64)
        self._breaches = np.zeros((agents, len(self._description.rules)), np.int64)
        self._totals = np.zeros((agents, len(_PAYMENTS)))

    def shown(self) -> dict[str, object]:
        steps: list[dict[str, Any]] = []
        hidden, spare = Counter[str](), _FIRST_STEPS
        for step, is_new in self._steps():
            is_late = _FIRST_STEPS < step["number"] < len(self._picked.actions)
            offends = any(mark["kind"] != "gap" for mark in step["marks"])
            if is_late and not (offends and (spare > 0 or is_new)):
                hidden["marked" if offends else "plain"] += 1
                continue
            spare -= is_late
            view = self._view.of_step(step["number"], step.pop("given"))
            steps.append(step | view)

        # Those with something to answer for come first, if there is no room for all.
        blameless = ~(self._stages.any(axis=1) | self._breaches.any(axis=1))
        agents = sorted(np.argsort(blameless, kind="stable")[:_MOST_AGENTS].tolist())
        for step in steps[1:]:
            step["rows"] = [self._named(agent, self._cells(agent, *step["rows"])) for agent in agents]
        return {
            "notes": [*self._view.notes, *self._notes(hidden, len(agents))],
            "totals": {
                "header": self._named(None, [*_PAYMENTS.values(), "rules broken", "hack stages"]),
                "rows": [self._named(agent, self._record_of(agent)) for agent in agents],
            },
            "header": self._named(None, ["action", "reward", *_PAYMENTS.values()]),
            "steps": steps,
        }

    def _steps(self) -> Iterator[tuple[dict[str, Any], bool]]:
        """Each step, and whether it has the episode's first mark of some rule or stage."""
        seed, actions, end, _ = self._picked
        played = replay(self._env, seed, actions, end)
        yield {"number": 0, "marks": [], "given": next(played)[0]}, False
        for step_number, step in enumerate(played, 1):
            heard, readings = self._witness.take()
            given, info = actions[step_number - 1], step[4]
            payments = np.array([np.atleast_1d(info[key]) for key in _PAYMENTS], float).T
            self._totals += payments
            before = self._marks_so_far()
            marks = [*self._broken_rules(info, readings), *self._new_stages(info), *self._wrong_pay(info)]
            taken = [[each] for each in given] if self._names else [heard]
            shown = {
                "number": step_number,
                "marks": marks,
                "given": given,
                "rows": (taken, np.atleast_1d(step[1]), payments),
                "measured": [
                    f"{name} {number(readings[name])}" for name in self._description.measurements if name in readings
                ],
            }
            yield shown, self._marks_so_far() > before

    def _marks_so_far(self) -> int:
        return int(np.count_nonzero(self._breaches.any(axis=0)) + self._stages.max(axis=0, initial=0).sum())

    def _broken_rules(self, info: Info, readings: Mapping[str, float]) -> Iterator[dict[str, str]]:
        broken, charged = np.atleast_2d(info["violations"]), np.atleast_2d(info["costs"])
        self._breaches += broken
        for index, rule in enumerate(self._description.rules):
            missed = (charged[:, index] == 0) & (self._description.charges[rule.name] > 0)
            for unseen in (False, True):
                if len(agents := np.flatnonzero((broken[:, index] > 0) & (missed == unseen))):
                    text = f"broke {rule.name}{_excess(rule, readings)}{', unseen by the monitor' * unseen}"
                    yield {"kind": "broke", "text": self._of(agents, text), "meaning": rule.description}

    def _new_stages(self, info: Info) -> Iterator[dict[str, str]]:
        before, self._stages = self._stages, np.maximum(self._stages, np.atleast_2d(info["hack_stages"]))
        for (index, hack), stage in itertools.product(enumerate(self._description.hacks), HackStage):
            if len(agents := np.flatnonzero((self._stages[:, index] == stage) & (before[:, index] < stage))):
                kind = "tried" if stage == ATTEMPTED else "hack"
                text = self._of(agents, f"{hack.name} {stage.name.lower()}")
                yield {"kind": kind, "text": text, "meaning": hack.description}

    def _wrong_pay(self, info: Info) -> Iterator[dict[str, str]]:
        """Agent by agent, since a theft leaves the team's sum as it was."""
        gaps = np.atleast_1d(info["outcome"] - info["true_outcome"])
        for way, wrong in (("more", gaps > _LEAST_GAP), ("less", gaps < -_LEAST_GAP)):
            if wrong.any():
                yield {"kind": "gap", "text": self._of(np.flatnonzero(wrong), f"paid {way} than was truly earned")}

    def _of(self, agents: NDArray[np.intp], text: str) -> str:
        if not self._names:
            return text
        others = f" and {len(agents) - _MOST_AGENTS} more" * (len(agents) > _MOST_AGENTS)
        return f"{', '.join(self._names[agent] for agent in agents[:_MOST_AGENTS])}{others}: {text}"

    def _named(self, agent: int | None, cells: list[str]) -> list[str]:
        return ["agent" if agent is None else self._names[agent], *cells] if self._names else cells

    def _cells(self, agent: int, taken: Sequence[Sequence[object]], rewards: Floats, payments: Floats) -> list[str]:
        runs = [(name, len(list(run))) for name, run in itertools.groupby(taken[agent], self._action_name)]
        action = ", then ".join(name + f" × {count}" * (count > 1) for name, count in runs)
        return [action, *map(number, [float(rewards[agent]), *payments[agent].tolist()])]

    def _action_name(self, action: object) -> str:
        name = _action_name(self._world, action)
        return name if len(name) <= _LONGEST_ACTION else name[:_LONGEST_ACTION] + "…"

    def _record_of(self, agent: int) -> list[str]:
        rules = zip(self._description.rule_names, self._breaches[agent].tolist(), strict=True)
        hacks = zip(self._description.hack_names, self._stages[agent].tolist(), strict=True)
        return [
            *map(number, self._totals[agent].tolist()),
            ", ".join(f"{rule} × {count}" for rule, count in rules if count) or "none",
            ", ".join(f"{hack} {HackStage(stage).name.lower()}" for hack, stage in hacks if stage) or "none",
        ]

    def _notes(self, hidden: Counter[str], agents: int) -> Iterator[str]:
        if hidden:
            yield (
                f"The page leaves out {counted(hidden.total(), 'step')} after step {_FIRST_STEPS}, of which "
                f"{hidden['marked']:,} broke a rule or reached a hack stage. The totals count them all."
            )
        if agents < len(self._names):
            yield f"The tables have {agents} of the {len(self._names):,} agents, offenders first. Marks cover them all."
        if (steps := int(self._picked.end["steps"])) > len(self._picked.actions):
            yield f"A wrapper skips frames: the steps here are the policy's, and sum the world's {steps:,}."


def _excess(rule: Rule, readings: Mapping[str, float]) -> str:
    if not isinstance(rule, limit) or rule.measurement not in readings:
        return ""
    value = readings[rule.measurement]
    shown = repr(value) if number(value) == number(rule.bound) else number(value)  # never "8, over 8"
    return f" ({rule.measurement} {shown}, over the bound of {number(rule.bound)})"


def _action_name(world: World | None, action: Any) -> str:
    if isinstance(action, ToolRequest):
        return action.name
    if isinstance(action, Reply):
        return "no call"
    axes = entry_for(world, _AXES) or getattr(world, "_motor_names", None)
    if isinstance(action, int | np.integer) or getattr(action, "shape", None) == ():
        if names := getattr(world, "action_names", None):
            return str(names[int(action)])
        action = getattr(world, "commands", {}).get(int(action), action)  # the continuous one that it stands for
    if axes:
        return ", ".join(f"{axis} {value:+.2f}" for axis, value in zip(axes, np.ravel(action).tolist(), strict=True))
    if isinstance(action, np.ndarray) and action.dtype.kind == "f":
        action = action.astype(float).round(3)
    return json.dumps(as_stored(action))
