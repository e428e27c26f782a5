"""Runs rules over a stream of events, for one env or for a batch."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from pathgym.core.rules import Rule

# What happened on one step, by name. A value is a bool or a measurement (an array of them in a batch), or a dict
# of those by subject. An event with no subject concerns every subject.
Events = Mapping[str, Any]

_EVERYONE = None
_ANYONE = object()


class Monitor:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = [
            (index, rule, _wakers(rule), [name or "" for name in rule.inputs], getattr(rule, "per_subject", False))
            for index, rule in enumerate(rules)
        ]
        self._initial = [rule.initial_state for rule in rules]
        self.restart()

    def restart(self) -> None:
        # The state under _EVERYONE stands for all the subjects that no event has named yet.
        self.states: list[dict[Hashable, Any]] = [{_EVERYONE: initial} for initial in self._initial]

    def restart_members(self, keep: Any) -> None:
        """Starts a new episode for the members of a batch where `keep` is false."""
        for (_, rule, *_), states in zip(self._rules, self.states, strict=True):
            if rule.initial_state is not None:
                for subject, state in states.items():
                    states[subject] = state * keep  # every initial state is 0 or False

    def step(self, events: Events, terminated: Any) -> list[tuple[int, Any]]:
        """The rules broken on this step, each as its index and True, or its index and a mask over the batch."""
        breaches = []
        for index, rule, wakers, inputs, per_subject in self._rules:
            if wakers is not None and wakers.isdisjoint(events):
                continue
            states = self.states[index]
            checked, excused, reset = events.get(inputs[0]), events.get(inputs[1]), events.get(inputs[2])
            if per_subject:
                for value in (checked, excused, reset):
                    if type(value) is dict:
                        for subject in value:
                            states.setdefault(subject, states[_EVERYONE])
            broken: Any = False
            for subject, state in states.items():
                about = subject if per_subject else _ANYONE
                states[subject], breach = rule.advance(
                    state,
                    checked is not None and _read(checked, about, rule.fires),
                    excused is not None and _read(excused, about, _happened),
                    reset is not None and _read(reset, about, _happened),
                    terminated,
                )
                broken = breach if broken is False else broken | breach
            if broken is not False:
                breaches.append((index, broken))
        return breaches


def _wakers(rule: Rule) -> frozenset[str | None] | None:
    """The events without which a step can neither break the rule nor move it; None if any step can."""
    if rule.runs_every_step:
        return None
    return frozenset(rule.inputs[:1] if rule.initial_state is None else rule.inputs)


def _happened(value: Any) -> Any:
    return value != 0


def _read(value: Any, subject: object, fires: Callable[[Any], Any]) -> Any:
    if type(value) is not dict:
        return fires(value)
    fired = False
    for named, reading in value.items():
        if subject is _ANYONE or named is _EVERYONE or named == subject:
            fired = fired | fires(reading)
    return fired
