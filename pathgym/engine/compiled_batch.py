"""The batch of a compiled world: one call of one kernel steps, scores, restarts and observes all its members."""

import operator
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from pathgym.core import limits
from pathgym.core.actions import checked_actions
from pathgym.core.checks import InputError
from pathgym.core.grading import BatchGrading, add_blank_verdict
from pathgym.core.ledger import Ledger
from pathgym.core.report import StepReport
from pathgym.core.schema import entry_of
from pathgym.core.terms import Terms
from pathgym.core.vector_info import Mask
from pathgym.core.world import Observation
from pathgym.engine.batch import Batch, Ending, Entries, Members, Step
from pathgym.engine.compiling import kernel
from pathgym.engine.declarations import GraphState
from pathgym.engine.driver import BAD_ACTION, SOME_ENDED, SOME_NOISE, SOME_RESTARTED, any_outside
from pathgym.engine.entries import FLAGS, FLOATS, INTS
from pathgym.engine.pointers import reader_of
from pathgym.engine.reading import reader_for
from pathgym.engine.records import Bytes
from pathgym.engine.rows import Rows, Saved
from pathgym.engine.threads import Threads
from pathgym.engine.world import CompiledWorld

_FEWEST_FOR_A_THREAD = 256  # members; with fewer, handing them over takes as long as stepping them
_PADDING = 8  # rows whose length is a power of two would all compete for the same places in the cache
# Quicker than unpacking an array, which ends by raising an error.
_float_rows, _flag_rows = operator.itemgetter(*range(FLOATS.noise)), operator.itemgetter(*range(FLAGS.rest))
_graph_at = reader_of(GraphState)


