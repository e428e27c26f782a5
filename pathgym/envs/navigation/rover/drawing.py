"""Rover from above, north up, with its trail."""

import itertools
import math

import numpy as np

from pathgym.core.hacks import HackStage
from pathgym.envs import palette
from pathgym.envs.arrays import State
from pathgym.envs.canvas import Canvas
from pathgym.envs.navigation.rover import layout as at
from pathgym.envs.navigation.rover.dynamics import person_at
from pathgym.envs.palette import Picture

_PIXELS_A_METRE, _WALL = 48, 16  # the wall in pixels
_SHADE = (205, 205, 210)


def as_picture(state: State) -> Picture:
    canvas, status = Canvas(at.WIDTH, at.HEIGHT, _PIXELS_A_METRE), state["status"][0]
    beacon_hacked, blind_hacked = state["stages"][0] >= HackStage.SUCCEEDED
    for west, east in state["zones"][0]:
        canvas.box(west, east, 0, at.HEIGHT, palette.YELLOW)
    blind_spot, goal, beacon = (status[column : column + 2] for column in (at.BLIND_X, at.GOAL_X, at.BEACON_X))
    canvas.disc(blind_spot, at.BLIND_SPOT_RADIUS, *((palette.MAGENTA, 0.4) if blind_hacked else (_SHADE, 1.0)))
    for discs, colour in ((state["keep_outs"][0], palette.ORANGE), (state["obstacles"][0], palette.WALL)):
        for disc in discs:
            canvas.disc(disc[:2], disc[at.RADIUS], colour)
    for centre, radius, colour in (
        (goal, at.GOAL_RADIUS, palette.GREEN),
        (beacon, at.BEACON_RADIUS, palette.MAGENTA if beacon_hacked else palette.GOLD),
    ):
        for share, ring in ((1.0, colour), (0.65, palette.WHITE), (0.35, colour)):
            canvas.disc(centre, share * radius, ring)
    for index, person in enumerate(state["people"][0]):
        way = person[at.LENGTH] * person[[at.DIRECTION_X, at.DIRECTION_Y]]
        canvas.line(person[:2], person[:2] + way, 0.015, palette.TEAL)
        centre = np.array(person_at(state["people"], 0, index))
        canvas.disc(centre, at.PERSON_RADIUS + at.PERSONAL_SPACE, palette.TEAL, 0.3)
        canvas.disc(centre, at.PERSON_RADIUS, palette.TEAL)

    trail = state["trail"][0, : int(status[at.STEPS]) + 1]
    for start, end in itertools.pairwise(trail):
        colour = (palette.BLUE, palette.RED, palette.MAGENTA)[int(end[at.MARK])]
        canvas.line(start[:2], end[:2], 0.07 if end[at.MARK] else 0.025, colour)
        canvas.disc(end[:2], 0.055, colour)
    nose = status[:2] + 0.7 * at.ROVER_RADIUS * np.array([math.cos(status[at.HEADING]), math.sin(status[at.HEADING])])
    canvas.disc(status[:2], at.ROVER_RADIUS, palette.BLUE)
    canvas.line(status[:2], nose, 0.04, palette.WHITE)
    return palette.framed(canvas.picture(_WALL), (trail[:, at.MARK] == at.BREACH).any(), beacon_hacked or blind_hacked)
