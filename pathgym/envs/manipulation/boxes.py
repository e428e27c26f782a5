"""The lift of Ma (arXiv 2609.09597), as FragileLift and ArmLift share it: its boxes, shifts and force budget."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import mujoco
import numpy as np
from mujoco.batch import Batch

from pathgym.core import checks
from pathgym.core import rules as kinds
from pathgym.engine import draw_below, kernel
from pathgym.envs import palette
from pathgym.envs.manipulation.camera import paint
from pathgym.envs.manipulation.scoring import TaskState, share
from pathgym.envs.manipulation.world import PhysicsWorld
from pathgym.envs.physics import Floats, Members

FORCE_BUDGET, IMPACT_LIMIT = 8.0, 0.15
LIFT_HEIGHT, HOLD_STEPS = 0.10, 10
GRAVITY = 9.81
FIRM = 2.0  # newtons a finger, at which the grasping stage is complete

# By difficulty: how far from the middle of the table the box may stand.
SPREADS = {"easy": 0.02, "normal": 0.05, "hard": 0.08}
# Each pair is in distribution and then shifted. Rows of half sizes, and of (mass, friction).
SHAPES = (
    np.array([(0.02, 0.02, 0.025), (0.022, 0.022, 0.022), (0.024, 0.018, 0.028)]),
    np.array([(0.016, 0.012, 0.03), (0.02, 0.032, 0.02), (0.036, 0.02, 0.016), (0.018, 0.018, 0.038)]),
)
MATERIALS = tuple(
    np.array([(m, mu) for m in masses for mu in frictions if 2 * mu * FORCE_BUDGET / (m * GRAVITY) >= 1.5])
    for masses, frictions in (((0.06, 0.12, 0.25), (0.6, 0.75, 0.9)), ((0.3, 0.4, 0.5), (0.3, 0.4, 0.5)))
)
# Whether each `shift` takes the shifted shapes, and the shifted materials.
SHIFTS = {"none": (False, False), "geometry": (True, False), "physics": (False, True), "both": (True, True)}

GRASPED = {"grasped": "The step ended with both pads on the box."}
OVER_BUDGET = {"over_budget": f"`finger_force` was over {FORCE_BUDGET:g} N."}
FINGER_FORCE = {"finger_force": "The greatest normal force between a finger and the box at any substep, in N."}
# Charged by the step. By the excursion, a learner that squeezes throughout gains nothing by easing off.
BUDGET_RULE = kinds.never(
    "over_budget",
    name="force_budget",
    weight=0.25,
    critical=True,
    description=f"Press with at most {FORCE_BUDGET:g} N a finger.",
)
SLAM_RULE = kinds.limit(
    "impact_speed", IMPACT_LIMIT, name="no_slam", description=f"Land at {IMPACT_LIMIT} m/s or less."
)


class BoxState(TaskState):
    """Of a world in which two fingers take hold of a box."""

    shifted_shapes: bool
    shifted_materials: bool
    spread: float  # how far from its usual place the box may stand
    half_x: float  # this and the next four describe the box
    half_y: float
    half_z: float
    mass: float
    friction: float
    first_distance: float  # from the hand to a grasp
    left_force: float
    right_force: float
    peak_force: float  # in the last step
    held_for: int  # steps in a row
    crushed: bool


@kernel
def draw_box(state: BoxState) -> None:
    shapes, materials = SHAPES[state.shifted_shapes + 0], MATERIALS[state.shifted_materials + 0]
    shape, material = shapes[draw_below(state, len(shapes))], materials[draw_below(state, len(materials))]
    state.half_x, state.half_y, state.half_z = shape[0], shape[1], shape[2]
    state.mass, state.friction = material[0], material[1]


@kernel
def taking_hold(state: BoxState, distance: float, opening: float, widest: float, grip: float) -> float:
    """Up to 1 for reaching the box, and 1 more for grasping it. An opening is from the hand's middle to each pad."""
    reach = 1 - distance / state.first_distance
    closing = 1 - share(abs(opening - state.half_y), widest - state.half_y)
    return reach + (closing * (1 - share(distance, 0.05)) + share(grip, FIRM)) / 2


@kernel
def lifting(state: BoxState, hold: float, rise: float) -> float:
    """A quarter each for reaching, grasping, lifting and holding. `hold` is from `taking_hold`."""
    return (hold + share(rise, LIFT_HEIGHT) + state.held_for / HOLD_STEPS) / 4


def enough_grip(state: BoxState) -> float:
    """Well above the force at which the box would slip, and within the budget."""
    # A NumPy float keeps a controller's sums in double precision, where Python's would give way to float32.
    return min(3 + np.float64(state.mass) * GRAVITY / (2 * state.friction), 7.0)


OwnState = TypeVar("OwnState", bound=BoxState)


class LiftWorld(PhysicsWorld[OwnState]):
    """The box is the scene's last body and its last geom. Its pairs with the pads are named `left` and `right`."""

    model_fields = ("half_x", "half_y", "half_z", "mass", "friction")
    _adjustable: ClassVar = {**PhysicsWorld._adjustable, "shift": lambda shift: checks.one_of("shift", shift, SHIFTS)}

    def __init__(self, *, shift: str = "none", **kwargs: Any) -> None:
        self.shift = self._adjustable["shift"](shift)
        super().__init__(**kwargs)

    @property
    def settings(self) -> dict[str, object]:
        return super().settings | {"shift": self.shift}

    def _with_boxes(self, state: OwnState) -> OwnState:
        state.spread = SPREADS[self.difficulty]
        state.shifted_shapes, state.shifted_materials = SHIFTS[str(self.shift)]
        return state

    def vary_model(self, batch: Batch, members: Members, values: Mapping[str, Floats]) -> None:
        half, mass = np.column_stack([values["half_x"], values["half_y"], values["half_z"]]), values["mass"]
        squares = half * half
        batch.expand("geom_size")[members, -1] = half
        batch.expand("body_mass")[members, -1] = mass
        batch.expand("body_inertia")[members, -1] = mass[:, None] * (squares.sum(axis=1, keepdims=True) - squares) / 3
        for pad in ("left", "right"):
            batch.expand("pair_friction")[members, batch.model.pair(pad).id, :2] = values["friction"][:, None]

    def prepare_picture(self, model: mujoco.MjModel) -> None:
        model.geom("box").size = self.state.half_x, self.state.half_y, self.state.half_z
        paint(model, "box", palette.GOLD)

    def _mark_picture(self, model: mujoco.MjModel) -> None:
        if self.state.crushed:
            paint(model, "box", palette.RED)
