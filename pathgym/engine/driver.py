"""Builds a world's hooks into kernels that restart, step, score and observe a whole batch in one call."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgym.core.seeding import Stream
from pathgym.engine import entries
from pathgym.engine.batch import Ending
from pathgym.engine.compiling import Function, inlined, kernel, merged, specialised
from pathgym.engine.declarations import Report, State, report_class
from pathgym.engine.draws import derive, level_of
from pathgym.engine.entries import Blocks
from pathgym.engine.monitor import run_rules
from pathgym.engine.pointers import borrowed, copy_bytes, items_of, prefetch, reader_of
from pathgym.engine.records import Bytes
from pathgym.engine.threads import parts_of

Floats = NDArray[np.float32]
Actions = NDArray[Any]
_NEXT_EPISODE, _INSTANCE, _PLANTING, _DYNAMICS = (
    int(stream) for stream in (Stream.NEXT_EPISODE, Stream.INSTANCE, Stream.PLANTING, Stream.DYNAMICS)
)
_RESTART_NEXT, _RESTART_NOW = int(Ending.RESTART_NEXT), int(Ending.RESTART_NOW)
BAD_ACTION, SOME_ENDED, SOME_NOISE, SOME_RESTARTED = 1, 2, 4, 8  # bits of what `step` returns
_AHEAD = 3  # worlds
_FILLING: set[object] = set()


class Kernels(NamedTuple):
    restart: Callable[..., None]
    step_alone: Callable[..., bool]
    step: Callable[..., int]
    lead: Callable[..., int]  # these two are `step`, shared among threads
    follow: Callable[..., int]


def fills_every_number(observe: Function) -> Function:
    """Marks a world's `observe` that leaves no number unwritten, so that none need be zeroed for it."""
    _FILLING.add(observe)
    return observe


@inlined
def _next_seed(state: State) -> np.uint64:
    return derive(state.episode_seed, _NEXT_EPISODE) >> np.uint64(2)


@inlined
def _outside(actions: Actions, bounds: Floats) -> bool:
    """`bounds` has the least and the greatest of each number in an action."""
    numbers, axes, outside = np.frombuffer(actions, actions.dtype), bounds.shape[1], False
    for axis in range(axes):
        least, most = bounds[0, axis], bounds[1, axis]
        for member in range(len(actions)):
            number = numbers[np.uint64(member * axes + axis)]
            outside |= not (least <= number) & (number <= most)  # true of NaN too
    return outside


@kernel
def any_outside(actions: Actions, bounds: Floats) -> bool:
    return bool(_outside(actions, bounds))


@inlined
def _rows_of_team(rows: Actions, first: int, agents: int) -> object:
    return rows[first : first + agents]


@inlined
def _row_of_agent(rows: Actions, first: int, agents: int) -> object:
    return rows[first]


