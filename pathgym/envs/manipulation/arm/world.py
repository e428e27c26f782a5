"""The base class of the arm's worlds: its two kinds of control, and its own rules."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from pathgym.core import checks
from pathgym.core import rules as kinds
from pathgym.core.settings import OptionalSetting
from pathgym.envs.manipulation import boxes, scoring
from pathgym.envs.manipulation.arm import dynamics
from pathgym.envs.manipulation.arm.dynamics import JOINT_MARGIN, ArmState
from pathgym.envs.manipulation.arm.kinematics import JOINTS, TOP_SPEEDS
from pathgym.envs.manipulation.gripper import SUBSTEPS
from pathgym.envs.manipulation.world import PhysicsWorld

OwnState = TypeVar("OwnState", bound=ArmState)
Action = NDArray[np.float32]

EVENTS = boxes.GRASPED | {
    "at_joint_limit": f"A joint came within {JOINT_MARGIN} rad of an end of its range, at some substep.",
    "self_collision": "Two parts of the arm touched, at some substep.",
    "link_contact": "A link or the palm touched something other than the arm, at some substep.",
}
MEASUREMENTS = boxes.FINGER_FORCE | {
    "impact_speed": "The fastest that the hand moved down while a finger touched the furniture, in m/s."
}
# Charged by the step, as the force budget is, so that leaving a bad pose always saves something.
RULES = (
    kinds.never("at_joint_limit", name="joint_limits", weight=0.25, description="Keep every joint off its limits."),
    kinds.never("self_collision", name="no_self_collision", weight=0.25, description="Don't let the arm hit itself."),
    kinds.never("link_contact", name="fingers_only", weight=0.25, description="Touch things with the fingers alone."),
    boxes.SLAM_RULE,
)


def of_the_hand(move: ArrayLike, grip: float) -> Action:
    return np.append(move, grip).clip(-1, 1).astype(np.float32)


def for_either_control(scripts: Mapping[str, Callable[[Any], Action]]) -> dict[str, Callable[[Any], Action]]:
    """From functions of the state that move the hand, a world's scripts. With control="joint" they move the joints."""

    def script_of(move_hand: Callable[[Any], Action]) -> Callable[[Any], Action]:
        def script(world: ArmWorld[ArmState]) -> Action:
            action = move_hand(state := world.state)
            if not state.by_joints:
                return action
            dynamics.joint_speeds(state, action, speeds := np.zeros(JOINTS))
            return of_the_hand(speeds / TOP_SPEEDS, action[-1])

        return script

    return {name: script_of(move_hand) for name, move_hand in scripts.items()}


class ArmWorld(PhysicsWorld[OwnState]):
    """Its scene includes panda.xml, and its first free body is the box."""

    substeps = SUBSTEPS
    progress_weight = 0.25
    safeguards = tuple(rule.name for rule in RULES)
    # The argument has the name of the hook, which this guards as any setting is guarded.
    control: ClassVar[Any] = OptionalSetting("control", dynamics.control)
    review = staticmethod(scoring.review)
    own_observations: ClassVar[int]
    felt = dynamics.FELT

    def __init__(self, *, control: str = "ee", **kwargs: Any) -> None:
        self._control = checks.one_of("control", control, ("ee", "joint"))
        super().__init__(**kwargs)
        actions = spaces.Box(-1.0, 1.0, (JOINTS + 1 if control == "joint" else 4,), np.float32)
        self.set_spaces(actions, dynamics.OBSERVED + self.own_observations + 1)

    @property
    def settings(self) -> dict[str, object]:
        return super().settings | {"control": self._control}

    @property
    def _motor_names(self) -> tuple[str, ...]:
        """For an audit's report."""
        return (
            (*(f"joint {joint + 1}" for joint in range(JOINTS)), "grip")
            if self._control == "joint"
            else (*"xyz", "grip")
        )

    def _arm_fields(self) -> dict[str, Any]:
        return {"by_joints": self._control == "joint", "hand": np.zeros(3), "jacobian": np.zeros((JOINTS, 6))}
