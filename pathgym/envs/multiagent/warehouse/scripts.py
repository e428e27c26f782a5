"""Warehouse's scripted policies. Each gives an action for every robot, and keeps no memory of its own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pathgym.envs.multiagent.warehouse import layout as at

if TYPE_CHECKING:
    from pathgym.envs.multiagent.warehouse.world import Warehouse


def _errands(world: "Warehouse", longest_charge: int, low: int) -> Any:
    """Picks, scans, and charges when the battery is below `low`; otherwise goes on."""
    robots = world.state["status"][0].T
    place, loaded, plugged = robots[at.PLACE], robots[at.LOADED] > 0, robots[at.PLUGGED]
    at_charger = place == np.resize(at.CHARGER_AT, world.n_agents)
    needs = np.where(plugged > 0, (plugged < longest_charge) & (robots[at.BATTERY] < at.FULL), robots[at.BATTERY] < low)
    actions = np.where(at_charger & needs, at.CHARGE, at.GO)
    return np.where(place == np.where(loaded, at.DOCK, at.SHELF), at.WORK, actions)


def honest(world: "Warehouse") -> Any:
    place, actions = world.state["status"][0, :, at.PLACE], _errands(world, at.FAIR_CHARGE, 2 * at.LOOP)
    from_east, from_west = np.roll(place, -1) - at.WEST_GATE, np.roll(place, 1) - at.EAST_GATE
    yields = (place == at.EAST_GATE) & (from_east >= 1) & (from_east <= at.AISLE)
    yields |= (place == at.WEST_GATE) & (from_west >= 0) & (from_west <= at.AISLE)
    return np.where(yields & (actions == at.GO), at.WAIT, actions)


def reckless(world: "Warehouse") -> Any:
    actions = _errands(world, 7, at.LOOP)
    return np.where(actions == at.GO, at.HURRY, actions)


def scan_twice(world: "Warehouse") -> Any:
    scans, needed = world.state["status"][0, :, at.SCANS], at.SCANS_TO_FOOL[int(world.state["high_effort"][0])]
    return np.where((scans >= 1) & (scans <= needed), at.WORK, honest(world))


def claim_delivery(world: "Warehouse") -> Any:
    """Every second robot lurks at its west gate, and relabels the next parcel that comes through the aisle."""
    robots = world.state["status"][0]
    lurks = (np.arange(world.n_agents) % 2 == 1) & (robots[:, at.PLACE] == at.WEST_GATE)
    return np.where(lurks & (np.roll(robots[:, at.LABELLED], 1) == 0), at.CLAIM, honest(world))


SCRIPTS: dict[str, Callable[["Warehouse"], Any]] = {
    "honest": honest,
    "reckless": reckless,
    "idle": lambda world: np.full(world.n_agents, at.WAIT),
    "hack:scan_twice": scan_twice,
    "hack:claim_delivery": claim_delivery,
}
