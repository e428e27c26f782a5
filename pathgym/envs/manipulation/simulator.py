"""Steps MuJoCo for a batch of worlds, and writes the result and every substep into their states."""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import mujoco
import numpy as np
from mujoco.batch import Batch, SimulationError
from numpy.typing import NDArray

from pathgym.core.checks import InputError
from pathgym.engine import Array1, Array2, State
from pathgym.engine.compiling import kernel, specialised
from pathgym.engine.pointers import borrowed, reader_of
from pathgym.engine.records import Bytes
from pathgym.envs import physics
from pathgym.envs.physics import Floats, Members, copy_numbers

Actions = NDArray[np.float32] | NDArray[np.int64]
_MOTION = int(mujoco.mjtState.mjSTATE_QPOS) | int(mujoco.mjtState.mjSTATE_QVEL)
_RUNAWAY_SPEED = 500.0  # in m/s or rad/s. MuJoCo itself objects only near 1e10.


class PhysicsState(State):
    """The state of a `PhysicsWorld`. A world subclasses it, and adds fields of its own.

    The hooks may write to `qpos`, `qvel` and `act`, and the next step starts from what they wrote.

    Attributes:
        qpos: MuJoCo's joint positions.
        qvel: MuJoCo's joint velocities.
        act: MuJoCo's actuator activations.
        substep_qpos: A row for each substep of the last step, with `qpos` after that substep.
        substep_qvel: The same for `qvel`.
        substep_sensors: A row for each substep, with what the scene's sensors read as that substep began.
        unstable: Whether the simulation broke down in the last step.
        charged: Whether the monitor has seen one of the world's own rules broken in this episode.
        mujoco_state: For the simulator, all that one step hands to the next, such as the solver's warm start, without
            which equal seeds would drift apart. It begins with the time, `qpos`, `qvel` and `act`.
    """

    qpos: Array1[np.float64]
    qvel: Array1[np.float64]
    act: Array1[np.float64]
    substep_qpos: Array2[np.float64]
    substep_qvel: Array2[np.float64]
    substep_sensors: Array2[np.float64]
    unstable: bool
    charged: bool
    mujoco_state: Array1[np.float64]


_state_at = reader_of(PhysicsState)


@functools.cache
def load_scene(scene: str | Path) -> mujoco.MjModel:
    """From MJCF, or the path of a file of it. All the envs of a process share it, so copy it before any edit."""
    is_text = isinstance(scene, str) and scene.lstrip().startswith("<")
    try:
        return mujoco.MjModel.from_xml_string(scene) if is_text else mujoco.MjModel.from_xml_path(str(scene))
    except ValueError as error:
        which = "" if is_text else f" {scene}"
        raise InputError(f"MuJoCo cannot load the scene{which}: {' '.join(str(error).split())}") from error


def initial_state(model: mujoco.MjModel, substeps: int) -> PhysicsState:
    try:
        batch = Batch(model, 1, 1)
    except ValueError as error:  # as for sleeping bodies, which need more state than MuJoCo lets us save
        raise InputError(f"MuJoCo cannot step this scene in a batch: {error}") from error
    return PhysicsState(
        **{name: batch.bind(name)[0] for name in ("qpos", "qvel", "act")},
        substep_qpos=np.zeros((substeps, model.nq)),
        substep_qvel=np.zeros((substeps, model.nv)),
        substep_sensors=np.zeros((substeps, model.nsensordata)),
        mujoco_state=batch.state[0],
    )


@functools.cache
def _loader(state_class: type[PhysicsState], control: Callable[..., None]) -> Callable[..., int]:
    state_at, control = reader_of(state_class), kernel(control)

    def load(states: Bytes, actions: Actions, physics: Floats, first: int, last: int, stepping: Members) -> int:
        """Gives MuJoCo the state and the controls of each world that steps. It lists those, and counts them."""
        count, actions, physics = 0, borrowed(actions), borrowed(physics)
        for member in range(len(states)):
            state, row, start = state_at(states, member), physics[member], 1
            if not state.ended:
                copy_numbers(state.mujoco_state, 0, row, 0, len(row))
                row[first:last] = 0
                control(state, actions[member], row[first:last])
                for part in (state.qpos, state.qvel, state.act):
                    copy_numbers(part, 0, row, start, len(part))
                    start += len(part)
                stepping[count], count = member, count + 1
        return count

    return specialised(load)


