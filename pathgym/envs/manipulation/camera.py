"""Draws a MuJoCo scene. Nothing touches OpenGL until the first frame."""

import atexit
import copy
import math
import os
import threading
import warnings
from collections.abc import Callable
from typing import NamedTuple

import mujoco

from pathgym.envs.palette import Colour, Picture
from pathgym.envs.physics import Floats


class NoOpenGLError(RuntimeError):
    """A frame was asked for, and MuJoCo could not open an OpenGL context."""


class _Studio(NamedTuple):
    model: mujoco.MjModel
    data: mujoco.MjData
    renderer: "mujoco.Renderer"  # MuJoCo has neither name when MUJOCO_GL is "disable"
    releasing: "mujoco.GLContext"


_drawing = threading.Lock()
# By world, size and process, as each is an OpenGL context, and a forked child cannot use its parent's.
_studios: dict[tuple[type, int | None, int], _Studio] = {}
_failures: list[Exception] = []  # MuJoCo aborts the process if it is asked for a context again after one has failed


def _open_studio(model: mujoco.MjModel) -> _Studio:
    try:
        if _failures:
            raise _failures[0]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GLFW's, which say less than the error below
            # A renderer leaves its context current, which bars it to other threads. Leaving this one lets it go.
            releasing = mujoco.GLContext(1, 1)
            with releasing.as_current():
                renderer = mujoco.Renderer(model, model.vis.global_.offheight, model.vis.global_.offwidth)
    except Exception as error:  # each backend fails in a way of its own
        _failures[:] = [error]
        raise NoOpenGLError(
            f"rendering needs OpenGL, which did not start with MUJOCO_GL={os.environ.get('MUJOCO_GL', '')!r}. With no "
            "screen, set MUJOCO_GL=egl (apt install libegl1) or MUJOCO_GL=osmesa (libosmesa6) before Python starts"
        ) from error
    atexit.register(releasing.free)  # while the display is still open
    atexit.register(renderer.close)
    return _Studio(model, mujoco.MjData(model), renderer, releasing)


def _for_an_agent(model: mujoco.MjModel, size: int) -> None:
    """A square picture, with no shadows, which would take most of the time. It shows all that the wider one does."""
    frame = model.vis.global_
    widening = max(frame.offwidth / frame.offheight, 1)
    if _camera_of(model, size) == 0:
        model.cam_fovy[0] = math.degrees(2 * math.atan(widening * math.tan(math.radians(model.cam_fovy[0] / 2))))
    frame.offwidth = frame.offheight = size
    model.vis.quality.shadowsize = 0


def _camera_of(model: mujoco.MjModel, size: int | None) -> int:
    """-1 is MuJoCo's default view."""
    own = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_CAMERA, "agent") if size else -1
    return int(own if own >= 0 else 0 if model.ncam else -1)


def photograph(
    world: type, scene: mujoco.MjModel, qpos: Floats, prepare: Callable[[mujoco.MjModel], None], size: int | None = None
) -> Picture:
    """`prepare` gives a copy of the scene this episode's sizes, places and colours. With a size, it is an agent's."""
    with _drawing:
        if (key := (world, size, os.getpid())) not in _studios:
            model = copy.copy(scene)
            if size and any(process != os.getpid() for *_, process in _studios):  # Mesa would wait for ever
                raise NoOpenGLError(
                    "this process was forked after OpenGL had started, and cannot draw. Start workers by 'spawn', as "
                    "with vector_kwargs={'context': 'spawn'}, or before the first picture"
                )
            if size:
                _for_an_agent(model, size)
            _studios[key] = _open_studio(model)
        model, data, renderer, releasing = _studios[key]
        prepare(model)
        data.qpos[:] = qpos
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex, mujoco.mj_tendon):
            stage(model, data)
        renderer.update_scene(data, _camera_of(model, size))
        with releasing.as_current():
            picture: Picture = renderer.render()
        return picture


def paint(model: mujoco.MjModel, geom: str, colour: Colour) -> None:
    model.geom(geom).rgba[:3] = [channel / 255 for channel in colour]
