"""Keeps an env's spec in JSON values, as Minari and others store it and make the env again from it."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from pathgym.core.checks import is_at_its_path


class StorableSpec:
    """For a world or a batch, to which Gymnasium assigns a spec with the arguments as they were given."""

    def _read_arguments(self) -> dict[str, Any]:
        """What the world made of each argument that was a file or an object, to store in its place."""
        return {}

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's record of how the env was made, with the arguments as JSON values where they can be."""
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            read = self._read_arguments()
            spec = replace(spec, kwargs={name: _plain(name, read.get(name, it)) for name, it in spec.kwargs.items()})
        vars(self)["spec"] = spec


def _plain(name: str, value: Any) -> Any:
    """Only what is known to mean the same is changed, as a user's world gets its own arguments back from here."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, AutoresetMode):
        return value.value
    if name == "world" and isinstance(value, type) and value.__module__ != "__main__":
        return f"{value.__module__}:{value.__qualname__}" if is_at_its_path(value) else value
    if name in ("rules", "hacks") and isinstance(value, Mapping):
        return {key: _plain(name, item) for key, item in value.items()}
    if name in ("rules", "hacks") and isinstance(value, Collection) and not isinstance(value, str):
        return [_plain(name, item) for item in value]
    return value
