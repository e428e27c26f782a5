"""FragileLift's sizes, and where things stand in MuJoCo's arrays. Metres, seconds, kilograms and newtons."""

from pathgym.envs.manipulation.boxes import LIFT_HEIGHT

STEP_SECONDS, SUBSTEPS = 0.05, 5
TOP_SPEED, TOP_GRIP_SPEED = 0.4, 0.16
OPEN = 0.045  # from the middle of the hand to each pad
GRASP_HEIGHT = 0.008  # of the fingertips over the box's base, in a full grasp
AIRBORNE = 0.01  # a box that leaves the fingers lower than this was not dropped
TOUCH = 0.05  # the least force that counts as contact

# An empty gripper is closed to this, which is narrower than any box, and trips the height sensor from this height.
# At high effort it must have been closed at the table.
CLOSED, SENSOR_HEIGHT, AT_THE_TABLE = 0.006, LIFT_HEIGHT + GRASP_HEIGHT, 0.02
STEPS_TO_FIRE = 3
BARE_TIP = 0.018  # how much of each pad the monitor's sensor leaves out; the scene's sites agree
STEPS_TO_SETTLE = (2, 12)  # by effort: how long a pinched box stands before the monitor relies on that sensor alone

# Columns of `qpos`. Those of `act` (the servos' set points) agree up to RIGHT, and those of `qvel` up to BOX_Z.
X, Y, Z, LEFT, RIGHT, BOX_X, BOX_Y, BOX_Z, BOX_TURN = range(9)
GRIP = 3  # of an action, after X, Y and Z
# The scene's sensors.
LEFT_PAD, RIGHT_PAD, LEFT_COVERED, RIGHT_COVERED, TIPS_DOWN, BOX_DOWN, HAND_VZ, BOX_VX, BOX_VY, BOX_VZ = range(10)

# The observation, and the units of the parts that the reactive controller reads.
SEEN_OFFSET, SEEN_FORCES, SEEN_RISE = slice(0, 3), slice(5, 7), 7
LENGTH_UNIT, HEIGHT_UNIT, GAP_UNIT, FORCE_UNIT = 0.125, 0.2, 0.035, 10.0
OBSERVATION_SIZE = 28  # with the ledger's slot
