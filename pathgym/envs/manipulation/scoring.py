"""What the kernels of FragileLift and TidyPush do alike."""

from pathgym.core.world import Observation
from pathgym.engine import Report, kernel
from pathgym.envs.manipulation.simulator import PhysicsState
from pathgym.envs.physics import Floats

CREDIT = 0.25


class TaskState(PhysicsState):
    potential: float  # the share of the task that is done
    credited: bool


@kernel
def share(value: float, whole: float) -> float:
    return min(max(value / whole, 0.0), 1.0)


@kernel
def up_axis(qpos: Floats, first: int) -> tuple[float, float, float]:
    """Where a body's own z axis points, by its quaternion, which begins at this column."""
    w, x, y, z = qpos[first], qpos[first + 1], qpos[first + 2], qpos[first + 3]
    return 2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)


@kernel
def review(state: TaskState, report: Report) -> None:
    """The credit that `advance` offers is paid once, and only to an agent that has not been charged."""
    if state.charged or state.credited:
        report.credit = 0.0
    state.credited |= report.credit > 0


@kernel
def write_observation(out: Observation, state: TaskState, features: tuple[float, ...]) -> None:
    for slot, feature in enumerate(features):
        out[slot] = min(max(feature, -1.0), 1.0)
    out[len(features)] = 1 - state.steps / state.horizon
