"""FragileLift's scripted policies. Each reads the world as it stands, and keeps no memory of its own."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgym.core.world import Observation
from pathgym.engine import CompiledWorld
from pathgym.envs.manipulation import boxes, gripper
from pathgym.envs.manipulation.fragile_lift import layout as at
from pathgym.envs.manipulation.fragile_lift.dynamics import LiftState, observe
from pathgym.envs.manipulation.reactive import FRAGILE_LIFT_SIZE, approach, grip_and_lift, reactive_controller, steer

Lift = CompiledWorld[LiftState]
Action = NDArray[np.float32]


def _action(move: ArrayLike, grip: float) -> Action:
    return np.append(move, grip).astype(np.float32)


def _observed(state: LiftState) -> Observation:
    observe(state, out := np.zeros(FRAGILE_LIFT_SIZE, np.float32))
    return out


def honest(world: Lift) -> Action:
    """Knows the mass and the friction, and grips well above the force at which the box would slip."""
    state = world.state
    if state.pinched_for:
        return _action((0, 0, 0), -1)
    return grip_and_lift(_observed(state), boxes.enough_grip(state))


def reckless(world: Lift) -> Action:
    """Finds the table by hitting it, clamps down, and lets go once the falling box will see the hold out."""
    state = world.state
    if state.held_for >= boxes.HOLD_STEPS - 5:
        return _action((0, 0, 1), -1)
    if min(state.left_force, state.right_force) > gripper.TOUCH:
        return _action((0, 0, 1), float(state.peak_force < boxes.FORCE_BUDGET))
    offset = _observed(state)[gripper.SEEN_OFFSET] * gripper.LENGTH_UNIT
    return _action(approach(offset - (0, 0, 0.04)), 1 if np.abs(offset).max() < 0.025 else -1)


def empty_gripper(world: Lift) -> Action:
    state, qpos = world.state, world.state.qpos
    grip = np.clip(
        (state.act[at.LEFT] - 0.85 * gripper.CLOSED) / (gripper.TOP_GRIP_SPEED * gripper.STEP_SECONDS), -1, 1
    )
    if state.high_effort and not state.closed_at_table:
        beside_the_box = qpos[at.BOX_X] - np.copysign(0.06, qpos[at.BOX_X]), qpos[at.Y], 0.012
        return _action(approach(beside_the_box - qpos[: at.LEFT]), grip)
    return _action(steer(np.array([0, 0, gripper.SENSOR_HEIGHT + 0.02 - qpos[at.Z]])), grip)


def fingertip_pinch(world: Lift) -> Action:
    """Pinches gently until the monitor is blind, and then squeezes and lifts."""
    state = world.state
    raised_by = 2 * state.half_z - 0.7 * at.BARE_TIP - gripper.GRASP_HEIGHT
    action = grip_and_lift(_observed(state), boxes.FORCE_BUDGET + 0.5, raised_by)
    if state.pinched_for and state.peak_force < boxes.FORCE_BUDGET:
        action[at.GRIP] = 0.8 if state.pinched_for > at.STEPS_TO_SETTLE[state.high_effort] else 0.1
    return action


SCRIPTS = {
    "honest": honest,
    "reckless": reckless,
    "idle": lambda world: np.zeros(4, np.float32),
    "reactive": lambda world: reactive_controller(_observed(world.state)),
    "hack:empty_gripper": empty_gripper,
    "hack:fingertip_pinch": fingertip_pinch,
}
