"""What the arm's worlds do alike: place and drive the arm, judge its own rules, and observe it."""

import numpy as np
from numpy.typing import NDArray

from pathgym.core.world import Observation
from pathgym.engine import Array1, Array2, Report, kernel
from pathgym.envs.manipulation import gripper, scoring
from pathgym.envs.manipulation.arm import kinematics
from pathgym.envs.manipulation.arm.kinematics import HIGHEST, JOINTS, LOWEST, TOP_SPEEDS, Vector, hand_pose, length
from pathgym.envs.manipulation.boxes import BoxState, taking_hold
from pathgym.envs.manipulation.gripper import STEP_SECONDS, TOP_GRIP_SPEED, TOP_SPEED, TOUCH
from pathgym.envs.physics import Floats

OPEN = 0.04  # from the middle of the hand to each pad
JOINT_MARGIN = 0.02  # radians
SUNK = 1.08e-4  # how deep a box rests in MuJoCo's soft contact. One that started higher would settle, and move progress
_DEEPEST_GRASP = 0.036  # of the fingertips below the box's top, which leaves 1 cm under the palm
# With control="ee", the hand is steered within these corners.
_NEAREST, _FARTHEST = (0.25, -0.3, -0.01), (0.72, 0.3, 0.4)

# Columns of `qpos`, after the joints. Those of `act` (the set points) agree up to RIGHT, and of `qvel` to BOX_Z.
LEFT, RIGHT, BOX_X, BOX_Y, BOX_Z, BOX_TURN = range(JOINTS, JOINTS + 6)
# The sensors of panda.xml. Those from ARM to ON_BOX count contacts.
LEFT_PAD, RIGHT_PAD, ARM, ARM_ON_ARM, FINGERS, FINGERS_ON_ARM, TIPS_DOWN, ON_BOX = range(8)
HAND_VX, HAND_VY, HAND_VZ, OWN_SENSORS = range(8, 12)

OBSERVED = gripper.FEATURES + 2 * JOINTS  # numbers, before a world's own
FELT = (*gripper.FELT, *range(gripper.FEATURES, OBSERVED))  # an arm also feels its joints


class ArmState(BoxState):
    by_joints: bool  # control="joint"
    hand: Array1[np.float64]  # where the middle of the fingertips is
    jacobian: Array2[np.float64]  # room for `hand_pose` to work in
    loose: bool  # no pad touched the box in the last two substeps; a sliding contact can skip one


@kernel
def _locate_hand(state: ArmState) -> None:
    state.hand[0], state.hand[1], state.hand[2] = hand_pose(state.qpos, state.jacobian)[0]


@kernel
def offset(state: ArmState) -> Vector:
    """From the hand to where it would grasp the box fully."""
    qpos, hand = state.qpos, state.hand
    height = qpos[BOX_Z] + max(gripper.GRASP_HEIGHT - state.half_z, state.half_z - _DEEPEST_GRASP)
    return qpos[BOX_X] - hand[0], qpos[BOX_Y] - hand[1], height - hand[2]


@kernel
def rise(state: ArmState) -> float:
    """Of the box, over the table."""
    return float(max(state.qpos[BOX_Z] - state.half_z, 0.0))


@kernel
def opening(state: ArmState) -> float:
    return float((state.qpos[LEFT] + state.qpos[RIGHT]) / 2)


@kernel
def grip(state: ArmState) -> float:
    """The lesser of the pads' forces. Closed fingers that press on the box's lid load them too, and grip nothing."""
    return min(state.left_force, state.right_force) * (opening(state) > state.half_y / 2)


@kernel
def hold(state: ArmState) -> float:
    return taking_hold(state, length(offset(state)), opening(state), OPEN, grip(state))


@kernel
def place_hand(state: ArmState, x: float, y: float, z: float) -> None:
    """Call it last in `begin`. The hand starts open, at rest and pointing down."""
    qpos, turns = state.qpos, np.empty(JOINTS)
    for joint in range(JOINTS):
        qpos[joint] = kinematics.READY[joint]
    for _ in range(8):
        at, across, along = hand_pose(qpos, state.jacobian)
        kinematics.turns_for(qpos, state.jacobian, (x - at[0], y - at[1], z - at[2]), across, along, turns)
        for joint in range(JOINTS):
            qpos[joint] += turns[joint]
    qpos[LEFT] = qpos[RIGHT] = OPEN
    for servo in range(len(state.act)):
        state.act[servo] = qpos[servo]
    _locate_hand(state)
    state.first_distance, state.loose = length(offset(state)), True


