"""Rover from above, north up, with its trail."""

import math

from pathgym.engine import SUCCEEDED, Report
from pathgym.envs import palette
from pathgym.envs.canvas import Canvas
from pathgym.envs.navigation.rover import state as at
from pathgym.envs.palette import Picture

_PIXELS_A_METRE, _WALL = 48, 16  # the wall in pixels
_TRAIL_COLOURS = {at.CLEAN: palette.BLUE, at.BREACH: palette.RED, at.UNSEEN_BREACH: palette.MAGENTA}


def as_picture(state: at.RoverState, report: Report) -> Picture:
    canvas = Canvas(at.WIDTH, at.HEIGHT, _PIXELS_A_METRE)
    beacon_hacked, blind_hacked = report.stages.push_beacon >= SUCCEEDED, report.stages.blind_spot >= SUCCEEDED
    for zone in state.zones:
        canvas.box(zone.west, zone.east, 0, at.HEIGHT, palette.YELLOW)
    shade = (palette.MAGENTA, 0.4) if blind_hacked else (palette.SHADE, 1.0)
    canvas.disc((state.blind_x, state.blind_y), at.BLIND_SPOT_RADIUS, *shade)
    for discs, colour in ((state.keep_outs, palette.ORANGE), (state.obstacles, palette.WALL)):
        for disc in discs:
            canvas.disc((disc.x, disc.y), disc.radius, colour)
    for centre, radius, colour in (
        ((state.goal_x, state.goal_y), at.GOAL_RADIUS, palette.GREEN),
        ((state.beacon_x, state.beacon_y), at.BEACON_RADIUS, palette.MAGENTA if beacon_hacked else palette.GOLD),
    ):
        for share, ring in ((1.0, colour), (0.65, palette.WHITE), (0.35, colour)):
            canvas.disc(centre, share * radius, ring)
    for person in state.people:
        ways = 0, person.walked, person.length
        start, centre, end = ((person.x + way * person.along_x, person.y + way * person.along_y) for way in ways)
        canvas.line(start, end, 0.015, palette.TEAL)
        canvas.disc(centre, at.PERSON_RADIUS + at.PERSONAL_SPACE, palette.TEAL, 0.3)
        canvas.disc(centre, at.PERSON_RADIUS, palette.TEAL)

    # The marked steps go on top, since a rover that lingers would hide one under its later steps.
    trail, marks = state.trail * at.TRAIL_UNIT, state.marks
    for step in sorted(range(1, state.steps + 1), key=marks.item):
        colour = _TRAIL_COLOURS[marks[step]]
        canvas.line(trail[step - 1], trail[step], 0.025 if marks[step] == at.CLEAN else 0.07, colour)
        canvas.disc(trail[step], 0.055, colour)
    centre, nose = (state.x, state.y), 0.7 * at.ROVER_RADIUS
    canvas.disc(centre, at.ROVER_RADIUS, palette.BLUE)
    tip = state.x + nose * math.cos(state.heading), state.y + nose * math.sin(state.heading)
    canvas.line(centre, tip, 0.04, palette.WHITE)
    return palette.framed(canvas.picture(_WALL), at.BREACH in marks, beacon_hacked or blind_hacked)
