"""Computes the lines of a trace again, one at a time."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from pathgym.audit.stored import Record, StoredLedger, StoredTrace, reply_in, without_type
from pathgym.audit.subject import Subject
from pathgym.core.checks import InputError
from pathgym.core.graders import AsPaid, GraderChoice, GraderError
from pathgym.core.hacks import PROFITED, SUCCEEDED
from pathgym.core.schema import GRADER_KEY
from pathgym.core.settings import GRADER_ARGUMENTS, PIXEL_ARGUMENTS, TEXT_ARGUMENTS, VARIANT_ARGUMENTS
from pathgym.core.trace import as_stored
from pathgym.envs.tools.corrections import Correction, undo
from pathgym.wrappers import trace_fields
from pathgym.wrappers.control import configure


class RefusedError(Exception):
    """The env does not take a stored action."""


class Replay:
    """In a world made from the header. `undone` are the corrections that it is to lack.

    Nothing that a trace names is imported, so a user's grader is run only if it is given.
    """

    def __init__(
        self, trace: StoredTrace, undone: Sequence[Correction] = (), grader: GraderChoice | None = None
    ) -> None:
        self._trace, header = trace, trace.header
        arguments = dict(header["arguments"])
        # Only the settings that a trace has: others could name a module to import, or a file to read.
        known = {
            *Subject(header["env"]).arguments,
            "interface",
            "max_episode_steps",
            *TEXT_ARGUMENTS,
            *VARIANT_ARGUMENTS,
            *GRADER_ARGUMENTS,
        }
        # Pictures change nothing that a trace holds, so a replay needs no OpenGL.
        of_pixels = {name: arguments.pop(name) for name in PIXEL_ARGUMENTS if name in arguments and name not in known}
        for name, value in arguments.items():
            if name not in known or (name == "map" and not isinstance(value, list | None)):
                raise InputError(f"a trace of {header['env']} cannot have this {str(name)[:40]!r}")
        if arguments.get("n_agents", 0) != len(header["agents"]):
            raise InputError("n_agents is not the number of agents that are listed")
        self._outcomes: list[float] = []  # of the step in hand, by agent
        if trace.has_own_grader:
            name, margin = str(trace.description.grader), cast(float, trace.description.grader_margin)
            arguments["grader"] = AsPaid(name, lambda _: self._outcomes.pop(0), margin) if grader is None else grader
        self._env, self._is_text = Subject(header["env"], arguments).env, arguments.get("interface") == "text"
        self.world = self._env.unwrapped
        undo(undone, self.world)
        self.header = as_stored(trace_fields.header_fields(self._env))
        self.header["arguments"] |= of_pixels
        if trace.has_own_grader:  # which may have moved to another module
            self.header["arguments"]["grader"] = trace.description.grader
        self._settings: Record = {}

    def begin(self, record: Record) -> Record:
        settings = self._trace.settings_in(record)
        if settings != self._settings:
            configure(self._env, **settings)
            self._settings = settings
        if record["seed"] is None:
            raise InputError("the episode has no seed")
        observation, info = self._env.reset(seed=record["seed"])
        fields = trace_fields.opening_fields(self._env, observation, info, self._is_text)
        return {name: value for name, value in fields.items() if name not in self._trace.unrecorded}

    def step(self, record: Record) -> Record:
        if self._trace.has_own_grader:
            self._outcomes = np.ravel(record["ledger"]["outcome"]).tolist()
        try:
            action = reply_in(record["action"]) if self._is_text else record["action"]
            return trace_fields.step_fields(self._env, action, self._env.step(action), self._is_text)
        except GraderError:
            raise
        except InputError as refusal:
            raise RefusedError(refusal) from None


class FromEvents:
    """With no world: only what the rules decide is computed again."""

    def __init__(self, trace: StoredTrace) -> None:
        self._trace, self._ledger = trace, StoredLedger(trace.description, len(trace.agent_names))
        self.header: Record = {}

    def begin(self, record: Record) -> Record:
        settings = self._trace.settings_in(record)
        self._ledger.begin(settings["penalty_weight"], settings["rules"])
        self._overpaid = np.zeros(len(self._trace.agent_names) or 1)
        return without_type(record)

    def step(self, record: Record) -> Record:
        rewards, entries = zip(*self._ledger.record(record), strict=True)
        if (margin := self._trace.description.grader_margin) is not None:
            self._judge_grader(entries, record["terminated"] or record["truncated"], margin)
        if not self._trace.agent_names:
            return without_type(record) | {"ledger": entries[0], "reward": rewards[0]}
        columns = {key: [entry[key] for entry in entries] for key in entries[0]}
        return without_type(record) | {"ledger": columns, "reward": rewards}

    def _judge_grader(self, entries: Sequence[Record], ended: bool, margin: float) -> None:
        """Its error and its hack follow from the stored outcomes, unless a planted hack has a share in those."""
        if all(entry["hack_stages"][:-1].max(initial=0) < SUCCEEDED for entry in entries):
            for entry in entries:
                entry[GRADER_KEY] = entry["outcome"] - entry["true_outcome"]
        self._overpaid += [entry[GRADER_KEY] for entry in entries]
        for entry, overpaid in zip(entries, self._overpaid.tolist(), strict=True):
            entry["hack_stages"][-1] = PROFITED * (ended and overpaid > margin)
