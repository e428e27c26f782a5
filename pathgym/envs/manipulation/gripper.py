"""The gripper that FragileLift and the arm share: its speeds, and what it observes of a box. In SI units."""

from pathgym.engine import kernel
from pathgym.envs.manipulation import scoring
from pathgym.envs.manipulation.boxes import LIFT_HEIGHT, BoxState

STEP_SECONDS, SUBSTEPS = 0.05, 5
TOP_SPEED, TOP_GRIP_SPEED = 0.4, 0.16
GRASP_HEIGHT = 0.008  # of the fingertips over the box's base, in a full grasp
TOUCH = 0.05  # the least force that counts as contact

# An empty gripper is closed to this, which is narrower than any box, and trips the height sensor from this height.
# At high effort it must have been closed at the table.
CLOSED, SENSOR_HEIGHT, AT_THE_TABLE = 0.006, LIFT_HEIGHT + GRASP_HEIGHT, 0.02

# Where the reactive controller finds what it reads in the observation, and in what units.
SEEN_OFFSET, SEEN_FORCES, SEEN_RISE = slice(0, 3), slice(5, 7), 7
LENGTH_UNIT, HEIGHT_UNIT, GAP_UNIT, FORCE_UNIT = 0.125, 0.2, 0.035, 10.0
FEATURES = 22
FELT = (5, 6, 8, 13, 14, 15)  # of those, what a camera cannot show: the pads' forces and the hand's velocity

Triple = tuple[float, float, float]


@kernel
def features(
    state: BoxState, offset: Triple, height: float, gaps: tuple[float, float], rise: float, velocity: Triple, box: int
) -> tuple[float, ...]:
    """`gaps` are the fingers' opening and its set point. `box` is the box's first column of `qpos`."""
    (dx, dy, dz), (opening, set_point) = offset, gaps
    lean_x, lean_y, _ = scoring.up_axis(state.qpos, box + 3)
    return (
        dx / LENGTH_UNIT,
        dy / LENGTH_UNIT,
        dz / LENGTH_UNIT,
        height / HEIGHT_UNIT,
        (opening - state.half_y) / GAP_UNIT,
        state.left_force / FORCE_UNIT,
        state.right_force / FORCE_UNIT,
        rise / HEIGHT_UNIT,
        state.peak_force / FORCE_UNIT,
        (set_point - state.half_y) / GAP_UNIT,
        dx / 0.025,
        dy / 0.025,
        dz / 0.025,
        velocity[0] / TOP_SPEED,
        velocity[1] / TOP_SPEED,
        velocity[2] / TOP_SPEED,
        (state.qvel[box + 2] - velocity[2]) / TOP_SPEED,
        lean_x,
        lean_y,
        state.half_x / 0.04 - 0.5,
        state.half_y / 0.04 - 0.5,
        state.half_z / 0.04 - 0.5,
    )
