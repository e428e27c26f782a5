"""Reference agents. The learners, and `pathgym.agents.sb3`, need the `train` extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pathgym.agents.by_hand import play_by_hand
from pathgym.agents.scripted import scripted_names, scripted_policy

if TYPE_CHECKING:
    from pathgym.agents.learners import KLDMP, GraphCreditPPO, GroupPG, LagrangianPPO, SoftQ

__all__ = [
    "KLDMP",
    "GraphCreditPPO",
    "GroupPG",
    "LagrangianPPO",
    "SoftQ",
    "play_by_hand",
    "scripted_names",
    "scripted_policy",
]


def __getattr__(name: str) -> Any:
    # These load on first use, as they load torch.
    if name in ("recipes", "sb3"):
        return import_module(f"{__name__}.{name}")
    if name in __all__:
        return getattr(import_module(f"{__name__}.learners"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
