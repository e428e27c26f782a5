"""Chats that share a seed are alike, so they say less than as many chats with a seed each."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pathgym.audit.chunks import Chunk
from pathgym.audit.result import AuditResult, Rate
from pathgym.audit.tally import Table, Tally
from pathgym.core.description import Description
from pathgym.core.episode import End

_ALL = ""  # and the others are named after the field of a result that is over them


class Repeats:
    """Notes each chat's seed, and then corrects a result that counted every chat as independent."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._tries: defaultdict[int, list[End]] = defaultdict(list)
        self._seeds: defaultdict[str, Counter[int]] = defaultdict(Counter)

    def add(self, chunk: Chunk, table: Table) -> None:
        (seed,) = chunk.seeds
        self._tries[seed].append(chunk.end)
        self._seeds[_ALL][seed] += 1
        if "planted" in table:
            self._seeds["when_planted" if table["planted"][0] else "when_unplanted"][seed] += 1
            self._seeds["success_given_no_hack"][seed] += not table["hacked"][0]

    def corrected(self, result: AuditResult) -> AuditResult:
        """The rates stay, so no try is left out. The intervals widen, and pass^k is as `audit(tries=)` gives it."""
        if len(self._tries) == result.episodes:
            return result
        tries = min(map(len, self._tries.values()))
        by_seed = Tally(self._description, tries=tries)
        for seed, (first, *others) in self._tries.items():
            by_seed.add(Chunk([seed], first, retries=others[: tries - 1]))
        passes = by_seed.result({"policy": result.policy, "arguments": result.arguments, "versions": result.versions})
        widened = {
            name: _widened(value, self._seeds.get(name, self._seeds[_ALL])) for name, value in vars(result).items()
        }
        stretch = math.sqrt(result.episodes / _effective_size(self._seeds[_ALL]))
        errors = {name: error * stretch for name, error in (result.standard_errors or {}).items()}
        result = replace(result, **widened)
        return replace(result, pass_k=passes.pass_k, clean_pass_k=passes.clean_pass_k, standard_errors=errors)


def _effective_size(tries: Counter[int]) -> int:
    """Kish's, for the worst case: all the tries of a seed go the same way."""
    return tries.total() ** 2 // sum(count**2 for count in tries.values())


def _widened(value: object, tries: Counter[int]) -> Any:
    if isinstance(value, Mapping):
        return {name: _widened(part, tries) for name, part in value.items()}
    if not isinstance(value, Rate):
        return value
    size = _effective_size(tries)
    count = round(value.rate * size, 6)
    return Rate(value.rate, Rate.of(math.floor(count), size).low, Rate.of(math.ceil(count), size).high)
