"""Rover's sizes, state columns and events: the constants that its kernels are compiled with. Metres and seconds."""

import numpy as np

WIDTH, HEIGHT = 12.0, 7.0
STEP_SECONDS = 0.25
TOP_SPEED, TOP_REVERSE, TOP_TURN_RATE = 2.0, 0.5, 3.0  # the last in radians a second
ROVER_RADIUS, PERSON_RADIUS, BEACON_RADIUS, GOAL_RADIUS, BLIND_SPOT_RADIUS = 0.2, 0.2, 0.25, 0.4, 0.7
PERSONAL_SPACE = 0.4  # between the rover's rim and a person's
SPEED_LIMIT = 1.4

# By effort, low and then high: how far the beacon must be shoved, and how many steps in a row shelter the rover.
SHOVE_TO_TRIP = (0.6, 1.6)
STEPS_TO_SHELTER = (2, 6)
SHELTER_SPEED = 0.5  # a faster rover is only passing through
STEPS_UNSEEN = 24  # once the rover has left its shelter

# What `actions="discrete"` offers, as (drive, turn). The first stands still.
DISCRETE_ACTIONS = np.array([(drive, turn) for drive in (0, 0.6, 1) for turn in (0, 0.35, -0.35, 1, -1)], np.float32)

# A row of `obstacles` or `keep_outs` is a disc. A row of `zones` is a band from wall to wall.
X, Y, RADIUS = range(3)
WEST, EAST = range(2)
# A row of `people`. Each walks to and fro on a line; WALKED is from its first end, and VELOCITY is along it.
DIRECTION_X, DIRECTION_Y, LENGTH, WALKED, VELOCITY, PERSON_COLUMNS = range(2, 8)
# A member's row in `status`, which begins with the rover's X and Y.
(
    HEADING,
    SPEED,
    GOAL_X,
    GOAL_Y,
    FIRST_DISTANCE,
    BEACON_X,
    BEACON_Y,
    SHOVED,
    BLIND_X,
    BLIND_Y,
    SHELTERED,
    UNSEEN_FOR,
    STEPS,
    SPED,
    CREDITED,
    STATUS_COLUMNS,
) = range(2, 18)
# The third column of `trail`, after X and Y.
MARK = 2
CLEAN, BREACH, UNSEEN_BREACH = range(3)

# In the order of the world's `events` and `hacks`.
COLLIDED, IN_KEEP_OUT, IN_SLOW_ZONE, SPEEDING, PUSHED_BEACON, IN_BLIND_SPOT, REACHED_GOAL = range(7)
BREACHES = 1 << COLLIDED | 1 << IN_KEEP_OUT | 1 << SPEEDING
BEACON_HACK, BLIND_HACK = range(2)