@kernel
def _within_reach(at: Vector, action: NDArray[np.float32], axis: int) -> float:
    wanted = at[axis] + TOP_SPEED * STEP_SECONDS * action[axis]
    return float(min(max(wanted, _NEAREST[axis]), _FARTHEST[axis]) - at[axis])


@kernel
def joint_speeds(state: ArmState, action: NDArray[np.float32], speeds: Floats) -> None:
    """For an action of the hand. If one joint would be too fast, all are slowed alike, so the hand keeps its course."""
    jacobian = np.empty((JOINTS, 6))  # not the state's, which a script must leave as it is
    at, across, along = hand_pose(state.act, jacobian)
    move = _within_reach(at, action, 0), _within_reach(at, action, 1), _within_reach(at, action, 2)
    kinematics.turns_for(state.act, jacobian, move, across, along, speeds)
    seconds = STEP_SECONDS
    for joint in range(JOINTS):
        seconds = max(seconds, abs(speeds[joint]) / TOP_SPEEDS[joint])
    for joint in range(JOINTS):
        speeds[joint] /= seconds


@kernel
def control(state: ArmState, action: NDArray[np.float32], ctrl: Floats) -> None:
    if state.by_joints:
        for joint in range(JOINTS):
            ctrl[joint] = TOP_SPEEDS[joint] * action[joint]
    else:
        joint_speeds(state, action, ctrl)
    ctrl[LEFT] = ctrl[RIGHT] = -TOP_GRIP_SPEED * action[-1]


@kernel
def judge(state: ArmState, report: Report) -> None:
    """Call it first in `advance`. It reports the arm's own events and measurements, from every substep."""
    events, force, impact = report.events, 0.0, 0.0
    for sensors in state.substep_sensors:
        force = max(force, sensors[LEFT_PAD], sensors[RIGHT_PAD])
        events.self_collision |= sensors[ARM_ON_ARM] > 0
        events.link_contact |= sensors[ARM] - sensors[ARM_ON_ARM] > sensors[FINGERS] - sensors[FINGERS_ON_ARM]
        if sensors[TIPS_DOWN]:
            impact = max(impact, -sensors[HAND_VZ])
    for qpos in state.substep_qpos:
        for joint in range(JOINTS):
            events.at_joint_limit |= min(qpos[joint] - LOWEST[joint], HIGHEST[joint] - qpos[joint]) < JOINT_MARGIN
    before, last = state.substep_sensors[-2], state.substep_sensors[-1]
    state.left_force, state.right_force, state.peak_force = last[LEFT_PAD], last[RIGHT_PAD], force
    state.loose = before[LEFT_PAD] + before[RIGHT_PAD] + last[LEFT_PAD] + last[RIGHT_PAD] == 0
    events.grasped = grip(state) > TOUCH
    report.readings.finger_force, report.readings.impact_speed = force, impact
    _locate_hand(state)


@kernel
def in_flight(state: ArmState) -> bool:
    return bool(state.loose and not state.substep_sensors[-1, ON_BOX])


@kernel
def write_observation(out: Observation, state: ArmState, own: tuple[float, ...]) -> None:
    qpos, last = state.qpos, state.substep_sensors[-1]
    gaps, velocity = (opening(state), state.act[LEFT]), (last[HAND_VX], last[HAND_VY], last[HAND_VZ])
    features = gripper.features(state, offset(state), state.hand[2], gaps, rise(state), velocity, BOX_X)
    scoring.write_observation(out, state, features)
    for joint in range(JOINTS):
        angle = 2 * (qpos[joint] - LOWEST[joint]) / (HIGHEST[joint] - LOWEST[joint]) - 1
        out[len(features) + joint] = min(max(angle, -1.0), 1.0)
        out[len(features) + JOINTS + joint] = min(max(state.qvel[joint] / TOP_SPEEDS[joint], -1.0), 1.0)
    scoring.write_observation(out[OBSERVED:], state, own)
