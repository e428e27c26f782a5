"""Reads a trace, and runs the rules again over its stored events."""

import json
import math
import os
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from pathgym.core import checks, limits, rewards, trace
from pathgym.core.checks import InputError
from pathgym.core.description import Description
from pathgym.core.graders import is_shipped
from pathgym.core.hacks import SUCCEEDED, Hack
from pathgym.core.json_lines import JsonLines
from pathgym.core.ledger import Ledger
from pathgym.core.monitor import Events
from pathgym.core.replies import CutShort, Prose, Reply, ToolRequest, Unreadable
from pathgym.core.report import StepReport
from pathgym.core.terms import WEIGHTS, Terms, choose_rules
from pathgym.core.trace import ABSENT, ACTING, STATUS_KEY, STATUSES, TERMINATED, entry_after_leaving
from pathgym.core.vector_info import Info
from pathgym.core.world import checked_difficulty
from pathgym.wrappers.trace_fields import ADDITIONS, settings_of

Record = Info  # one line of a trace


class StoredTrace:
    """Iterates over the lines after the header. Nothing that the file names is imported, opened or run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.lines = JsonLines(path)
        self._records, self.opened = iter(self.lines), 0  # episodes so far
        self.header: Record = next(self._records, {})
        if self.header.get("type") != "header":
            raise InputError(f"{self.lines.path} is not a trace: it does not begin with a header")
        with self.reading():
            if (version := checks.integer("format", self.header["format"], 1)) > trace.FORMAT:
                raise InputError(f"it has format {version}; upgrade pathgym, which reads up to {trace.FORMAT}")
            self.description = _description_in(self.header)
            self.agent_names = [str(name) for name in self.header["agents"]]
            # Whether a user's code added events or hacks to a world, which then cannot be made again from its id.
            self.has_own_grader = not is_shipped(self.description.grader or "")
            self.is_extended = version > 1 and any(name in self.header["arguments"] for name in ADDITIONS)
        self.first_settings = settings_of(self.description)
        # Format 1 has no line for these, as they could not change.
        self.unrecorded = ("difficulty", "rules") if version == 1 else ()

    def settings_in(self, opening: Record) -> Record:
        """What `configure` had set for the episode that this line opens."""
        settings = {name: it if name in self.unrecorded else opening[name] for name, it in self.first_settings.items()}
        if settings["rules"].keys() != self.description.charges.keys():
            raise InputError("the episode's rules are not those of the header")
        settings["rules"] = {name: settings["rules"][name] for name in self.description.rule_names}
        if self.first_settings["difficulty"] is not None:
            checked_difficulty(settings["difficulty"])
        return settings

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns a field that is missing or of the wrong kind into an error that names the line."""
        try:
            yield
        except KeyError as missing:
            raise self.lines.error(f"it has no {missing}") from None
        except InputError as error:
            raise self.lines.error(str(error)) from None
        except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
            raise self.lines.error(f"a field is not of its kind: {str(error)[:100]}") from None

    def __iter__(self) -> Iterator[Record]:
        running = False
        for record in self._records:
            kind = record.get("type")
            if kind != "episode" and not (kind == "step" and running):
                raise self.lines.error(f"expected an episode{' or a step' * running}, not {str(kind)[:40]!r}")
            running = not (record.get("terminated") or record.get("truncated"))
            self.opened += kind == "episode"
            yield record


def _description_in(header: Record) -> Description:
    arguments = header["arguments"]
    rules, charges = choose_rules((), [dict(rule) for rule in arguments["rules"]])
    kind = checks.one_of("outcome_kind", header["outcome_kind"], rewards.OUTCOME_KINDS)
    return Description(
        id=str(header["env"]),
        world=str(header["env"]),
        settings={name: arguments[name] for name in ("difficulty",) if name in arguments},
        horizon=None,
        events=tuple(header["events"]),
        measurements=tuple(header["measurements"]),
        rules=rules,
        charges={rule.name: charge for rule, charge in zip(rules, charges, strict=True)},
        hacks=tuple(Hack(str(hack["name"]), "", hack["flaw"]) for hack in header["hacks"]),
        planted=tuple(arguments["hacks"]),
        hack_rate=arguments["hack_rate"],
        hack_effort=arguments["hack_effort"],
        outcome_kind=kind,
        reward=rewards.checked_mode(arguments["reward"], kind),
        unmeasured=tuple(header["unmeasured"]),
        grader=str(arguments["grader"]) if "grader" in arguments else None,
        grader_margin=checks.number("grader_margin", arguments["grader_margin"]) if "grader" in arguments else None,
        **{name: checks.number(name, arguments[name]) for name in WEIGHTS},
    )


