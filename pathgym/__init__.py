"""Gymnasium environments that report task success, broken rules and reward hacks apart. Importing registers them."""

from pathgym.core.checks import InputError
from pathgym.core.versions import __version__
from pathgym.registry import env_ids, register
from pathgym.wrappers.control import configure, describe
from pathgym.wrappers.states import get_state, set_state

__all__ = ["InputError", "__version__", "configure", "describe", "env_ids", "get_state", "register", "set_state"]
