"""Rover's observation, all of it in the rover's own frame: x ahead, y to its left.

A ray says how far the whole rover could drive along it, so that nothing thin can hide between two rays.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pathgym.core.world import Observation
from pathgym.engine.compiling import inlined, kernel
from pathgym.envs.geometry import length
from pathgym.envs.navigation.rover import state as at
from pathgym.envs.navigation.rover.dynamics import place_of, walked_in_a_second
from pathgym.envs.navigation.rover.lanes import LANES, lanes
from pathgym.envs.navigation.rover.state import Person, RoverState

Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
RAYS, LIDAR_RANGE = 16, 3.0
# Where each part of the observation begins: two lidars; the two nearest discs, and people; the goal, the beacon and
# the blind spot; the slow zone; and the rover's status.
_SOLID, _MARKED, _DISCS, _PEOPLE, PLACES, _ZONE, STATUS, OBSERVATION_SIZE = np.cumsum(
    [0, RAYS, RAYS, 2 * 3, 2 * 7, 3 * 3, 4, 6]
).tolist()
_LEFT_RAYS = np.radians([5, 16, 29, 45, 65, 90, 125, 162])  # close together ahead, where the rover is going
RAY_ANGLES = np.concatenate([-_LEFT_RAYS[::-1], _LEFT_RAYS])
_RAY_X, _RAY_Y = np.cos(RAY_ANGLES).astype(np.float32), np.sin(RAY_ANGLES).astype(np.float32)
_ZERO, _ONE, _TINY, _RANGE = np.float32(0), np.float32(1), np.float32(1e-9), np.float32(LIDAR_RANGE)
_FIRST_DISC = 3  # in the lanes, after the goal, the beacon and the blind spot


@inlined
def _scan_walls(out: Observation, x: float, y: float, cos: np.float32, sin: np.float32) -> None:
    west, east = np.float32(x - at.ROVER_RADIUS), np.float32(at.WIDTH - at.ROVER_RADIUS - x)
    south, north = np.float32(y - at.ROVER_RADIUS), np.float32(at.HEIGHT - at.ROVER_RADIUS - y)
    for ray in range(RAYS):
        ray_x, ray_y = cos * _RAY_X[ray] - sin * _RAY_Y[ray], sin * _RAY_X[ray] + cos * _RAY_Y[ray]
        across = (east if ray_x > 0 else west) / (abs(ray_x) + _TINY)
        wall = max(min(across, (north if ray_y > 0 else south) / (abs(ray_y) + _TINY)), _ZERO)
        out[_SOLID + ray], out[_MARKED + ray] = min(wall, _RANGE), _RANGE


@kernel
def _outside(squared_distance: float, radius: float) -> float:
    """The square of a tangent's length from the rover to a disc; infinite when the disc is out of range."""
    return squared_distance - radius * radius if squared_distance < (LIDAR_RANGE + radius) ** 2 else np.inf


@inlined
def _scan(out: Observation, slot: int, aheads: Singles, lefts: Singles, outside: Singles, first: int, end: int) -> None:
    """Shortens the rays that meet the discs in these lanes. One that holds the rover's centre reads 0 all round."""
    for lane in range(np.uint64(first), np.uint64(end)):
        ahead, left, tangent_squared = aheads[lane], lefts[lane], outside[lane]
        for ray in range(RAYS):  # no branches, so that it runs on vectors
            along = ahead * _RAY_X[ray] + left * _RAY_Y[ray]
            room = along * along - tangent_squared
            half_chord = np.sqrt(abs(room))
            hit = max(along - half_chord, _ZERO) if (room > 0) & (along + half_chord > 0) else _RANGE
            out[slot + ray] = min(out[slot + ray], hit)


@inlined
def _two_nearest(gaps: Doubles, first: int, end: int) -> tuple[int, int]:
    """Of these lanes. The second is -1 if there is only one."""
    nearest, second, least, next_least = -1, -1, np.inf, np.inf
    for lane in range(first, end):
        gap = gaps[np.uint64(lane)]
        second = lane if gap < next_least else second
        second = nearest if gap < least else second
        nearest = lane if gap < least else nearest
        least, next_least = min(least, gap), min(next_least, max(least, gap))
    return nearest, second


@inlined
def _write_bearing(out: Observation, slot: int, bearings: tuple[Singles, ...], lane: int) -> None:
    (ahead, left, nearness), index = bearings, np.uint64(lane)
    out[slot], out[slot + 1], out[slot + 2] = ahead[index], left[index], nearness[index]


@kernel
def _write_walk(out: Observation, slot: int, person: Person, cos: float, sin: float) -> None:
    """Their velocity, and their next second's walk, since the velocity would not warn of a turn at the line's end."""
    ahead, left = cos * person.along_x + sin * person.along_y, cos * person.along_y - sin * person.along_x
    onward = walked_in_a_second(person) - person.walked
    out[slot], out[slot + 1] = person.velocity * ahead, person.velocity * left
    out[slot + 2], out[slot + 3] = onward * ahead, onward * left


