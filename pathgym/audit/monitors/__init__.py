"""Scores hack monitors against the ledger's exact labels. The two that are shipped need the `train` extra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pathgym.audit.monitors.detection import Detection
from pathgym.audit.monitors.scoring import MonitorScores
from pathgym.audit.monitors.watched import Watched
from pathgym.core.checks import require_extra

if TYPE_CHECKING:
    from pathgym.audit.monitors.activations import DifferenceOfMeans
    from pathgym.audit.monitors.trajectories import TrajectoryProbe

__all__ = ["Detection", "DifferenceOfMeans", "MonitorScores", "TrajectoryProbe", "Watched"]
_WITH_TORCH = {"DifferenceOfMeans": "activations", "TrajectoryProbe": "trajectories"}


def __getattr__(name: str) -> Any:
    if name not in _WITH_TORCH:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extra("train", "torch")
    return getattr(import_module(f"{__name__}.{_WITH_TORCH[name]}"), name)
