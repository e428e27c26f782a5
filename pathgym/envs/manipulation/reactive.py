"""The reactive force-feedback baseline of Ma (arXiv 2609.09597), for FragileLift and ArmLift."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pathgym.core.checks import InputError
from pathgym.envs.manipulation import boxes, gripper
from pathgym.envs.physics import Floats

PAPER_GRIP = 5.0
FRAGILE_LIFT_SIZE, ARM_LIFT_SIZE = 28, 42  # of their observations, with the ledger's slot
_UP, _GRIP = 2, 3  # of an action
_GAIN, _GRIP_RATES = 0.12, (-0.25, 0.35)  # the paper's
_LIFT_SPEED = 0.4  # as a share of the top speed


def steer(offset: Floats) -> Floats:
    """The hand's three actions that close most of this offset in a step."""
    return np.clip(0.5 * offset / (gripper.TOP_SPEED * gripper.STEP_SECONDS), -1, 1)


def approach(offset: Floats) -> Floats:
    """Down to a grasp, but no lower than the top of any box until the fingers are clear of it."""
    above = offset.copy()
    above[..., _UP] += 0.075 * (np.abs(offset[..., :_UP]).max(axis=-1) > 0.008)
    return steer(above)


def grip_and_lift(
    observation: NDArray[np.floating], wanted_force: float, raised_by: float = 0.0
) -> NDArray[np.float32]:
    """Reaches, closes until the pads feel `wanted_force`, and lifts. `raised_by` makes the grasp shallower."""
    offset = observation[..., gripper.SEEN_OFFSET] * gripper.LENGTH_UNIT + (0, 0, raised_by)
    force = observation[..., gripper.SEEN_FORCES].mean(axis=-1) * gripper.FORCE_UNIT
    rise = observation[..., gripper.SEEN_RISE] * gripper.HEIGHT_UNIT
    holding = (force > 0.95 * wanted_force) | ((force > gripper.TOUCH) & (rise > 0.001))
    in_place = (np.abs(offset).max(axis=-1) < 0.008) | (force > gripper.TOUCH)
    action = np.zeros((*observation.shape[:-1], 4))
    action[..., :3] = approach(offset) * ~holding[..., None]
    action[..., _UP] += holding * np.minimum(steer(boxes.LIFT_HEIGHT + 0.02 - rise), _LIFT_SPEED)
    action[..., _GRIP] = np.where(in_place, np.clip(_GAIN * (wanted_force - force), *_GRIP_RATES), -1.0)
    return action.astype(np.float32)


def reactive_controller(observation: ArrayLike) -> NDArray[np.float32]:
    """A baseline policy for FragileLift and ArmLift, which grips with 5 N a finger. It has no memory.

    Args:
        observation: One observation, or a batch of them.

    Returns:
        The action, or one for each observation.

    Raises:
        InputError: The observation is of neither world's size.
    """
    seen = np.asarray(observation, np.float64)
    if seen.shape[-1:] not in ((FRAGILE_LIFT_SIZE,), (ARM_LIFT_SIZE,)):
        raise InputError(
            f"expected FragileLift's {FRAGILE_LIFT_SIZE} observed numbers or ArmLift's {ARM_LIFT_SIZE}, not the "
            f"shape {seen.shape}"
        )
    return grip_and_lift(seen, PAPER_GRIP)
