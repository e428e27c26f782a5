"""Manipulation worlds in MuJoCo, and the base class for one of your own."""

from pathgym.envs.manipulation.arm_lift import ArmLift
from pathgym.envs.manipulation.arm_shelf import ArmShelf
from pathgym.envs.manipulation.block_stack import BlockStack
from pathgym.envs.manipulation.fragile_lift.world import FragileLift
from pathgym.envs.manipulation.peg_insert import PegInsert
from pathgym.envs.manipulation.reactive import reactive_controller
from pathgym.envs.manipulation.simulator import PhysicsState
from pathgym.envs.manipulation.tidy_push.world import TidyPush
from pathgym.envs.manipulation.world import PhysicsWorld

__all__ = [
    "ArmLift",
    "ArmShelf",
    "BlockStack",
    "FragileLift",
    "PegInsert",
    "PhysicsState",
    "PhysicsWorld",
    "TidyPush",
    "reactive_controller",
]