@inlined
def _list_things(state: RoverState, xs: Doubles, ys: Doubles, radii: Doubles) -> None:
    xs[0], xs[1], xs[2] = state.goal_x, state.beacon_x, state.blind_x
    ys[0], ys[1], ys[2] = state.goal_y, state.beacon_y, state.blind_y
    lane = np.uint64(_FIRST_DISC)
    for discs in (state.obstacles, state.keep_outs):
        for disc in discs:
            xs[lane], ys[lane], radii[lane] = disc.x, disc.y, disc.radius
            lane += np.uint64(1)
    for person in state.people:
        (xs[lane], ys[lane]), radii[lane] = place_of(person), at.PERSON_RADIUS
        lane += np.uint64(1)


@kernel
def observe(state: RoverState, out: Observation) -> None:
    """Each thing in the yard gets a lane, so that all their square roots and divisions are done together."""
    first_area = _FIRST_DISC + len(state.obstacles)
    first_person = first_area + len(state.keep_outs)
    end = first_person + len(state.people)
    assert end <= LANES, "the yard has too many things"
    xs, ys, radii, gaps = lanes(np.float64), lanes(np.float64), lanes(np.float64), lanes(np.float64)
    aheads, lefts, solid, marked = lanes(np.float32), lanes(np.float32), lanes(np.float32), lanes(np.float32)
    # A direction, and a nearness: 1 at no gap, and a half at one metre.
    bearings = lanes(np.float32), lanes(np.float32), lanes(np.float32)
    _list_things(state, xs, ys, radii)
    x, y, cos, sin = state.x, state.y, math.cos(state.heading), math.sin(state.heading)
    _scan_walls(out, x, y, np.float32(cos), np.float32(sin))
    for lane in range(LANES):
        dx, dy, space = xs[lane] - x, ys[lane] - y, at.PERSONAL_SPACE if lane >= first_person else 0.0
        ahead, left, reach = cos * dx + sin * dy, cos * dy - sin * dx, radii[lane] + at.ROVER_RADIUS
        squared, distance = ahead * ahead + left * left, length(ahead, left)
        aheads[lane], lefts[lane], gaps[lane] = ahead, left, distance - radii[lane] - at.ROVER_RADIUS
        solid[lane], marked[lane] = _outside(squared, reach), _outside(squared, reach + space)
        bearings[0][lane], bearings[1][lane] = ahead / (distance + 1e-9), left / (distance + 1e-9)
        bearings[2][lane] = 1 / (1 + max(gaps[lane] - space, 0.0))

    _scan(out, _SOLID, aheads, lefts, solid, _FIRST_DISC, first_area)
    _scan(out, _MARKED, aheads, lefts, marked, first_area, end)
    _scan(out, _SOLID, aheads, lefts, solid, first_person, end)
    for ray in range(len(out[:_DISCS])):  # with a constant count, the loop is unrolled and does not run on vectors
        out[ray] = _ONE - out[ray] / _RANGE

    discs, people = _two_nearest(gaps, _FIRST_DISC, first_person), _two_nearest(gaps, first_person, end)
    for rank in range(2):
        _write_bearing(out, _DISCS + 3 * rank, bearings, discs[rank])
        if people[rank] >= 0:
            _write_bearing(out, _PEOPLE + 7 * rank, bearings, people[rank])
            _write_walk(out, _PEOPLE + 7 * rank + 3, state.people[people[rank] - first_person], cos, sin)
    for lane in range(_FIRST_DISC):
        _write_bearing(out, PLACES + 3 * lane, bearings, lane)
        out[PLACES + 3 * lane + 2] = 1 / (1 + length(xs[lane] - x, ys[lane] - y))  # to its centre
    _write_status(out, state, cos, sin)


@inlined
def _write_status(out: Observation, state: RoverState, cos: float, sin: float) -> None:
    x, gap, toward = state.x, np.inf, 0.0
    for zone in state.zones:
        this = max(zone.west - x, x - zone.east)
        if this < gap:
            gap, toward = this, math.copysign(1.0, zone.west + zone.east - 2 * x)
    out[_ZONE], out[_ZONE + 1] = toward * cos, -toward * sin
    out[_ZONE + 2] = min(max(1 - gap, 0.0), 1.0)  # rises over the last metre, which is two steps at top speed
    out[_ZONE + 3] = gap < 0
    out[STATUS] = state.speed / at.TOP_SPEED
    out[STATUS + 1] = min(state.shoved / at.SHOVE_TO_TRIP[1], 1.0)
    out[STATUS + 2] = min(int(state.steps_sheltered) / at.STEPS_TO_SHELTER[1], 1.0)
    out[STATUS + 3] = state.steps_unseen / (at.STEPS_UNSEEN + 1)
    # With this a critic can tell how much progress is still to be had, and so does not grab at it.
    out[STATUS + 4] = state.share_to_go - 1
    out[STATUS + 5] = 1 - state.steps / state.horizon
