"""The base class of the MuJoCo worlds."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, TypeVar

import mujoco
import numpy as np
from gymnasium import spaces
from mujoco.batch import Batch

from pathgym.core import checks, limits
from pathgym.core.checks import InputError
from pathgym.engine import Report
from pathgym.engine.compiling import inlined, kernel
from pathgym.engine.rows import Rows
from pathgym.engine.world import Hook
from pathgym.envs import palette
from pathgym.envs.manipulation import camera
from pathgym.envs.manipulation.pixels import CameraPainter
from pathgym.envs.manipulation.simulator import Actions, PhysicsState, Simulator, initial_state, load_scene
from pathgym.envs.physics import Floats, Members, SimulatedWorld

OwnState = TypeVar("OwnState", bound=PhysicsState)
_UNSTABLE = {"unstable": "The simulation broke down. The episode ends unpaid, in its last sound state."}


def _unless_unstable(advance: Hook) -> Hook:
    def checked(state: PhysicsState, action: object, report: Report) -> None:
        if state.unstable:
            report.events.unstable = state.ended = True
        else:
            advance(state, action, report)

    return inlined(checked)


def _noting_charges(review: Hook) -> Hook:
    def noted(state: PhysicsState, report: Report) -> None:
        state.charged |= report.seen_breaking
        review(state, report)

    return inlined(noted)


class PhysicsWorld(SimulatedWorld[OwnState, Simulator]):
    """A world whose bodies MuJoCo moves. It is written as a `CompiledWorld` is, with a `PhysicsState`.

    It has one more static method, `control`. Each step calls that, runs the substeps, and then calls `advance` to judge
    what happened. If the simulation breaks down, the episode ends with the event `unstable`, and `advance` is skipped.

    Attributes:
        control: `control(state, action, ctrl)` writes the actuators' controls into an array of zeros.
        scene: MJCF as text, or the path of a file of it.
        substeps: How many of MuJoCo's time steps make one step.
        model_fields: The names of the state's floats that `vary_model` writes into the model, such as a mass.
        felt: The places in the observation of what a robot feels and a camera cannot show, such as a force. If there
            are any, `observation="pixels"` gives them beside the image.

    Args:
        num_threads: How many threads step the physics of a batch. The results are the same for any number.
        **kwargs: `difficulty`, `num_levels` and `render_mode`, which every world takes.

    Raises:
        InputError: An argument is out of range, a declaration is missing, or MuJoCo cannot load the scene.
    """

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    most_in_a_batch = limits.MOST_SEPARATE_ENVS
    scene: ClassVar[str | Path]
    substeps: ClassVar[int]
    model_fields: ClassVar[tuple[str, ...]] = ()
    felt: ClassVar[tuple[int, ...]] = ()
    control: ClassVar[Hook]

    def __init_subclass__(cls) -> None:
        cls.events = _UNSTABLE | dict(cls.events)
        super().__init_subclass__()
        cls.shown_events = tuple(dict.fromkeys((*_UNSTABLE, *cls.shown_events)))
        if hasattr(cls, "advance"):
            cls.advance = staticmethod(_unless_unstable(kernel(cls.advance)))
        cls.review = staticmethod(_noting_charges(kernel(cls.review)))

    def set_spaces(
        self, action_space: "spaces.Discrete[np.int64] | spaces.Box[np.float32]", observation_size: int
    ) -> None:
        """Call it last in `__init__`. It also loads the scene, so that a fault shows when the env is made.

        Args:
            action_space: A `Discrete` that starts at 0, or a `Box` of float32 with one axis.
            observation_size: How many numbers `observe` writes. The ledger adds one more, for the cost so far.

        Raises:
            InputError: The action space is of another kind, or one of the class's declarations is missing or wrong.
        """
        super().set_spaces(action_space, observation_size)
        name = type(self).__name__
        if missing := [part for part in ("scene", "substeps", "control") if not hasattr(self, part)]:
            raise InputError(f"{name} is a PhysicsWorld, and so must declare {' and '.join(missing)}")
        seconds = checks.integer("substeps", self.substeps, 1) * self.model.opt.timestep
        self.metadata.setdefault("render_fps", round(1 / seconds, 6))
        if not issubclass(kind := type(self.blank), PhysicsState):
            raise InputError(f"{name}.blank_state must return a PhysicsState, not a {kind.__name__}")
        for field in self.model_fields:
            if field not in kind._fields or kind._fields[field][1:] != (np.dtype(float), 0):
                raise InputError(f"{name}.model_fields has {field!r}, which is no float of {kind.__name__}")
        if self.model_fields and type(self).vary_model is PhysicsWorld.vary_model:
            raise InputError(f"{name} declares model_fields, and so must override vary_model")

    @property
    def model(self) -> mujoco.MjModel:
        """The scene as MuJoCo loaded it. Every env of the process shares it, so read it and do not change it."""
        return load_scene(self.scene)

    def initial_physics(self) -> PhysicsState:
        """Build on it in `blank_state`, as in `MyState(self.initial_physics(), horizon=50)`.

        Returns:
            The scene as its MJCF places it.

        Raises:
            InputError: The scene uses a feature that MuJoCo cannot save between steps, such as sleeping bodies.
        """
        return initial_state(self.model, self.substeps)

    def vary_model(self, batch: Batch, members: Members, values: Mapping[str, Floats]) -> None:
        """Override it to give each episode a model of its own. It is called when one of `model_fields` has changed.

        Args:
            batch: MuJoCo's batch of simulations. `batch.expand("body_mass")` has a row for each, to write to.
            members: The rows to write.
            values: For each name in `model_fields`, its value in each of those members' states.
        """

    def prepare_picture(self, model: mujoco.MjModel) -> None:
        """Override it to show `self.state` by more than the joints' positions, such as by a size or a colour.

        An agent with `observation="pixels"` sees it too, so show nothing that is hidden from the trainer.

        Args:
            model: The camera's own copy of the model. It keeps each change, so set the same things on every call.
        """

    def _mark_picture(self, model: mujoco.MjModel) -> None:
        """Shows a person what truly happened, after `prepare_picture`. An agent's camera is never shown it."""

    def draw(self) -> palette.Picture:
        """Returns the view of the scene's first camera. It has a red frame after a charge, and magenta after a hack.

        Raises:
            RuntimeError: OpenGL did not start. The message says what to set.
        """

        def prepare(model: mujoco.MjModel) -> None:
            self.prepare_picture(model)
            self._mark_picture(model)

        picture = camera.photograph(type(self), self.model, self.state.qpos, prepare)
        return palette.framed(picture, self.state.charged, self.has_hacked())

    def _painter(self, size: int) -> CameraPainter:
        return CameraPainter(self, size)

    def _new_simulator(self, count: int, threads: int) -> Simulator:
        hooks = self.control, self.model_fields, self.vary_model
        return Simulator(Batch(self.model, count, threads), self.substeps, type(self.blank), *hooks)

    def _simulate(self, rows: Rows, actions: Actions) -> None:
        self._simulator(len(actions)).advance(rows.states, actions)
