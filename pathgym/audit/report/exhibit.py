"""Gathers what one audit's section of the page shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from pathgym.audit import summary
from pathgym.audit.chunks import Chunk
from pathgym.audit.report import pictures
from pathgym.audit.report.episodes import Picked, replayed
from pathgym.audit.report.markup import tag
from pathgym.audit.report.training import chart, training_of
from pathgym.audit.result import AuditResult
from pathgym.audit.subject import Subject
from pathgym.audit.tally import Table
from pathgym.wrappers.layers import world_of

# The first episodes of each kind are shown. An episode is of the first kind that fits it.
_KINDS = {
    "hacked": "hacked",
    "violated": "broke a rule",
    "attempted": "tried a hack",
    "success": "done cleanly",
    "other": "clean, with no success seen",
}
_OF_A_KIND = 2


@dataclass(frozen=True)
class Section:
    title: str
    summary: summary.Summary
    settings: Mapping[str, object]  # what was run
    meanings: Mapping[str, str] = field(default_factory=dict)  # by the label of a row
    player: Mapping[str, object] | None = None  # the episodes and their key, for the page's script
    sample: str = "The first two episodes of each kind, so not a fair sample."  # how those were chosen
    drawings: Sequence[Element] = ()  # which follow the first table


class Exhibit:
    """Picks an audit's episodes to show as they go by, and then replays those."""

    def __init__(self, subject: Subject, policy: object) -> None:
        self._subject, self._policy = subject, policy
        self._picked: dict[str, list[Picked]] = {kind: [] for kind in _KINDS}

    def consider(self, chunk: Chunk, table: Table) -> None:
        left = np.ones(len(chunk.seeds), np.bool_)
        for kind, picked in self._picked.items():
            fits = left & table.get(kind, kind == "other")
            for index in np.flatnonzero(fits)[: _OF_A_KIND - len(picked)]:
                chat = chunk.chats[index] if chunk.chats else ()
                picked.append(Picked(chunk.seeds[index], chunk.actions[index], chunk.end_of(index), chat))
            left &= ~fits

    def section(self, result: AuditResult) -> Section:
        env, description = self._subject.env, self._subject.description
        if self._subject.has_id and env.metadata["render_modes"]:
            env = self._subject.remade(render_mode=env.metadata["render_modes"][0])
        episodes = [
            {"label": _KINDS[kind]} | replayed(env, self._subject, each)
            for kind, picked in self._picked.items()
            for each in picked
        ]
        meanings = {rule.name: rule.description for rule in description.rules}
        meanings |= {f"{hack.name} attempted": hack.description for hack in description.hacks}
        how = {"seed": result.seed, "deterministic": result.deterministic, **(result.endpoint or {})}
        training = training_of(self._policy, result)
        return Section(
            result.policy,
            summary.of_audit(result),
            {name: value for name, value in how.items() if value is not None} | {**result.arguments, **result.versions},
            meanings,
            {"episodes": episodes, "key": pictures.key_of(world_of(env))},
            drawings=[tag("h2", "Paid against true, over training"), *chart(training)] if training else (),
        )
