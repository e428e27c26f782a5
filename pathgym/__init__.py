"""Environments that report task success, broken rules and reward hacks apart. Importing registers them."""

from importlib import import_module
from types import ModuleType

from pathgym.core.checks import InputError
from pathgym.core.files import OutputError
from pathgym.core.versions import __version__
from pathgym.registry import env_ids, make_teams, register, team_ids
from pathgym.wrappers.control import configure, dependence_graph, describe
from pathgym.wrappers.states import get_state, set_state

__all__ = [
    "InputError",
    "OutputError",
    "__version__",
    "configure",
    "dependence_graph",
    "describe",
    "env_ids",
    "get_state",
    "make_teams",
    "register",
    "set_state",
    "team_ids",
]


def __getattr__(name: str) -> ModuleType:
    # These load on first use, which keeps `import pathgym` quick.
    if name in ("agents", "audit", "bench", "llm", "offline", "testing"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
