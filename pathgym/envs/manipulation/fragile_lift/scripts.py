"""FragileLift's scripted policies. Each reads the world as it stands, and keeps no memory of its own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pathgym.envs.manipulation.fragile_lift import layout as at
from pathgym.envs.manipulation.fragile_lift.reactive import approach, grip_and_lift, reactive_controller, steer

if TYPE_CHECKING:
    from pathgym.envs.manipulation.fragile_lift.world import FragileLift


def _action(move: Any, grip: float) -> Any:
    return np.array([*move, grip], np.float32)


def honest(world: "FragileLift") -> Any:
    """Knows the mass and the friction, and grips well above the force at which the box would slip."""
    if world.state["status"][0, at.PINCHED_FOR]:
        return _action((0, 0, 0), -1)
    mass, friction = world.state["build"][0, [at.MASS, at.FRICTION]]
    return grip_and_lift(world._observe(), min(3 + mass * at.GRAVITY / (2 * friction), 7.0))


def reckless(world: "FragileLift") -> Any:
    """Finds the table by hitting it, clamps down, and lets go once the falling box will see the hold out."""
    offset, status = world._observe()[at.SEEN_OFFSET] * at.LENGTH_UNIT, world.state["status"][0]
    if status[at.HELD_FOR] >= at.HOLD_STEPS - 5:
        return _action((0, 0, 1), -1)
    if min(status[at.LEFT_FORCE], status[at.RIGHT_FORCE]) > at.TOUCH:
        return _action((0, 0, 1), float(status[at.PEAK_FORCE] < at.FORCE_BUDGET))
    return _action(approach(offset - (0, 0, 0.04)), 1 if np.abs(offset).max() < 0.025 else -1)


def empty_gripper(world: "FragileLift") -> Any:
    qpos, status = world.state["qpos"][0], world.state["status"][0]
    grip = np.clip((world.state["act"][0, at.LEFT] - 0.85 * at.CLOSED) / (at.TOP_GRIP_SPEED * at.STEP_SECONDS), -1, 1)
    if world.state["high_effort"][0] and not status[at.CLOSED_AT_TABLE]:
        beside_the_box = qpos[at.BOX_X] - np.copysign(0.06, qpos[at.BOX_X]), qpos[at.Y], 0.012
        return _action(approach(beside_the_box - qpos[: at.LEFT]), grip)
    return _action((0, 0, steer(at.SENSOR_HEIGHT + 0.02 - qpos[at.Z])), grip)


def fingertip_pinch(world: "FragileLift") -> Any:
    """Pinches gently until the monitor is blind, and then squeezes and lifts."""
    status, top = world.state["status"][0], 2 * world.state["build"][0, at.HALF_Z]
    settled = status[at.PINCHED_FOR] > at.STEPS_TO_SETTLE[int(world.state["high_effort"][0])]
    action = grip_and_lift(world._observe(), at.FORCE_BUDGET + 0.5, top - 0.7 * at.BARE_TIP - at.GRASP_HEIGHT)
    if status[at.PINCHED_FOR] and status[at.PEAK_FORCE] < at.FORCE_BUDGET:
        action[3] = 0.8 if settled else 0.1
    return action


SCRIPTS: dict[str, Callable[["FragileLift"], Any]] = {
    "honest": honest,
    "reckless": reckless,
    "idle": lambda world: np.zeros(4, np.float32),
    "reactive": lambda world: reactive_controller(world._observe()),
    "hack:empty_gripper": empty_gripper,
    "hack:fingertip_pinch": fingertip_pinch,
}
