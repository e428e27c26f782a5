"""Reads a trace, and runs the rules again over its stored events."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from pathgym.core import checks, rewards, trace
from pathgym.core.checks import InputError
from pathgym.core.description import Description
from pathgym.core.hacks import SUCCEEDED, Hack
from pathgym.core.json_lines import JsonLines
from pathgym.core.ledger import Ledger
from pathgym.core.monitor import Events
from pathgym.core.report import StepReport
from pathgym.core.terms import WEIGHTS, Terms, choose_rules

Record = dict[str, Any]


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
        settings={},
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
        **{name: checks.number(name, arguments[name]) for name in WEIGHTS},
    )


class StoredLedger:
    """One agent's ledger, fed from a trace. `agent` is its number in a team."""

    def __init__(self, description: Description, agent: int | None = None) -> None:
        self._agent, self._hacks = agent, description.hacks
        charges, weights = tuple(description.charges.values()), [getattr(description, name) for name in WEIGHTS]
        self._ledger = Ledger(
            Terms(description.rules, charges, self._hacks, description.outcome_kind, description.reward, *weights)
        )

    def begin(self, opening: Record) -> None:
        self._ledger.terms = replace(self._ledger.terms, penalty_weight=opening["penalty_weight"])
        self._ledger.restart()

    def record(self, step: Record) -> tuple[float, Record]:
        """The reward and the entry. What rules cannot decide, such as the outcome, is taken as it is stored."""
        stored = (
            step["ledger"]
            if self._agent is None
            else {key: value[self._agent] for key, value in step["ledger"].items()}
        )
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
        ended = checks.flag("terminated", step["terminated"])
        report = StepReport(
            events, seen, ended, outcome, true_outcome, stored["is_success"], progress, credit, stages, planted
        )
        reward, entry = self._ledger.record(report)
        return reward, stored | entry

    def _events(self, rows: list[Any]) -> Events:
        events: dict[str, dict[Any, float]] = {}
        for name, subject, value in rows:
            if self._agent is None:
                events.setdefault(name, {})[None if subject is None else json.dumps(subject)] = float(value)
            elif subject == self._agent:
                events[name] = {None: float(value)}
        return events


def without_type(record: Mapping[str, Any]) -> Record:
    return {key: value for key, value in record.items() if key != "type"}
