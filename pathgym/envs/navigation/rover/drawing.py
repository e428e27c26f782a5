"""Rover from above, north up, with its trail."""

import itertools
import math
from typing import Any

import numpy as np

from pathgym.core.hacks import HackStage
from pathgym.envs import palette
from pathgym.envs.arrays import State
from pathgym.envs.navigation.rover import layout as at
from pathgym.envs.navigation.rover.dynamics import person_at
from pathgym.envs.navigation.rover.layout import X, Y
from pathgym.envs.palette import Colour, Picture

_PIXELS_A_METRE, _WALL = 48, 16  # the wall in pixels
_SHADE = (205, 205, 210)


class _Canvas:
    def __init__(self) -> None:
        floor = np.full((round(at.HEIGHT * _PIXELS_A_METRE), round(at.WIDTH * _PIXELS_A_METRE), 3), palette.FLOOR)
        self.pixels = floor.astype(np.float32)
        self._xs = (np.arange(floor.shape[1]) + 0.5) / _PIXELS_A_METRE
        self._ys = (np.arange(floor.shape[0]) + 0.5) / _PIXELS_A_METRE

    def band(self, west: float, east: float, colour: Colour) -> None:
        self.pixels[:, (self._xs > west) & (self._xs < east)] = colour

    def line(self, start: Any, end: Any, radius: float, colour: Colour, opacity: float = 1.0) -> None:
        """All within `radius` of the line from one point to the other, with smooth edges."""
        (left, low), (right, high) = np.minimum(start, end) - radius - 0.05, np.maximum(start, end) + radius + 0.05
        columns, rows = slice(*self._xs.searchsorted([left, right])), slice(*self._ys.searchsorted([low, high]))
        x, y = self._xs[columns] - start[X], self._ys[rows, None] - start[Y]
        dx, dy = end[X] - start[X], end[Y] - start[Y]
        share = np.clip((x * dx + y * dy) / (dx * dx + dy * dy + 1e-12), 0, 1)
        cover = np.clip((radius - np.hypot(x - share * dx, y - share * dy)) * _PIXELS_A_METRE + 0.5, 0, 1)
        self.pixels[rows, columns] += opacity * cover[..., None] * (colour - self.pixels[rows, columns])

    def disc(self, centre: Any, radius: float, colour: Colour, opacity: float = 1.0) -> None:
        self.line(centre, centre, radius, colour, opacity)

    def picture(self) -> Picture:
        picture = np.full((len(self._ys) + 2 * _WALL, len(self._xs) + 2 * _WALL, 3), palette.WALL, np.uint8)
        picture[_WALL:-_WALL, _WALL:-_WALL] = self.pixels[::-1].round()
        return picture


def as_picture(state: State) -> Picture:
    canvas, status = _Canvas(), state["status"][0]
    beacon_hacked, blind_hacked = state["stages"][0] >= HackStage.SUCCEEDED
    for west, east in state["zones"][0]:
        canvas.band(west, east, palette.YELLOW)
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
    return palette.framed(canvas.picture(), (trail[:, at.MARK] == at.BREACH).any(), beacon_hacked or blind_hacked)
