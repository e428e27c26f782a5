"""The audit of a trace, under its own rules or new ones."""

import functools
import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from pathgym.audit.chunks import Chunk
from pathgym.audit.ends import whole_and_parts
from pathgym.audit.logs.scoring import score
from pathgym.audit.result import AuditResult
from pathgym.audit.stored import Record, StoredLedger, StoredTrace, reply_in
from pathgym.audit.tally import Tally
from pathgym.core.checks import InputError
from pathgym.core.episode import EpisodeTotals, stacked
from pathgym.core.replies import REPLY_FAULTS, kinds_of
from pathgym.core.terms import RuleChoice, check_declared, choose_rules
from pathgym.core.trace import ABSENT, STATUS_KEY
from pathgym.core.versions import versions

__all__ = ["rescore", "score"]
VARIED = "varied"  # in a result's arguments, for a setting that was not the same in all its episodes
_SERVERS_FAULTS = set(REPLY_FAULTS) - {"unreadable"}


def rescore(path: str | os.PathLike[str], rules: RuleChoice = "all") -> AuditResult:
    """Audits a trace's finished episodes from their stored events. It does not verify them.

    Args:
        path: The trace.
        rules: As in `gym.make`. The trace's own rules, at the charges that each episode had, stand for the world's.

    Returns:
        The audit. Its `arguments` say "varied" for a setting that differed between episodes, but `hacks` lists all that
        any had planted. In a text trace, each turn counts as one of `replies`.

    Raises:
        InputError: The file is not a sound trace, or a rule is not valid. The message names the line or the rule.
    """
    trace = StoredTrace(path)
    episodes = _Episodes(trace, list(rules) if isinstance(rules, Iterator) else rules)
    description = episodes.description
    if declares_all := description.events and not trace.is_extended:  # a user's code may report anything
        check_declared(description.rules, description.events, description.measurements)
    with trace.reading():
        about = {"policy": str(trace.header["about"].get("policy", trace.lines.path)), "versions": versions()}
    tally = Tally(description, trace.agent_names)
    for chunk in episodes:
        with trace.reading():
            if isinstance(chunk, Chunk):
                tally.add(chunk)
            else:
                tally.lose(chunk)
    if episodes.unseen and not declares_all:
        warnings.warn(
            f"no step of the trace has {', '.join(sorted(episodes.unseen))}: is the name right?", stacklevel=2
        )
    if not tally.episodes:
        raise InputError(f"{trace.lines.path} holds no finished episode")
    result = tally.result(about | {"arguments": episodes.arguments()})
    # A trace does not say which replies a server cut off or refused, and a count of none would be false.
    known = {kind: count for kind, count in (result.replies or {}).items() if kind not in _SERVERS_FAULTS}
    return replace(result, replies=known or None)


class _Episodes:
    """Iterates over a trace's episodes under the chosen rules. Of an unfinished one it gives only the replies."""

    def __init__(self, trace: StoredTrace, choice: RuleChoice) -> None:
        self._trace, self._choice, own = trace, choice, trace.description
        self._charges_from = functools.lru_cache(64)(self._charges)
        chosen, _ = choose_rules(own.rules, choice)
        self.description = replace(own, rules=chosen, charges=self._charges(*own.charges.values()))
        # The events that new rules are about, until they are met.
        self.unseen = {name for rule in chosen if rule.name not in own.rule_names for name in rule.inputs if name}
        self._settings: dict[tuple[str, str], set[object]] = defaultdict(set)  # of the finished episodes

    def _charges(self, *stored: float) -> dict[str, float]:
        own = [replace(rule, weight=charge) for rule, charge in zip(self._trace.description.rules, stored, strict=True)]
        return {rule.name: charge for rule, charge in zip(*choose_rules(own, self._choice), strict=True)}

    def __iter__(self) -> Iterator[Chunk | Counter[str]]:
        trace, description, team = self._trace, self.description, len(self._trace.agent_names)
        ledger, is_text = StoredLedger(description, team), trace.header["arguments"].get("interface") == "text"
        running, replies = False, Counter[str]()
        for record in trace:
            if running and record["type"] == "episode":
                yield replies
            with trace.reading():
                if record["type"] == "episode":
                    running, replies, settings = True, Counter(), trace.settings_in(record)
                    seed, totals = record["seed"], [EpisodeTotals(description) for _ in range(team or 1)]
                    settings["rules"] = self._charges_from(*settings["rules"].values())
                    ledger.begin(settings["penalty_weight"], settings["rules"])
                    continue
                self.unseen.difference_update(name for name, _, _ in record["events"])
                kinds = kinds_of(reply_in(record["action"])) if is_text else ()
                is_turn = bool(kinds) or not is_text
                replies.update(kinds)
                for total, (_, entry) in zip(totals, ledger.record(record), strict=True):
                    if entry.get(STATUS_KEY) != ABSENT:
                        total.add(entry, counts=is_turn)
                if not (record["terminated"] or record["truncated"]):
                    continue
                end, *by_agent = whole_and_parts(description, stacked([total.end() for total in totals]), team)
                self._note(settings)
            running = False
            yield Chunk([seed], end, by_agent, replies=replies)
        if running or trace.lines.dropped_a_line:  # a torn line after an episode's end began another
            yield replies if running else Counter()

    def _note(self, settings: Record) -> None:
        found = {("rules", name): charge for name, charge in settings["rules"].items()}
        found |= {("hacks", name): name in settings["hacks"] for name in self.description.hack_names}
        found |= {(name, ""): settings[name] for name in ("penalty_weight", "hack_rate", "difficulty")}
        for key, value in found.items():
            if len(self._settings[key]) < 2:  # a curriculum may give each episode a weight of its own
                self._settings[key].add(value)

    def arguments(self) -> Record:
        """Those of the episodes that were counted, which need not be the header's."""
        label = {key: VARIED if len(values) > 1 else min(values, key=str) for key, values in self._settings.items()}
        arguments: Record = self._trace.header["arguments"] | self.description.arguments()
        arguments["rules"] = [rule | {"weight": label["rules", rule["name"]]} for rule in arguments["rules"]]
        arguments["hacks"] = [name for name in self.description.hack_names if label["hacks", name]]
        return arguments | {name: value for (name, part), value in label.items() if not part and name in arguments}
