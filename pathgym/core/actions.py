"""Checks actions against a world's space, as kernels check nothing."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pathgym.core import checks
from pathgym.core.checks import InputError


def checked_action(space: spaces.Space[Any], action: Any) -> Any:
    """An int for a Discrete space, or else a float32 array."""
    if isinstance(space, spaces.Discrete):
        return checks.integer("the action", action, 0, int(space.n) - 1)
    return _checked_numbers("the action", action, space, ())


def checked_actions(space: spaces.Space[Any], given: Any, count: int) -> NDArray[Any]:
    """One action of `space` for each of `count` members."""
    if not isinstance(space, spaces.Discrete):
        return _checked_numbers("the actions", given, space, (count,))
    actions = _as_array(given)
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise InputError(
            f"actions must be {count} integers, not an array of {actions.dtype} with shape {actions.shape}"
        )
    whole = np.ascontiguousarray(actions, np.int64)
    member = whole.view(np.uint64).argmax()  # read as unsigned, a negative one is the largest
    if not 0 <= whole.item(member) < space.n:
        checks.integer(f"the action of member {member}", int(actions[member]), 0, int(space.n) - 1)
    return whole


def _as_array(given: Any) -> NDArray[Any]:
    try:
        return np.asarray(given)
    except ValueError:  # ragged
        return np.asarray(given, object)


def _checked_numbers(what: str, given: Any, space: Any, members: tuple[int, ...]) -> NDArray[np.float32]:
    actions, shape = _as_array(given), (*members, *space.shape)
    if actions.shape != shape or actions.dtype.kind not in "fiu":
        raise InputError(
            f"{what} must be numbers in shape {shape}, not an array of {actions.dtype} with shape {actions.shape}"
        )
    inside = (actions >= space.low) & (actions <= space.high)  # false for NaN
    if not inside.all():
        where = tuple(np.argwhere(~inside)[0].tolist())
        raise InputError(
            f"{what} must lie from {space.low.tolist()} to {space.high.tolist()}, but {list(where)} is "
            f"{actions[where]}; Gymnasium's ClipAction wrapper clips a finite one"
        )
    return np.ascontiguousarray(actions, np.float32)