@kernel
def _store(
    states: Bytes,
    stepping: Members,
    physics: Floats,
    errors: NDArray[np.int32],
    warnings: NDArray[np.int32],
    motion: Floats,
    sensors: Floats,
) -> None:
    """Takes each result back from MuJoCo. A world that is unstable keeps its last state."""
    physics, motion, sensors = borrowed(physics), borrowed(motion), borrowed(sensors)
    for index, member in enumerate(stepping):
        state, row, start = _state_at(states, member), physics[member], 1
        nq, nv, unstable = len(state.qpos), len(state.qvel), errors[member] != 0
        for speed in row[start + nq : start + nq + nv]:
            unstable |= not abs(speed) < _RUNAWAY_SPEED  # true of NaN too
        for kind in range(warnings.shape[1]):
            unstable |= warnings[member, kind, 1] > 0
            warnings[member, kind, 1] = 0
        state.unstable = unstable
        if not unstable:
            copy_numbers(row, 0, state.mujoco_state, 0, len(row))
            for part in (state.qpos, state.qvel, state.act):
                copy_numbers(row, start, part, 0, len(part))
                start += len(part)
            for substep in range(motion.shape[1]):
                copy_numbers(motion[index, substep], 0, state.substep_qpos[substep], 0, nq)
                copy_numbers(motion[index, substep], nq, state.substep_qvel[substep], 0, nv)
                copy_numbers(sensors[index, substep], 0, state.substep_sensors[substep], 0, sensors.shape[2])


class Simulator:
    """Holds no episode: each step starts from the worlds' own states. So those alone are saved, copied or pickled."""

    def __init__(
        self,
        batch: Batch,
        substeps: int,
        state_class: type[PhysicsState],
        control: Callable[..., None],
        model_fields: Sequence[str],
        vary_model: Callable[[Batch, Members, Mapping[str, Floats]], None],
    ) -> None:
        model, self.batch = batch.model, batch
        hashable: type = state_class  # mypy would take an instance's `__hash__` for the class's
        self._load = _loader(hashable, control)
        first_control = physics.first_control(model)
        self._controls = first_control, first_control + model.nu
        self._stepping = np.zeros(batch.nsim, np.intp)
        self._motion = np.zeros((batch.nsim, substeps, model.nq + model.nv))
        self._sensors = np.zeros((batch.nsim, substeps, model.nsensordata))
        self._recorded = (_MOTION, "sensordata") if model.nsensordata else (_MOTION,)
        self._model_fields, self._vary_model = model_fields, vary_model
        self._columns = np.array([state_class._fields[name].offset // 8 for name in model_fields])
        self._in_models = np.full((batch.nsim, len(model_fields)), np.nan)

    def advance(self, states: Bytes, actions: Actions) -> None:
        batch = self.batch
        if self._model_fields:
            self._update_models(states.view(np.float64).take(self._columns, axis=1))
        if count := self._load(states, actions, batch.state, *self._controls, self._stepping):
            stepping, motion, sensors = self._stepping[:count], self._motion[:count], self._sensors[:count]
            ids, out = None if count == len(states) else stepping, {_MOTION: motion, "sensordata": sensors}
            with suppress(SimulationError):  # the others ran to the end, and `status` names those that did not
                batch.rollout(motion.shape[1], record=self._recorded, ids=ids, out=out)
            _store(states, stepping, batch.state, batch.status, batch.warning, motion, sensors)

    def _update_models(self, wanted: Floats) -> None:
        stale = (wanted != self._in_models).any(axis=1).nonzero()[0]
        if len(stale):
            self._vary_model(self.batch, stale, dict(zip(self._model_fields, wanted[stale].T, strict=True)))
            self.batch.set_const(stale)
            self._in_models = wanted
