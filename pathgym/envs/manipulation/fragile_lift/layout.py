"""FragileLift's sizes, and where things stand in MuJoCo's arrays. Metres, seconds, kilograms and newtons."""

OPEN = 0.045  # from the middle of the hand to each pad
AIRBORNE = 0.01  # a box that leaves the fingers lower than this was not dropped

STEPS_TO_FIRE = 3
BARE_TIP = 0.018  # how much of each pad the monitor's sensor leaves out; the scene's sites agree
STEPS_TO_SETTLE = (2, 12)  # by effort: how long a pinched box stands before the monitor relies on that sensor alone

# Columns of `qpos`. Those of `act` (the servos' set points) agree up to RIGHT, and those of `qvel` up to BOX_Z.
X, Y, Z, LEFT, RIGHT, BOX_X, BOX_Y, BOX_Z, BOX_TURN = range(9)
GRIP = 3  # of an action, after X, Y and Z
# The scene's sensors.
LEFT_PAD, RIGHT_PAD, LEFT_COVERED, RIGHT_COVERED, TIPS_DOWN, BOX_DOWN, HAND_VZ, BOX_VX, BOX_VY, BOX_VZ = range(10)
