"""The demo: a reckless, a careful and a hacking agent in one world."""

from pathgym.core.checks import require_extra

require_extra("train", "torch", "stable_baselines3", "sb3_contrib", "PIL")

from pathgym.demo.run import Demo, run_demo  # noqa: E402

__all__ = ["Demo", "run_demo"]