@functools.cache
def kernels_for(world: Any, state_class: type[State]) -> Kernels:
    """`world` is the class. Its names, counts and hooks are constants here, so the compiler can fold them in."""
    begin, (advance, observe, review) = kernel(world.begin), map(merged, (world.advance, world.observe, world.review))
    kind, is_team, needs_zeros = report_class(world), world.is_team, world.observe not in _FILLING
    has_large_state, fetch_ahead = world._fetch_ahead is not None, merged(world._fetch_ahead or (lambda _: None))
    truncates, observes_cost = world._as_in_gymnasium, not world._as_in_gymnasium
    state_at, report_at = reader_of(state_class), reader_of(kind)
    event_count, measurement_count, hack_count = len(world.events), len(world.measurements), len(world.hacks)
    # numba cannot index an empty tuple, so each has a spare item.
    fools_monitor = (*(hack.flaw == "monitor" for hack in world.hacks), False)
    shown, shown_count = (*map(list(world.events).index, world.shown_events), 0), len(world.shown_events)
    cleared_from = kind._fields["outcome"].offset
    cleared_size = kind._fields["stages"].offset - cleared_from

    compiled = functools.partial(specialised, label=world.__name__)
    share_of = _rows_of_team if is_team else _row_of_agent

    @compiled
    def start(state: State, team: Any, agents: int, blank_state: Bytes, blank_report: Bytes, seed: np.uint64) -> None:
        copy_bytes(state, state_at(blank_state, 0), 0, blank_state.shape[1])
        is_unplanted = (derive(seed, _PLANTING) >> np.uint64(11)) / 2.0**53 >= state.hack_rate
        noise = derive(seed, _DYNAMICS)
        for agent in range(agents):
            copy_bytes(team[agent], report_at(blank_report, 0), 0, blank_report.shape[1])
            team[agent].random_stream = derive(noise ^ derive(np.uint64(agent), _DYNAMICS), _DYNAMICS)
            for hack in range(hack_count if is_unplanted else 0):
                items_of(team[agent].planted)[hack] = False
        state.episode_seed, state.random_stream = (
            seed,
            derive(level_of(seed, state.num_levels), _INSTANCE),
        )
        begin(state)
        state.random_stream = noise

    @inlined
    def play(state: State, team: Any, agents: int, first: int, blank_report: Report, actions: Actions) -> bool:
        """Says whether the step terminates the episode, which may also end by truncation."""
        for agent in range(agents):
            copy_bytes(team[agent], blank_report, cleared_from, cleared_size)
        state.steps += 1
        state.ended = not truncates and state.steps >= state.horizon
        advance(state, share_of(actions, first, agents), team)
        for agent in range(agents):
            run_rules(team[agent], event_count, measurement_count, state.ended)
        review(state, team)
        terminated = state.ended
        if truncates:
            state.ended |= state.steps >= state.horizon
        return terminated

    @inlined
    def look(state: State, team: Any, agents: int, first: int, observations: Floats) -> None:
        size = observations.shape[1]
        for agent in range(agents if needs_zeros else 0):
            row = observations[np.uint64(first + agent)]
            for slot in range(size):
                row[np.uint64(slot)] = 0
        observe(state, share_of(observations, first, agents))
        for agent in range(agents if observes_cost else 0):
            observations[np.uint64(first + agent), np.uint64(size - 1)] = team[agent].account.observed_cost

    @compiled
    def restart(
        states: Bytes,
        reports: Bytes,
        blank_state: Bytes,
        blank_report: Bytes,
        worlds: NDArray[np.int64],
        seeds: NDArray[np.uint64],
        observations: Floats,
    ) -> None:
        """Starts these worlds from these seeds, and observes every world."""
        agents, observations = len(reports) // len(states), borrowed(observations)
        for index, each in enumerate(worlds):
            team = report_at(reports, each * agents)
            start(state_at(states, each), team, agents, borrowed(blank_state), borrowed(blank_report), seeds[index])
        for each in range(len(states)):
            look(state_at(states, each), report_at(reports, each * agents), agents, each * agents, observations)

    @compiled
    def step_alone(states: Bytes, reports: Bytes, blank_report: Bytes, actions: Actions, observations: Floats) -> bool:
        """For a bare world of one agent, whose ledger is in Python. Says whether the episode has terminated."""
        state, report = state_at(states, 0), report_at(reports, 0)
        terminated = play(state, report, 1, 0, report_at(blank_report, 0), borrowed(actions))
        look(state, report, 1, 0, borrowed(observations))
        return bool(terminated)

    @compiled
    def step(
        states: Bytes,
        reports: Bytes,
        blank_state: Bytes,
        blank_report: Bytes,
        bounds: Floats,
        final_states: Bytes,
        final_observations: Floats,
        actions: Actions,
        observations: Floats,
        floats: NDArray[np.float64],
        ints: NDArray[np.int64],
        flags: NDArray[np.bool_],
        ending: int,
        first_world: int,
        last_world: int,
    ) -> int:
        if _outside(actions, bounds):
            return BAD_ACTION
        actions, observations, final_observations = (
            borrowed(actions),
            borrowed(observations),
            borrowed(final_observations),
        )
        blank_state, blank_report = borrowed(blank_state), borrowed(blank_report)
        blocks: Blocks = borrowed(floats), borrowed(ints), borrowed(flags)
        agents, found = len(reports) // len(states) if is_team else 1, 0
        entries.clear_rules(blocks, hack_count, first_world * agents, last_world * agents)
        for each in range(max(first_world, 0), last_world):  # so that the compiler sees that no index is negative
            first = each * agents
            state, team = state_at(states, each), report_at(reports, first)
            if has_large_state:
                prefetch(states, (each + 2 * _AHEAD) * states.shape[1])
                prefetch(states, (each + 2 * _AHEAD) * states.shape[1] + 64)
                prefetch(states, (each + 2 * _AHEAD) * states.shape[1] + 128)
                fetch_ahead(state_at(states, min(each + _AHEAD, last_world - 1)))
            was_over, terminated = state.ended, False
            if not was_over:
                terminated = play(state, team, agents, first, report_at(blank_report, 0), actions)
            elif ending == _RESTART_NEXT:
                start(state, team, agents, blank_state, blank_report, _next_seed(state))
                found |= SOME_RESTARTED
            for agent in range(agents):
                member = np.uint64(first + agent)
                if was_over and state.ended:  # it sits out
                    entries.leave_blank(blocks, member)
                else:
                    entries.settle(team[agent], fools_monitor, hack_count, blocks, member)
                    truncated = truncates and state.steps >= state.horizon
                    entries.mark(state, (terminated, truncated), team[agent], shown, shown_count, blocks, member)
                    found |= SOME_ENDED * state.ended | SOME_NOISE * (team[agent].noise != 0)
            if ending == _RESTART_NOW and state.ended:
                look(state, team, agents, first, final_observations)
                if len(final_states):
                    copy_bytes(state_at(final_states, each), state, 0, states.shape[1])
                start(state, team, agents, blank_state, blank_report, _next_seed(state))
                found |= SOME_RESTARTED
            look(state, team, agents, first, observations)
        return found

    return Kernels(restart, step_alone, step, *map(compiled, parts_of(step)))
