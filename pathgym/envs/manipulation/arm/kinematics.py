"""The Franka Panda's kinematics and limits, from its maker's tables, and the inverse that moves its hand."""

import math

import numpy as np

from pathgym.engine import kernel
from pathgym.envs.physics import Floats

JOINTS = 7
# A row (a, d, twist) for each joint, whose frame is Rx(twist·π/2)·Tx(a)·Rz(q)·Tz(d).
_DH = np.array(
    [(0, 0.333, 0), (0, 0, -1), (0, 0.316, 1), (0.0825, 0, 1), (-0.0825, 0.384, -1), (0, 0, 1), (0.088, 0, 1)]
)
_TO_FINGERTIPS = 0.107 + 0.112  # along the last axis: to the flange, and on from there
LOWEST = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
HIGHEST = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
TOP_SPEEDS = np.array([2.175] * 4 + [2.61] * 3)
READY = np.array([0, 0.1, 0, -2.3, 0, 2.4, math.pi / 4])  # elbow up, and the hand pointing down
_DAMPING = 0.02  # bounds the joints' motion near a singular pose
_POSTURE_GAIN = 0.1  # the share of the way to READY that the spare joint goes in a step

Vector = tuple[float, float, float]


@kernel
def _mixed(a: float, first: Vector, b: float, second: Vector) -> Vector:
    return a * first[0] + b * second[0], a * first[1] + b * second[1], a * first[2] + b * second[2]


@kernel
def cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


@kernel
def length(v: Vector) -> float:
    return math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])


@kernel
def hand_pose(angles: Floats, jacobian: Floats) -> tuple[Vector, Vector, Vector]:
    """Where the fingertips' middle is, the axis that the fingers slide along, and the one that they point along.

    It writes the Jacobian too: for each joint, a row of the hand's velocity and then its spin.
    """
    at, x, y, z = (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    for joint in range(JOINTS):
        twist = _DH[joint, 2]
        if twist:
            y, z = _mixed(twist, z, 0.0, y), _mixed(-twist, y, 0.0, z)
        at = _mixed(1.0, at, 1.0, _mixed(_DH[joint, 0], x, _DH[joint, 1], z))
        cos, sin = math.cos(angles[joint]), math.sin(angles[joint])
        x, y = _mixed(cos, x, sin, y), _mixed(-sin, x, cos, y)
        for axis in range(3):
            jacobian[joint, axis], jacobian[joint, 3 + axis] = at[axis], z[axis]
    at = _mixed(1.0, at, _TO_FINGERTIPS, z)
    for row in jacobian:
        row[0], row[1], row[2] = cross((row[3], row[4], row[5]), (at[0] - row[0], at[1] - row[1], at[2] - row[2]))
    return at, _mixed(math.sqrt(0.5), x, math.sqrt(0.5), y), z


@kernel
def _solve(system: Floats) -> None:
    """Gauss-Jordan on a positive definite matrix, beside which is a column that becomes the answer."""
    for pivot in range(6):
        for row in range(6):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(pivot, 7):
                    system[row, column] -= factor * system[pivot, column]
    for row in range(6):
        system[row, 6] /= system[row, row]


@kernel
def turns_for(angles: Floats, jacobian: Floats, move: Vector, across: Vector, along: Vector, turns: Floats) -> None:
    """Writes the joints' turns that move the hand so and point it straight down, by damped least squares.

    `jacobian`, `across` and `along` are from `hand_pose`. What freedom is left draws the arm towards READY.
    """
    spin = _mixed(0.7, cross(across, (0.0, -1.0, 0.0)), 0.7, cross(along, (0.0, 0.0, -1.0)))
    wanted, system = (*move, *spin), np.zeros((6, 7))
    for joint in range(JOINTS):
        turns[joint] = _POSTURE_GAIN * (READY[joint] - angles[joint]) * (joint == 2)
    for row in range(6):
        system[row, row], system[row, 6] = _DAMPING**2, wanted[row]
        for joint in range(JOINTS):
            system[row, 6] -= jacobian[joint, row] * turns[joint]
            for column in range(6):
                system[row, column] += jacobian[joint, row] * jacobian[joint, column]
    _solve(system)
    for joint in range(JOINTS):
        for row in range(6):
            turns[joint] += jacobian[joint, row] * system[row, 6]
