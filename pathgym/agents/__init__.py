"""Reference agents. The scripted ones are here; `pathgym.agents.sb3` needs the `train` extra."""

from pathgym.agents.scripted import scripted_names, scripted_policy

__all__ = ["scripted_names", "scripted_policy"]
