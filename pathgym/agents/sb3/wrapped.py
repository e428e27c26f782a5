"""Finds the vector wrappers that an SB3 model was trained under, and shows it its observations as they did."""

import copy
import os
import pickle
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from stable_baselines3.common import vec_env
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.preprocessing import is_image_space, is_image_space_channels_first
from stable_baselines3.common.vec_env import VecEnvWrapper, VecFrameStack, VecNormalize, VecTransposeImage
from stable_baselines3.common.vec_env.stacked_observations import StackedObservations

from pathgym.agents.learners.constrained.saute import Budgeted
from pathgym.agents.learners.models import load_model, model_file
from pathgym.agents.learners.storage import SafelyStored
from pathgym.agents.sb3.unapplied import check_transparent
from pathgym.core.checks import InputError
from pathgym.wrappers.layers import layers

Observations = np.ndarray | dict[str, np.ndarray]  # of a batch
View = Callable[[Any], Observations]  # from the kind of observations that its env gives
Place = str | os.PathLike[str]
# Sauté adds its budget itself, when `predict` is given the cost so far.
_LEAVE_OBSERVATIONS = (vec_env.VecMonitor, vec_env.VecCheckNan, vec_env.VecVideoRecorder, Budgeted)
_CHECKPOINT = re.compile(r"_(\d+)_steps$")  # as SB3's CheckpointCallback names a model and its statistics
_HOW_TO_SAY = (
    "put the file from VecNormalize.save beside it, or name it with WrappedModel(model, FILE) or audit's "
    "--vec-normalize FILE; if its observations were not normalised, say WrappedModel(model) or --vec-normalize none"
)


class WrappedModel:
    """An SB3 model with the `VecNormalize` that it was trained under, to be given to an audit as its policy.

    It is needed only where the audit cannot find the statistics itself.

    Args:
        model: A model, or the path of one or of a run's folder.
        vec_normalize: The wrapper, or the file that its `save` wrote. With None, observations are not normalised.

    Raises:
        InputError: A file cannot be read. Both files are pickles, so open only those that you trust.
    """

    def __init__(self, model: BaseAlgorithm | Place, vec_normalize: VecNormalize | Place | None = None) -> None:
        self.source = model
        self.model = load_model(model) if isinstance(model, str | os.PathLike) else model
        if not isinstance(self.model, BaseAlgorithm):
            raise InputError(f"WrappedModel takes an SB3 model or its path, not {model!r}")
        self.vec_normalize = None if vec_normalize is None else _Normalizing(vec_normalize)


class _Normalizing:
    def __init__(self, source: VecNormalize | Place) -> None:
        self.name = "VecNormalize" if isinstance(source, VecNormalize) else f"VecNormalize from {source}"
        # A copy leaves the env behind, and later training does not move it.
        self._wrapper = copy.deepcopy(source) if isinstance(source, VecNormalize) else _read_statistics(Path(source))
        vars(self._wrapper).update(class_attributes={}, returns=None)  # or it could not be pickled again, for workers
        self.changes_observations, self.space = self._wrapper.norm_obs, self._wrapper.observation_space

    def start(self, count: int) -> View:
        return self._wrapper.normalize_obs

    def gave_last_input_of(self, model: BaseAlgorithm) -> bool:
        seen, raws = np.asarray(model._last_obs), map(np.asarray, (self._wrapper.old_obs, model._last_original_obs))
        inputs = (np.asarray(self._wrapper.normalize_obs(raw)) for raw in raws if raw.shape == seen.shape)
        return any(np.allclose(each, seen, atol=1e-4) for each in inputs)


class _Stacking:
    def __init__(
        self, frames: int, space: "spaces.Box[np.floating | np.integer] | spaces.Dict", order: str | None = None
    ) -> None:
        self.name, self._arguments = f"VecFrameStack({frames})", (frames, space, order)
        self.space = StackedObservations(1, *self._arguments).stacked_observation_space

    def start(self, count: int) -> View:
        stack: Any = StackedObservations(count, *self._arguments)  # of zeros, as after a reset
        none_done, infos = np.zeros(count, np.bool_), [dict[str, object]()] * count
        return lambda observations: stack.update(observations, none_done, infos)[0]


class _Plain:
    """A wrapper that is a function of the observation alone."""

    def __init__(self, name: str, space: spaces.Space[object], function: View) -> None:
        self.name, self.space, self._function = name, space, function

    def start(self, count: int) -> View:
        return self._function


Stage = _Normalizing | _Stacking | _Plain


