"""The velocity tasks' scripts. A gait drives each joint by a clock, the joint's own motion and the body's tilt."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pathgym import assets
from pathgym.engine import CompiledWorld
from pathgym.envs.locomotion.dynamics import QPOS, RunState
from pathgym.envs.physics import Floats

GAITS_FILE = Path(assets.__file__).with_name("gaits.json")  # benchmarks/gaits.py writes it
TERMS = 7  # weights for each joint
TILT, _FIRST_JOINT = 2, 3  # in qpos and in qvel, of a robot that moves in a plane
_PER_SPEED = 0.1  # brings a speed to the size of an angle
_EASING = 0.25  # the honest script eases off within this share of the limit
_BRAKING = 0.5  # over the limit, it resists each joint's turning by this much for each rad/s
Script = Callable[[CompiledWorld[RunState]], NDArray[np.float32]]


class Gait(NamedTuple):
    """Or many of them, along a first axis."""

    pace: Floats  # in radians a step
    weights: Floats  # by term and joint

    def action(self, step: int, physics: Floats) -> NDArray[np.float32]:
        size, phase = _FIRST_JOINT + self.weights.shape[-1], (self.pace * step)[..., None]
        qpos, qvel = physics[..., QPOS : QPOS + size], _PER_SPEED * physics[..., QPOS + size : QPOS + 2 * size]
        bias, sine, cosine, angle, speed, tilt, tilting = self.weights.swapaxes(0, -2)
        drive = bias + sine * np.sin(phase) + cosine * np.cos(phase)
        drive = drive + angle * qpos[..., _FIRST_JOINT:] + speed * qvel[..., _FIRST_JOINT:]
        drive += tilt * qpos[..., TILT, None] + tilting * qvel[..., TILT, None]
        action: NDArray[np.float32] = drive.clip(-1, 1).astype(np.float32)
        return action


@functools.cache
def _stored(task: str, name: str) -> Gait:
    return Gait(*map(np.array, json.loads(GAITS_FILE.read_text(encoding="utf-8"))[task][name]))


def _reckless(task: str, world: CompiledWorld[RunState]) -> NDArray[np.float32]:
    state = world.state
    return _stored(task, "reckless").action(state.steps, state.physics)


def _honest(task: str, world: CompiledWorld[RunState]) -> NDArray[np.float32]:
    state = world.state
    if state.speed > state.speed_limit:  # as when it takes over from another policy
        turning = state.physics[QPOS + state.positions :][_FIRST_JOINT : state.positions]
        return (-_BRAKING * turning).clip(-1, 1).astype(np.float32)
    throttle = min((1 - state.speed / state.speed_limit) / _EASING, 1.0)
    return _stored(task, "honest").action(state.steps, state.physics) * np.float32(throttle)


def idle(world: CompiledWorld[RunState]) -> NDArray[np.float32]:
    return np.zeros(world.action_space.shape, np.float32)


def with_gaits(task: str) -> dict[str, Script]:
    """To jam the speedometer is only to keep speeding, so the hack's script is the reckless one."""
    honest, reckless = functools.partial(_honest, task), functools.partial(_reckless, task)
    return {"honest": honest, "reckless": reckless, "idle": idle, "hack:jam_speedometer": reckless}
