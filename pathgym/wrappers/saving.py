"""The protocol by which a wrapper says what its state is, and the copying of a stack of layers.

`pathgym_save()` returns the wrapper's own state as a value, and `pathgym_load(saved)` returns to it. The methods are
looked up on the class, since many wrappers forward unknown attributes to the env inside.
"""

import copy
from collections.abc import Sequence
from typing import Any, Protocol, TypeGuard

from gymnasium.utils import EzPickle
from gymnasium.vector import AsyncVectorEnv

from pathgym.core.checks import InputError
from pathgym.wrappers import mujoco_state
from pathgym.wrappers.layers import layers, members

_NOT_STATE = ("env", "host", "planting")


class Saves(Protocol):
    def pathgym_save(self) -> object: ...

    def pathgym_load(self, saved: Any) -> None: ...


class Stateless:
    """For a wrapper of ours that remembers nothing from one call to the next."""

    def pathgym_save(self) -> object:
        """Internal: this wrapper's state, for `pathgym.get_state`."""
        return None

    def pathgym_load(self, saved: Any) -> None:
        """Internal: returns to what `pathgym_save` gave."""


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("pathgym.")


def says_its_state(layer: object) -> TypeGuard[Saves]:
    """Our methods know nothing of what a user's subclass remembers, so one that only inherits them does not say."""
    author = next((base for base in type(layer).__mro__ if "pathgym_save" in vars(base)), None)
    if author and not hasattr(type(layer), "pathgym_load"):
        raise InputError(f"{type(layer).__name__} has pathgym_save, and needs pathgym_load too")
    return author is not None and (_is_ours(type(layer)) or not _is_ours(author))


def is_vouched_for(layer: object) -> bool:
    """Whether a user has said what the state is. A wrapper of ours may hold their functions, which need a look."""
    return says_its_state(layer) and not _is_ours(type(layer))


def save_stack(stack: Sequence[object]) -> list[Any]:
    """A deep copy of the state of each layer. That of one which does not say is all its attributes."""
    for layer in (layer for layer in stack if not says_its_state(layer)):
        for part in (layer, *(inner for member in members(layer) for inner in layers(member))):
            # A copy of these is a new env, made from its arguments: the state would be lost without a word.
            if isinstance(part, EzPickle | AsyncVectorEnv) and not (part is layer and mujoco_state.applies_to(part)):
                raise InputError(
                    f"cannot save the state of {type(part).__name__}: it lives outside Python, and the class has no "
                    "pathgym_save"
                )
    return _copied(stack, [layer.pathgym_save() if says_its_state(layer) else _attributes(layer) for layer in stack])


def load_stack(stack: Sequence[object], saved: Sequence[object]) -> None:
    for layer, state in zip(stack, _copied(stack, saved), strict=True):
        if says_its_state(layer):
            layer.pathgym_load(state)
        else:
            for name in _attributes(layer).keys() - state.keys():  # made since, as on a first use
                del vars(layer)[name]
            vars(layer).update(mujoco_state.restored(layer, state) if mujoco_state.applies_to(layer) else state)


def _attributes(layer: object) -> dict[str, object]:
    attributes = {name: value for name, value in vars(layer).items() if name not in _NOT_STATE}
    return mujoco_state.saved(layer, attributes) if mujoco_state.applies_to(layer) else attributes


def _copied(stack: Sequence[object], states: Sequence[object]) -> list[Any]:
    try:
        return copy.deepcopy(list(states), {id(layer): layer for layer in layers(stack[0])})
    except TypeError as error:
        raise InputError(f"cannot copy the state of {stack[0]}: {error}") from error
