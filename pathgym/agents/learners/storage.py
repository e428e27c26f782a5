"""Saves a learner as JSON and tensors, so that loading one runs no code from the file."""

import inspect
import io
import json
import os
import pickle
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.type_aliases import GymEnv, TensorDict
from stable_baselines3.common.utils import check_for_correct_spaces

from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import make_folder, write_bytes
from pathgym.core.versions import versions

FORMAT = 2
RECORD = "agent.json"
Place = str | os.PathLike[str] | BinaryIO
# The only classes that a file can name: torch's activations and optimisers.
_CLASSES = {
    name: member
    for module, base in ((torch.nn.modules.activation, torch.nn.Module), (torch.optim, torch.optim.Optimizer))
    for name, member in vars(module).items()
    if isinstance(member, type) and issubclass(member, base)
}
_OF_ONE_RUN = ("device", "seed", "verbose", "tensorboard_log", "_init_setup_model")
_SCHEDULES = ("learning_rate", "clip_range", "clip_range_vf")
_DAMAGE = (zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError)
_LEARNERS: dict[str, type["SafelyStored"]] = {}  # by the name that a file has for each


class SafelyStored(BaseAlgorithm):
    """A mixin for an SB3 algorithm, whose constructor gives `_remember` each argument that is not kept as a number."""

    _counters: ClassVar[tuple[str, ...]] = ("num_timesteps", "_n_updates", "_episode_num")
    trained_normalized = False  # as a loaded learner remembers; an audit must then be given the statistics

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not _LEARNERS.get(cls.__name__, cls).__module__.startswith("pathgym.") or cls.__name__ not in _LEARNERS:
            _LEARNERS[cls.__name__] = cls

    @property
    def env_observation_space(self) -> spaces.Space[Any]:
        """The env's own observations. They are `observation_space`, unless the learner adds to them."""
        return self.observation_space

    def _remember(self, **arguments: object) -> None:
        if isinstance(policy := arguments.get("policy"), str):
            checks.one_of("policy", policy, self.policy_aliases)
        self._arguments = {name: value for name, value in arguments.items() if name not in _OF_ONE_RUN}

    def _changed_numbers(self) -> dict[str, float]:
        """The arguments that have been set anew on the model since it was made, such as `gamma`."""
        given: dict[str, object] = {}
        for base in type(self).__mro__:
            parameters = inspect.signature(vars(base).get("__init__", object.__init__)).parameters
            given = {name: parameter.default for name, parameter in parameters.items()} | given
            if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
                break  # it passes nothing more on to its bases
        now = {name: getattr(self, name, None) for name in given if name not in _OF_ONE_RUN}
        given |= self._arguments
        return {name: value for name, value in now.items() if isinstance(value, int | float) and value != given[name]}

    @classmethod
    def _loading_arguments(cls, env: GymEnv | None, given: dict[str, object]) -> dict[str, object]:
        """What `load` puts in place of the saved arguments."""
        return given

    def save(self, path: Place) -> None:  # type: ignore[override]
        """Writes the learner as JSON and tensors. Its replay buffer is left out.

        Args:
            path: A file's path, which gains `.zip` if it has no suffix, or a file that is open for writing bytes.

        Raises:
            OutputError: The file cannot be written.
        """
        arguments, left_out = {}, []
        for name, value in (self._arguments | self._changed_numbers()).items():
            if name in _SCHEDULES and callable(value):
                value = value(self._current_progress_remaining)
            try:
                arguments[name] = json.loads(json.dumps(value, default=_encoded))
            except TypeError:
                left_out.append(name)
        normalizer = self.get_vec_normalize_env()
        record = {
            "format": FORMAT,
            "algorithm": type(self).__name__,
            "arguments": arguments,
            "left_out": left_out,
            "spaces": [_space_record(self.env_observation_space), _space_record(self.action_space)],
            "normalized": normalizer.norm_obs if normalizer else self.trained_normalized,
            "counters": {name: getattr(self, name) for name in self._counters},
            "versions": versions("torch", "stable-baselines3"),
        }
        with zipfile.ZipFile(whole := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(RECORD, json.dumps(record, indent=1, default=_encoded))
            for name, tensors in self.get_parameters().items():
                with archive.open(f"{name}.pth", "w", force_zip64=True) as file:
                    torch.save(tensors, file)
        if isinstance(path, str | os.PathLike):
            target = Path(path) if Path(path).suffix else Path(f"{path}.zip")
            write_bytes(make_folder(target.parent) / target.name, whole.getvalue())
        else:
            path.write(whole.getvalue())

    @classmethod
    def load(  # type: ignore[override]
        cls, path: Place, env: GymEnv | None = None, device: torch.device | str = "auto", **kwargs: object
    ) -> Self:
        """Rebuilds a saved learner, and runs no code from its file.

        Args:
            path: The file that `save` wrote.
            env: An env to train on. It is not needed to act.
            device: Where torch keeps the learner.
            **kwargs: Arguments of the constructor, in place of the saved ones.

        Returns:
            The learner.

        Raises:
            InputError: The file is damaged or holds another learner, or an argument that was code is not given again.
        """
        kwargs = cls._loading_arguments(env, kwargs)
        record, stored_spaces, parameters = _read(path)
        if record["algorithm"] != cls.__name__:
            raise InputError(f"{path} holds a {record['algorithm']}, not a {cls.__name__}")
        if missing := [name for name in record["left_out"] if name not in kwargs]:
            raise InputError(f"{missing[0]} held code, which is never saved; pass {missing[0]}= to load() again")
        arguments = {name: value for name, value in record["arguments"].items() if name not in _OF_ONE_RUN}
        arguments.update(kwargs)
        if isinstance(arguments.get("train_freq"), list):  # JSON has no tuples
            arguments["train_freq"] = tuple(arguments["train_freq"])
        try:
            with warnings.catch_warnings():
                if env is None:  # SB3's advice on batch sizes would be about the stand-in
                    warnings.simplefilter("ignore", UserWarning)
                model = cls(env=Spaces(*stored_spaces) if env is None else env, device=device, **arguments)
            check_for_correct_spaces(Spaces(model.env_observation_space, model.action_space), *stored_spaces)
            model.set_parameters(parameters, device=device)
            for name in cls._counters:
                setattr(model, name, kwargs.get(name, record["counters"][name]))
        except (AssertionError, RuntimeError, *_DAMAGE) as error:
            raise InputError(f"cannot rebuild the {cls.__name__} in {path}: {error}") from error
        model.trained_normalized = bool(record.get("normalized"))  # format 1 does not say
        if env is None:
            model.env = None
        return model


def learner_in(path: Place) -> type[SafelyStored]:
    """Ours, or a subclass that this process has defined. A file's word is never enough to import one."""
    if (name := _read(path, with_tensors=False)[0]["algorithm"]) not in _LEARNERS:
        raise InputError(
            f"unknown algorithm {checks.shown(name)} in {path}; if it is yours, import its module first, as "
            "`pathgym --import MODULE` does"
        )
    return _LEARNERS[name]


class Spaces(gym.Env):
    """Stands in for the env while a learner is rebuilt with none."""

    def __init__(self, observation_space: spaces.Space[object], action_space: spaces.Space[object]) -> None:
        self.observation_space, self.action_space = observation_space, action_space


def _read(path: Place, with_tensors: bool = True) -> tuple[dict[str, Any], list[spaces.Space[object]], TensorDict]:
    if isinstance(path, str | os.PathLike) and not Path(path).is_file() and Path(f"{path}.zip").is_file():
        path = f"{path}.zip"
    try:
        with zipfile.ZipFile(path) as archive:
            record = json.loads(archive.read(RECORD), object_hook=_decoded)
            if record["format"] > FORMAT:
                raise InputError(f"{path} has format {record['format']}; upgrade pathgym, which reads up to {FORMAT}")
            record |= {"arguments": dict(record["arguments"]), "left_out": list(record["left_out"])}
            record["algorithm"] = str(record["algorithm"])
            parameters = {
                name.removesuffix(".pth"): torch.load(io.BytesIO(archive.read(name)), "cpu", weights_only=True)
                for name in archive.namelist()
                if with_tensors and name.endswith(".pth")
            }
        observed, acted = map(_space_from, record["spaces"])
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the agent {path}: {error.strerror}") from None
    except (AssertionError, RuntimeError, *_DAMAGE):
        raise InputError(f"{path} is not an agent saved by pathgym, or it is damaged") from None
    return record, [observed, acted], parameters


def _encoded(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, type) and value in _CLASSES.values():
        return {"torch_class": value.__name__}
    raise TypeError(f"{value!r} is not data")


def _decoded(record: dict[str, object]) -> object:
    if set(record) == {"torch_class"}:
        return _CLASSES[checks.one_of("torch class", record["torch_class"], _CLASSES)]
    return record


def _space_record(space: spaces.Space[object]) -> dict[str, object]:
    if isinstance(space, spaces.Box):
        return {"kind": "Box", "low": space.low, "high": space.high, "dtype": str(space.dtype)}
    if isinstance(space, spaces.Discrete):
        return {"kind": "Discrete", "n": space.n, "start": space.start}
    if isinstance(space, spaces.MultiDiscrete):
        return {"kind": "MultiDiscrete", "nvec": space.nvec, "start": space.start}
    assert isinstance(space, spaces.MultiBinary)  # the last kind that an MLP takes
    return {"kind": "MultiBinary", "n": space.n}


def _space_from(record: dict[str, Any]) -> spaces.Space[object]:
    kind = checks.one_of("space", record.pop("kind"), ("Box", "Discrete", "MultiDiscrete", "MultiBinary"))
    if kind == "Box":
        record |= {bound: np.array(record[bound], record["dtype"]) for bound in ("low", "high")}
    space: spaces.Space[object] = getattr(spaces, kind)(**record)
    return space
