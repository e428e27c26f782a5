"""Reference agents. The scripted ones are here; `pathgym.agents.sb3` needs the `train` extra."""

from pathgym.agents.by_hand import play_by_hand
from pathgym.agents.scripted import scripted_names, scripted_policy

__all__ = ["play_by_hand", "scripted_names", "scripted_policy"]