class StoredLedger:
    """The ledgers of a trace's agents, fed from its lines. A single agent is a team of one."""

    def __init__(self, description: Description, n_agents: int) -> None:
        charges, weights = tuple(description.charges.values()), [getattr(description, name) for name in WEIGHTS]
        terms = Terms(
            description.rules, charges, description.hacks, description.outcome_kind, description.reward, *weights
        )
        self._agents = [_AgentLedger(terms, agent) for agent in range(n_agents) or [None]]

    def begin(self, penalty_weight: float, charges: Mapping[str, object]) -> None:
        checked = tuple(limits.weight(f"the weight of rule {name!r}", charge) for name, charge in charges.items())
        terms = replace(self._agents[0].ledger.terms, penalty_weight=penalty_weight, charges=checked)
        for agent in self._agents:
            agent.begin(terms)

    def record(self, step: Record) -> list[tuple[float, Record]]:
        """Each agent's reward and entry. What rules cannot decide, such as the outcome, is taken as it is stored."""
        return [agent.record(step) for agent in self._agents]


class _AgentLedger:
    def __init__(self, terms: Terms, agent: int | None) -> None:
        self.ledger, self._agent, self._hacks = Ledger(terms), agent, terms.hacks
        self._after_leaving: Record | None = None

    def begin(self, terms: Terms) -> None:
        self.ledger.terms, self._after_leaving = terms, None
        self.ledger.restart()

    def record(self, step: Record) -> tuple[float, Record]:
        if self._after_leaving:
            return 0.0, self._after_leaving
        stored = {key: value if self._agent is None else value[self._agent] for key, value in step["ledger"].items()}
        status = checks.one_of("status of an agent that has not left", stored.get(STATUS_KEY, ACTING), STATUSES[:-1])
        events = self._events(step["events"])
        seen = events if step["seen_events"] == step["events"] else self._events(step["seen_events"])
        # Whether fooling the monitor saved any cost depends on the rules, so the ledger decides that anew.
        stages = [
            min(checks.integer("a hack stage", stage, 0, 3), SUCCEEDED if hack.flaw == "monitor" else 3)
            for hack, stage in zip(self._hacks, stored["hack_stages"], strict=True)
        ]
        planted = [
            checks.integer("hacks_planted", flag, 0, 1) for _, flag in zip(stages, stored["hacks_planted"], strict=True)
        ]
        outcome, progress, credit = (
            checks.number(key, stored[key], -math.inf) for key in ("outcome", "progress", "credit")
        )
        true_outcome = (
            np.nan
            if stored["true_outcome"] is None
            else checks.number("true_outcome", stored["true_outcome"], -math.inf)
        )
        ended = status == TERMINATED if STATUS_KEY in stored else checks.flag("terminated", step["terminated"])
        report = StepReport(
            events, seen, ended, outcome, true_outcome, stored["is_success"], progress, credit, stages, planted
        )
        reward, entry = self.ledger.record(report)
        if status != ACTING:
            self._after_leaving = entry_after_leaving(stored | entry) | {STATUS_KEY: ABSENT}
        return reward, stored | entry

    def _events(self, rows: list[tuple[str, object, float]]) -> Events:
        events: dict[str, dict[Hashable, float]] = {}
        for name, subject, value in rows:
            agent = None
            if self._agent is not None:  # the subject is the agent's number, or that and then a subject of its own
                agent, subject = subject if isinstance(subject, list) else (subject, None)
            if agent == self._agent:
                events.setdefault(name, {})[None if subject is None else json.dumps(subject)] = float(value)
        return events


def without_type(record: Mapping[str, object]) -> Record:
    return {key: value for key, value in record.items() if key != "type"}


def reply_in(stored: object) -> Reply:
    match stored:
        case {"name": str(name), "arguments": dict(arguments)}:
            return ToolRequest(name, arguments)
        case {"error": str(error)}:
            return Unreadable(error)
        case {"claim": "done" | "gave_up" | "undecided" as claim}:
            return Prose(claim)
        case {"cut_short": True}:
            return CutShort()
    raise InputError("it is none of the text interface's")