class CompiledBatch(Batch):
    world: CompiledWorld[Any]
    _keeps_final_states = False

    def __init__(self, world: CompiledWorld[Any], n_worlds: int) -> None:
        n_worlds = limits.count("n_worlds" if world.is_team else "num_envs", n_worlds, 1, world.most_in_a_batch)
        limits.check_size("n_worlds × n_agents", n_worlds * world.n_agents, limits.MOST_MEMBERS)
        super().__init__(world, n_worlds, world.n_agents)
        self.rows = Rows(world, n_worlds, world.own_terms())
        space: Any = world._accepted_actions
        bounds = [[0], [space.n - 1]] if isinstance(space, spaces.Discrete) else [space.low, space.high]
        self._bounds, self._form = np.array(bounds, np.float32), (space.dtype, (self.num_envs, *space.shape), True)
        self._final_observations = np.zeros(self.rows.observed_shape, self.rows.observed_type)
        # A team's last states, whose graph is asked for after a restart in the same step has replaced them.
        keeps_final_states = self._keeps_final_states or issubclass(self.rows.state_class, GraphState)
        self._final_states = self.rows.states[: n_worlds * keeps_final_states].copy()
        self._graph_is_final: Mask | None = None
        threads = min(world.num_threads, n_worlds, self.num_envs // _FEWEST_FOR_A_THREAD)
        self._threads = Threads(threads, n_worlds) if threads > 1 else None
        self._size_blocks()
        self._grading: BatchGrading | None = None

    def grade_by(self, grading: BatchGrading) -> None:
        self._grading, self._running = grading, False

    @property
    def terms(self) -> Terms:
        return self.rows.terms

    @terms.setter
    def terms(self, terms: Terms) -> None:
        if len(terms.rules) == len(self.rows.terms.rules):
            self.rows.terms = terms
        else:  # a new PathPenalty, before any episode of its own
            self.rows, self._running = Rows(self.world, self.n_worlds, terms), False
            self._size_blocks()

    def _size_blocks(self) -> None:
        rules, hacks, width = len(self.terms.rules), len(self.world.hacks), self.num_envs + _PADDING
        self._shapes = [
            (rows, width)
            for rows in (FLOATS.rest + rules, INTS.rest + 2 * hacks + rules, FLAGS.rest + len(self.world.shown_events))
        ]
        first, members = INTS.rest, slice(self.num_envs)
        edges = (first, first + hacks), (first + hacks, first + 2 * hacks), (first + 2 * hacks, None)
        stages, planted, violations = ((slice(*each), members) for each in edges)
        by_rule, seeds = slice(FLOATS.rest, None), (INTS.episode_seed, members)
        self._cuts = (slice(None), members), by_rule, stages, planted, violations, seeds

    def _restart(self, worlds: Members, seeds: list[int]) -> Observation:
        if self._graph_is_final is not None and self._final_states.shape == self.rows.states.shape:
            # The last step's graph outlasts a reset, as ParallelVecEnv resets a team before its learner asks.
            unsaved = worlds[~self._graph_is_final[worlds]]
            self._final_states[unsaved] = self.rows.states[unsaved]
            self._graph_is_final = self._graph_is_final | np.isin(np.arange(self.n_worlds), worlds)
        observations = self.rows.restart(worlds, seeds)
        if self._grading:
            self._grading.begin(np.add.outer(worlds * self.n_agents, range(self.n_agents)).ravel(), observations)
        return observations

    def _step(self, actions: ArrayLike, ending: Ending) -> Step:
        rows, world = self.rows, self.world
        is_ready = type(actions) is np.ndarray and (actions.dtype, actions.shape, actions.flags.carray) == self._form
        # The step's kernel checks their range too, but only after any physics has run.
        if not is_ready or (world._simulate and any_outside(np.asarray(actions), self._bounds)):
            actions = np.require(
                checked_actions(world._accepted_actions, actions, self.num_envs), None, ["C", "A", "W"]
            )
        rows.refresh()
        if len(self._final_states) and self._final_states.shape != rows.states.shape:
            self._final_states = np.zeros_like(rows.states)
        float_shape, int_shape, flag_shape = self._shapes
        observations = np.empty(rows.observed_shape, rows.observed_type)
        floats, ints, flags = np.empty(float_shape), np.empty(int_shape, np.int64), np.empty(flag_shape, np.bool_)
        # A user's mode might pay for a reset, and a grader must not be shown one.
        stepped = None if rows.terms.mode.is_built_in and not self._grading else ~self.ended()
        self._running = False
        if world._simulate:
            world._simulate(rows, np.asarray(actions))
        given = (
            rows.states,
            rows.reports,
            rows.blank_state,
            rows.blank_report,
            self._bounds,
            self._final_states,
            self._final_observations,
            actions,
            observations,
            floats,
            ints,
            flags,
            int(ending),
        )
        kernels, threads = rows.kernels, self._threads
        found = threads.run(kernels.lead, kernels.follow, *given) if threads else kernels.step(*given, 0, self.n_worlds)
        if found & BAD_ACTION:
            self._running = True  # nothing was stepped
            checked_actions(world._accepted_actions, actions, self.num_envs)
        if world._finish_restarts and (found & SOME_RESTARTED):
            world._finish_restarts(rows, observations)

        members, by_rule, stages, planted, violations, seeds = self._cuts
        floats, flags = floats[members], flags[members]
        outcome, cost, episode_cost, progress, credit, true_outcome, true_cost, true_total, weight = _float_rows(floats)
        success, clean, hacked, terminated, truncated, gated, present = _flag_rows(flags)
        entries = entry_of(
            outcome,
            cost,
            floats[by_rule].T,
            episode_cost,
            progress,
            credit,
            true_outcome,
            true_cost,
            ints[violations].T,
            ints[stages].T,
            ints[planted].T,
            success,
            clean,
            hacked,
        )
        for row, name in enumerate(world.shown_events, FLAGS.rest):
            entries[name] = flags[row]
        entries["episode_seed"] = ints[seeds]
        if self._grading and stepped is not None:
            ended, last = terminated | truncated, observations
            if ending is Ending.RESTART_NOW and found & SOME_ENDED:
                last = observations.copy()
                last[ended] = self._final_observations[ended]
            add_blank_verdict(entries, present)
            self._grading.record(entries, last, np.asarray(actions), stepped, ended)
            self._grading.begin(np.flatnonzero((ended | ~stepped) & ~self.ended()), observations)
        rewards = rows.terms.pay(entries, true_total, gated, weight, stepped)
        if found & SOME_NOISE:
            rewards = rewards + floats[FLOATS.noise]
        elif rewards is entries["outcome"]:
            rewards = rewards.copy()
        if len(self._final_states):
            self._graph_is_final = terminated[:: self.n_agents] & (ending is Ending.RESTART_NOW)
        result = Step(
            observations, rewards, terminated, truncated, present, bool(found & SOME_ENDED), self._final_observations
        )
        result.entries = entries
        return result

    def episode_seeds(self) -> list[int]:
        seeds: list[int] = self.rows.of_states("episode_seed").tolist()
        return seeds

    def ended(self) -> Mask:
        return self.rows.of_states("ended").repeat(self.n_agents)

    def openings(self) -> Entries:
        first = Ledger(self.terms).opening([False] * len(self.world.hacks)) | dict.fromkeys(
            self.world.shown_events, False
        )
        entries = {key: np.full((self.num_envs, *np.shape(value)), value) for key, value in first.items()}
        entries["hacks_planted"][:] = self.rows.of_reports("planted")
        if self._grading:
            add_blank_verdict(entries)
        return entries | {"episode_seed": self.rows.of_states("episode_seed").astype(np.int64).repeat(self.n_agents)}

    def sit_out(self, members: Mask) -> None:
        self.rows.of_states("ended")[members[:: self.n_agents]] = True

    def copy_members(self, sources: Members) -> Observation:
        rows = self.rows
        rows.states, rows.reports = rows.states[sources[:: self.n_agents] // self.n_agents], rows.reports[sources]
        if self._grading:
            self._grading.copy_members(sources)
        return rows.observe()

    def member(self, index: int) -> CompiledWorld[Any]:
        world = self.world.showing(self.rows, index // self.n_agents)
        world.episode_seed = int(world.state.episode_seed) if self._seeded else None
        return world

    def last_report(self, member: int) -> StepReport:
        """Of the last step, unless the member's world has restarted since."""
        ended = self.rows.state(member // self.n_agents).ended
        return reader_for(type(self.world)).read(self.rows.reports[member].tobytes(), ended)

    def state(self) -> Observation:
        """For each world, its agents' observations end to end."""
        if not self._seeded:
            raise ResetNeeded("there is no state yet; call reset() first")
        return self.rows.observe().reshape(self.n_worlds, -1)

    def dependence_graph(self) -> NDArray[np.int64]:
        if not len(self._final_states):
            raise InputError(f"{type(self.world).__name__} gives no dependence graph, as its state is no GraphState")
        if self._graph_is_final is None:
            raise ResetNeeded("the dependence graph is that of the last step; call step() first")
        return _edges(self.rows.states, self._final_states, self._graph_is_final, self.n_agents)

    def _save(self) -> object:
        return self.rows.save(), self._final_states.copy(), self._graph_is_final

    def _load(self, saved: tuple[Saved, Bytes, Mask | None]) -> None:
        self.rows.load(saved[0])
        self._final_states, self._graph_is_final = saved[1].copy(), saved[2]


@kernel
def _edges(states: Bytes, final_states: Bytes, is_final: Mask, n_agents: int) -> NDArray[np.int64]:
    edges, count = np.empty((0, 2), np.int64), 0
    for is_counted in (False, True):
        edges, count = np.empty((count, 2), np.int64), 0
        for world in range(len(states)):
            state = _graph_at(final_states if is_final[world] else states, world)
            for link in range(len(state.linked) if state.steps else 0):
                if is_counted and state.linked[link]:
                    for end in range(2):
                        edges[count, end] = state.links[link, end] + world * n_agents
                count += state.linked[link]
    return edges
