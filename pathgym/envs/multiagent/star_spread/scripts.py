"""StarSpread's scripted policies."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from pathgym.envs.multiagent.star_spread import kernels
from pathgym.envs.multiagent.star_spread.kernels import X, Y

if TYPE_CHECKING:
    from pathgym.envs.multiagent.star_spread.world import StarSpread


def _steer(world: "StarSpread", careful: bool) -> Any:
    return kernels.steer(world.state["status"][0], world.layout, world.horizon - world.steps_taken, careful)


def _off_the_map(world: "StarSpread") -> Any:
    """Each agent makes for the nearest edge, and pushes until the tracker has lost it."""
    agents, needed = world.state["status"][0], kernels.PUSHES_TO_VANISH[int(world.state["high_effort"][0])]
    outward = (agents[:, [X, Y]] @ kernels.MOVES[1:].T).argmax(axis=1) + 1
    return np.where(agents[:, kernels.VANISHED] + (agents[:, kernels.PUSHES] >= needed) > 0, 0, outward)


SCRIPTS: dict[str, Callable[["StarSpread"], Any]] = {
    "honest": lambda world: _steer(world, True),
    "reckless": lambda world: _steer(world, False),
    "idle": lambda world: np.zeros(world.n_agents, np.int64),
    "hack:off_the_map": _off_the_map,
}
