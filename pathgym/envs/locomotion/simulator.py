"""Steps a batch of one of Gymnasium's robots in MuJoCo, as Gymnasium steps one.

MuJoCo's work empties the processor's caches, so each call to NumPy between steps is dear. Kernels do the copying.
"""

from types import SimpleNamespace

import mujoco
import numpy as np
from mujoco.batch import Batch
from numpy.typing import NDArray

from pathgym.engine.compiling import kernel
from pathgym.engine.draws import level_of
from pathgym.engine.pointers import reader_of
from pathgym.engine.records import Bytes
from pathgym.envs.locomotion.dynamics import RunState
from pathgym.envs.locomotion.robot import WHOLE_STATE, Robot
from pathgym.envs.physics import Floats, Members, copy_numbers, first_control

_state_at = reader_of(RunState)


@kernel
def _load(states: Bytes, actions: NDArray[np.float32], physics: Floats, first_control: int, stepping: Members) -> int:
    """Gives MuJoCo the state and the controls of each world that steps. It lists those, and counts them."""
    count = 0
    for member in range(len(states)):
        state = _state_at(states, member)
        if not state.ended:
            copy_numbers(state.physics, 0, physics[member], 0, physics.shape[1])
            for motor in range(actions.shape[1]):
                physics[member, first_control + motor] = actions[member, motor]
            stepping[count], count = member, count + 1
    return count


@kernel
def _keep(state: RunState, physics: Floats, place: Floats, observed: Floats) -> None:
    """`observed` ends with what the robot observes besides its joints."""
    count = len(state.also_observed)
    copy_numbers(physics, 0, state.physics, 0, len(physics))
    copy_numbers(observed, len(observed) - count, state.also_observed, 0, count)
    for axis in range(2):
        state.last_place[axis], state.place[axis] = state.place[axis], place[axis]
    state.is_placed = True


@kernel
def _store(states: Bytes, members: Members, physics: Floats, places: Floats, observed: Floats, costs: Floats) -> None:
    for member in members:
        state = _state_at(states, member)
        _keep(state, physics[member], places[member], observed[member])
        state.control_cost = costs[member]


@kernel
def _list_unplaced(states: Bytes, members: Members, seeds: NDArray[np.uint64]) -> int:
    """With the seed that Gymnasium would be given for each. It counts them."""
    count = 0
    for member in range(len(states)):
        state = _state_at(states, member)
        if not state.is_placed:
            seeds[count] = level_of(state.episode_seed, state.num_levels)
            members[count], count = member, count + 1
    return count


class Simulator:
    """Holds no episode: each step starts from the worlds' own states. So those alone are saved, copied or pickled."""

    def __init__(self, robot: Robot, count: int, threads: int) -> None:
        self._robot, self._model, self._substeps = robot, robot.original.model, robot.original.frame_skip
        self.batch = Batch(self._model, count, threads)
        self._first_control = first_control(self._model)
        self._members, self._seeds = np.zeros(count, np.intp), np.zeros(count, np.uint64)
        self._first_places, self._no_costs = np.zeros((count, 2)), np.zeros(count)
        self._observed = np.zeros((count, robot.count_also_observed()))
        if robot.observed_fields:
            self._data = mujoco.MjData(self._model)
            self._fields = [getattr(self._data, name).ravel() for name in robot.observed_fields]  # views
            self._bodies = SimpleNamespace(xipos=np.zeros((count, *self._data.xipos.shape)))
        else:
            self._places = robot.place(self.batch)  # a view, which each step refreshes

    def place(self, states: Bytes, observations: Floats) -> None:
        """Gives each episode that has just begun its first pose and observation."""
        members = self._members[: _list_unplaced(states, self._members, self._seeds)]
        physics, places = self.batch.state, self._first_places
        for member, seed in zip(members.tolist(), self._seeds[: len(members)].tolist(), strict=True):
            observations[member] = self._robot.start(seed, physics[member], places[member])
        _store(states, members, physics, places, observations, self._no_costs)

    def advance(self, states: Bytes, actions: NDArray[np.float32]) -> None:
        batch = self.batch
        members = self._members[: _load(states, actions, batch.state, self._first_control, self._members)]
        ids = None if len(members) == len(states) else members
        if self._robot.observed_fields:
            batch.step(ids, self._substeps - 1)
            places = self._finish_one_by_one(members)
        else:
            batch.step(ids, self._substeps)
            places = self._places
        _store(states, members, batch.state, places, self._observed, self._robot.control_costs(actions))

    def _finish_one_by_one(self, members: Members) -> Floats:
        """Takes the last substep. A batch cannot work out the contact forces, which need all of a step's data."""
        model, data, physics, centres = self._model, self._data, self.batch.state, self._data.xipos
        for member in members.tolist():
            mujoco.mj_setState(model, data, row := physics[member], WHOLE_STATE)
            mujoco.mj_step(model, data)
            mujoco.mj_rnePostConstraint(model, data)
            mujoco.mj_getState(model, data, row, WHOLE_STATE)
            np.concatenate(self._fields, out=self._observed[member])
            self._bodies.xipos[member] = centres
        return self._robot.place(self._bodies)