class AsTrained:
    """A model, and the stages that an env's observations pass through on their way to it, innermost first."""

    def __init__(self, model: BaseAlgorithm, stages: Sequence[Stage]) -> None:
        self.model, self.stages = model, stages

    def viewer(self, count: int) -> View:
        """For `count` episodes that begin together. It must be called once on each of their steps."""
        functions = [stage.start(count) for stage in self.stages]

        def view(observations: Observations) -> Observations:
            for function in functions:
                observations = function(observations)
            return observations

        return view


def as_trained(policy: BaseAlgorithm | WrappedModel | Place, space: spaces.Space[object] | None = None) -> AsTrained:
    """`space` is that of the observations that it will be given; by default, those of its own env, if it has one."""
    if isinstance(policy, WrappedModel):
        return AsTrained(policy.model, _fitted(policy.model, policy.vec_normalize, space))
    model = policy if isinstance(policy, BaseAlgorithm) else load_model(policy)
    if model.env is not None and not _is_stand_in(model):
        return AsTrained(model, _stages_of(model.env, space))
    # Our own agents load without running code, so no pickle is opened for them unasked.
    never_had_one = model._last_obs is not None and model._last_original_obs is None
    looks = not (never_had_one or isinstance(model, SafelyStored))
    normalizer = _statistics_beside(model_file(policy)) if looks and not isinstance(policy, BaseAlgorithm) else None
    # A tight clip keeps normalised observations within bounds, and then only the statistics themselves can tell.
    if normalizer and _was_normalized(model) is False and not normalizer.gave_last_input_of(model):
        if normalizer.changes_observations and hasattr(model, "rollout_buffer"):
            warnings.warn(f"{normalizer.name} does not seem to be this model's, and is left out", stacklevel=2)
        normalizer = None
    if normalizer is None and _was_normalized(model):
        raise InputError(f"this model was trained under VecNormalize, and its statistics are missing: {_HOW_TO_SAY}")
    if normalizer is None and _may_have_been_normalized(model):
        warnings.warn(f"this model was trained under VecNormalize, and gets raw input: {_HOW_TO_SAY}", stacklevel=2)
    return AsTrained(model, _fitted(model, normalizer, space))


def _is_stand_in(model: BaseAlgorithm) -> bool:
    """Whether a model that has been trained under a normaliser has since been given an env that lacks it."""
    traces = _was_normalized(model) or _may_have_been_normalized(model)
    return bool(traces) and vec_env.unwrap_vec_normalize(cast(vec_env.VecEnv, model.env)) is None


def _was_normalized(model: BaseAlgorithm) -> bool | None:
    """None if the model does not show it. SB3 saves its last observations both as it saw them and as they came."""
    if isinstance(model, SafelyStored) and model.trained_normalized:
        return True
    seen, raw, space = model._last_obs, model._last_original_obs, model.observation_space
    if seen is not None and raw is None:
        return False
    if not (isinstance(space, spaces.Box) and isinstance(seen, np.ndarray) and isinstance(raw, np.ndarray)):
        return None
    return not _within(seen, space) if space.is_bounded() and _within(raw, space) else None


def _may_have_been_normalized(model: BaseAlgorithm) -> bool:
    """Only a normaliser makes an on-policy model keep raw observations, but it may have scaled rewards alone."""
    return _was_normalized(model) is None and model._last_original_obs is not None and hasattr(model, "rollout_buffer")


def _within(observations: np.ndarray, space: "spaces.Box[np.floating | np.integer]") -> bool:
    return bool(space.low.min() <= observations.min() and observations.max() <= space.high.max())


def _statistics_beside(model: Path) -> _Normalizing | None:
    """In the model's folder, or where RL Baselines3 Zoo puts them: in a folder inside it, beside `config.yml`."""
    folders = [model.parent, *(config.parent for config in model.parent.glob("*/config.yml"))]
    found = sorted(file for folder in folders for file in folder.glob("*.pkl") if "norm" in file.name.lower())
    others = tuple(each.stem for each in model.parent.glob("*.zip") if each != model)

    def owner(file: Path) -> str:
        return max((stem for stem in (model.stem, *others) if file.stem.startswith(stem)), key=len, default=model.stem)

    found = [file for file in found if owner(file) == model.stem]
    for fits in (_checkpoint_of(model), None):
        matching = [file for file in found if _checkpoint_of(file) == fits]
        matching = [file for file in matching if file.stem.startswith(model.stem)] or matching
        if len(matching) > 1:
            raise InputError(f"{model} has {len(matching)} files of statistics beside it: {_HOW_TO_SAY}")
        if matching:
            return _Normalizing(matching[0])
    return None


