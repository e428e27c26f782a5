"""Manipulation worlds, in MuJoCo."""

from pathgym.envs.manipulation.fragile_lift.reactive import reactive_controller
from pathgym.envs.manipulation.fragile_lift.world import FragileLift
from pathgym.envs.manipulation.tidy_push.world import TidyPush

__all__ = ["FragileLift", "TidyPush", "reactive_controller"]
