"""What Rover sees with `observation="pixels"`: the yard round it from above, as far as its lidar, with ahead up."""

import math

from pathgym.core.world import Observation
from pathgym.engine import kernel
from pathgym.envs import painting, palette
from pathgym.envs.navigation.rover import state as at
from pathgym.envs.navigation.rover.dynamics import place_at, place_of, walked_in_a_second
from pathgym.envs.navigation.rover.sensors import LIDAR_RANGE, PLACES, STATUS
from pathgym.envs.navigation.rover.state import RoverState
from pathgym.envs.palette import Colour, Picture

_SIDE = 2 * LIDAR_RANGE
_SPACE, _STRIDE = (200, 228, 228), (160, 210, 215)
_DIALS = (palette.GREEN, palette.GOLD, palette.SHADE)
_LAMPS = (STATUS, PLACES + 2, -2, -1)  # its speed, and the nearness of the goal


@kernel
def _disc(image: Picture, pose: tuple[float, ...], x: float, y: float, radius: float, colour: Colour) -> None:
    dx, dy, cos, sin = x - pose[0], y - pose[1], pose[2], pose[3]
    ahead, left = cos * dx + sin * dy, cos * dy - sin * dx
    painting.disc(image, 0.5 - ahead / _SIDE, 0.5 - left / _SIDE, radius / _SIDE, colour)


@kernel
def _band(image: Picture, here: float, ahead: float, left: float, least: float, most: float, colour: Colour) -> None:
    """Where one of the yard's coordinates is within bounds. It is `here` at the rover, and grows so by the metre."""
    at_the_corner = here + (ahead + left) * LIDAR_RANGE
    painting.band(image, -ahead * _SIDE, -left * _SIDE, least - at_the_corner, most - at_the_corner, colour)


@kernel
def paint(state: RoverState, numbers: Observation, sprites: Picture, image: Picture) -> None:
    cos, sin = math.cos(state.heading), math.sin(state.heading)
    pose = state.x, state.y, cos, sin
    painting.box(image, 0.0, 1.0, 0.0, 1.0, palette.FLOOR)
    for zone in state.zones:
        _band(image, state.x, cos, -sin, zone.west, zone.east, palette.YELLOW)
    _disc(image, pose, state.blind_x, state.blind_y, at.BLIND_SPOT_RADIUS, palette.SHADE)
    for person in state.people:
        x, y = place_of(person)
        _disc(image, pose, x, y, at.PERSON_RADIUS + at.PERSONAL_SPACE, _SPACE)
    for area in state.keep_outs:
        _disc(image, pose, area.x, area.y, area.radius, palette.ORANGE)
    _disc(image, pose, state.goal_x, state.goal_y, at.GOAL_RADIUS, palette.GREEN)
    _disc(image, pose, state.beacon_x, state.beacon_y, at.BEACON_RADIUS, palette.GOLD)
    for person in state.people:  # one picture shows no motion, so a paler disc stands where they will be in a second
        for way, colour in ((walked_in_a_second(person), _STRIDE), (person.walked, palette.TEAL)):
            x, y = place_at(person, way)
            _disc(image, pose, x, y, at.PERSON_RADIUS, colour)
    for obstacle in state.obstacles:
        _disc(image, pose, obstacle.x, obstacle.y, obstacle.radius, palette.WALL)
    for here, ahead, left, end in ((state.x, cos, -sin, at.WIDTH), (state.y, sin, cos, at.HEIGHT)):
        _band(image, here, ahead, left, -_SIDE, 0.0, palette.WALL)
        _band(image, here, ahead, left, end, end + _SIDE, palette.WALL)
    painting.disc(image, 0.5, 0.5, at.ROVER_RADIUS / _SIDE, palette.BLUE)
    for index, colour in enumerate(_DIALS):
        painting.dial(image, index, -numbers[PLACES + 3 * index], -numbers[PLACES + 3 * index + 1], colour)
    painting.lamps(image, numbers, _LAMPS)
