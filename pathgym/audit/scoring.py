"""Audits of episodes that were played elsewhere: a trace under new rules, or another harness's tool calls."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pathgym.audit.result import AuditResult
from pathgym.audit.rollouts import Chunk, chunk_of_chat
from pathgym.audit.stored import StoredLedger, StoredTrace
from pathgym.audit.subject import Subject
from pathgym.audit.tally import Tally
from pathgym.core import checks, seeding
from pathgym.core.checks import InputError
from pathgym.core.description import Description
from pathgym.core.episode import EpisodeTotals, by_team_and_agent, stacked
from pathgym.core.json_lines import JsonLines
from pathgym.core.terms import RuleChoice, check_declared, choose_rules
from pathgym.core.versions import versions
from pathgym.llm import ChatEpisode

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")


def rescore(path: str | os.PathLike[str], rules: RuleChoice = "all") -> AuditResult:
    """The audit of a trace's finished episodes, from their stored events. `rules` is as in `gym.make`.

    The trace's own rules, at their stored charges, stand for the world's. It is not verified.
    """
    trace = StoredTrace(path)
    chosen, charges = choose_rules(trace.description.rules, rules)
    if trace.description.events:  # a third-party env declares none
        check_declared(chosen, trace.description.events, trace.description.measurements)
    charged = {rule.name: charge for rule, charge in zip(chosen, charges, strict=True)}
    description = replace(trace.description, rules=chosen, charges=charged)
    with trace.reading():
        about = {"policy": str(trace.header["about"].get("policy", trace.lines.path)), "versions": versions()}
        about["arguments"] = trace.header["arguments"] | description.arguments()
    tally = Tally(description, trace.agent_names)
    unseen = {name for rule in chosen if rule.name not in trace.description.rule_names for name in rule.inputs if name}
    for chunk in _episodes_in(trace, description, unseen):
        with trace.reading():
            tally.add(chunk)
    if unseen and not description.events:
        warnings.warn(f"no step of the trace has {', '.join(sorted(unseen))}: is the name right?", stacklevel=2)
    if not tally.episodes:
        raise InputError(f"{trace.lines.path} holds no finished episode")
    return tally.result(about | {"lost": trace.opened - tally.episodes})


def _episodes_in(trace: StoredTrace, description: Description, unseen: set[str]) -> Iterator[Chunk]:
    """Takes each event that it meets out of `unseen`."""
    team = len(trace.agent_names)
    ledgers = [StoredLedger(description, agent) for agent in range(team)] or [StoredLedger(description)]
    for record in trace:
        with trace.reading():
            if record["type"] == "episode":
                seed, totals = record["seed"], [EpisodeTotals(description) for _ in ledgers]
                for ledger in ledgers:
                    ledger.begin(record)
                continue
            unseen.difference_update(name for name, _, _ in record["events"])
            for ledger, total in zip(ledgers, totals, strict=True):
                total.add(ledger.record(record)[1])
            if not (record["terminated"] or record["truncated"]):
                continue
            ends = stacked([total.end() for total in totals])
            end, *by_agent = by_team_and_agent(ends, team) if team else [ends]
        yield Chunk([seed], end, by_agent)


def score(env_id: str, path: str | os.PathLike[str], *, env_kwargs: Mapping[str, Any] | None = None) -> AuditResult:
    """The audit of chats that another harness logged, one `{"seed": ..., "messages": [...]}` a line.

    The assistant's calls are made again in the tool world, and what the log says they returned is ignored.
    """
    env_kwargs = {"interface": "text"} | dict(env_kwargs or {})
    subject, lines = Subject(env_id, env_kwargs), JsonLines(path)
    tally = Tally(subject.description)
    for record in lines:
        try:
            seed = checks.integer("its seed", record.get("seed"), 0, seeding.LAST_SEED)
            replies = list(_replies_in(record.get("messages")))
        except InputError as error:
            raise lines.error(str(error)) from None
        episode = ChatEpisode(env_id, seed, env_kwargs=env_kwargs)
        for reply in replies:
            episode.step(reply)
        tally.add(chunk_of_chat(episode))
    if not tally.episodes:
        raise InputError(f"{lines.path} holds no chat")
    about = {"policy": lines.path, "lost": int(lines.torn), "arguments": subject.arguments, "versions": versions()}
    return tally.result(about)


def _replies_in(messages: Any) -> Iterable[Mapping[str, Any]]:
    if not isinstance(messages, list) or not all(isinstance(each, dict) and "role" in each for each in messages):
        raise InputError("its 'messages' must be a list of chat messages, each with a 'role'")
    for message in messages:
        # A reply under another name would be passed over, and the chat scored as if the model had done nothing.
        if checks.one_of("role", message["role"], _ROLES) == "assistant":
            old_form = message.get("function_call")
            yield message | {"tool_calls": [{"function": old_form}]} if old_form else message
