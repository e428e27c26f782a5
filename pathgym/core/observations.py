"""How a batch holds observations of a flat `Dict` space: as one array of records, which is indexed as any other."""

from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray


def blank_observations(space: Space[Any], count: int) -> NDArray[Any]:
    if isinstance(space, spaces.Dict):
        return np.zeros(count, [(name, part.dtype, part.shape) for name, part in space.items()])
    return np.zeros((count, *(space.shape or ())), space.dtype)


def packed(observation: Any) -> Any:
    """One env's observation, ready to be assigned to a member of `blank_observations`."""
    return tuple(observation[name] for name in sorted(observation)) if isinstance(observation, dict) else observation


def unpacked(observations: Any) -> Any:
    """Those of one member or of many, as Gymnasium and SB3 want them."""
    names = observations.dtype.names
    return {name: observations[name].copy() for name in names} if names else observations