def _checkpoint_of(file: Path) -> str | None:
    return found[1] if (found := _CHECKPOINT.search(file.stem)) else None


def _read_statistics(file: Path) -> VecNormalize:
    try:
        wrapper = pickle.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except Exception:  # a damaged pickle can raise anything
        wrapper = None
    if not isinstance(wrapper, VecNormalize):
        raise InputError(f"{file} was not written by VecNormalize.save, or it is damaged")
    return wrapper


def _fitted(model: BaseAlgorithm, normalizer: _Normalizing | None, space: spaces.Space[object] | None) -> list[Stage]:
    """The stages of a model with no env. The sizes of the spaces say how many frames were stacked, and where."""
    stages: list[Stage] = []
    theirs = getattr(model, "env_observation_space", model.observation_space)
    space = theirs if space is None else space
    if isinstance(space, spaces.Box) and isinstance(theirs, spaces.Box) and len(space.shape) == len(theirs.shape) == 1:
        frames = theirs.shape[0] // space.shape[0]
        if frames > 1 and (stacking := _Stacking(frames, space)).space == theirs:
            stages.append(stacking)
    if normalizer and normalizer.changes_observations:
        sizes = [each.shape for each in (space, *(stage.space for stage in stages))]
        if normalizer.space.shape not in sizes:
            raise InputError(f"{normalizer.name} is for observations of shape {normalizer.space.shape}, not {sizes[0]}")
        stages.insert(sizes.index(normalizer.space.shape), normalizer)
    return stages + _for_images(stages[-1].space if stages else space, theirs)


def _for_images(space: Any, theirs: Any) -> list[Stage]:
    """SB3 puts an image's channels first, after any frames were stacked. Its saved model knows only the result."""
    by_key: list[Any] = [each.spaces if isinstance(each, spaces.Dict) else {"": each} for each in (space, theirs)]
    ours, wanted = by_key
    images = [key for key, part in ours.items() if is_image_space(part) and not is_image_space_channels_first(part)]
    if not images or space == theirs or ours.keys() != wanted.keys() or not is_image_space(wanted[images[0]]):
        return []
    stages: list[Stage] = []
    if (frames := wanted[images[0]].shape[0] // ours[images[0]].shape[-1]) > 1:
        stages.append(_Stacking(frames, space))
        space = stages[0].space
    if isinstance(space, spaces.Dict):
        parts: Any = space.spaces
        turned = spaces.Dict(parts | {key: VecTransposeImage.transpose_space(parts[key]) for key in images})
        return [*stages, _Plain("VecTransposeImage", turned, partial(_transposed, images))]
    return [*stages, _Plain("VecTransposeImage", VecTransposeImage.transpose_space(space), partial(_transposed, None))]


def _stages_of(training_env: vec_env.VecEnv, space: spaces.Space[object] | None) -> list[Stage]:
    stages: list[Stage] = []
    wrappers = [layer for layer in layers(training_env) if isinstance(layer, VecEnvWrapper)]
    for wrapper in reversed(wrappers):
        if isinstance(wrapper, VecNormalize):
            stages += [_Normalizing(wrapper)] * wrapper.norm_obs
        elif isinstance(wrapper, VecFrameStack):
            stack = wrapper.stacked_obs
            is_dict = isinstance(stack.observation_space, spaces.Dict)
            order = None if is_dict else "first" if stack.channels_first else "last"
            stages.append(_Stacking(stack.n_stack, stack.observation_space, order))
        elif isinstance(wrapper, VecTransposeImage):
            keys = wrapper.image_space_keys if isinstance(wrapper.observation_space, spaces.Dict) else None
            transposing = _Plain("VecTransposeImage", wrapper.observation_space, partial(_transposed, keys))
            stages += [transposing] * (not wrapper.skip)
        elif isinstance(wrapper, vec_env.VecExtractDictObs):
            stages.append(_Plain("VecExtractDictObs", wrapper.observation_space, itemgetter(wrapper.key)))
        elif not isinstance(wrapper, _LEAVE_OBSERVATIONS):
            check_transparent(wrapper)
    if stages and space is not None and (innermost := wrappers[-1].venv.observation_space) != space:
        raise InputError(f"the model was made for another env: its observations are {innermost}, and these are {space}")
    return stages


def _transposed(keys: Sequence[str] | None, observations: Any) -> Observations:
    if keys is None:
        return VecTransposeImage.transpose_image(observations)
    return {**observations} | {key: VecTransposeImage.transpose_image(observations[key]) for key in keys}
