"""Writes episodes as a Minari data set, through Minari's own storage."""

import itertools
import re
import shutil
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import writing
from pathgym.offline.playing import Episode

_AT_ONCE = 32  # episodes


def checked_id(name: object) -> str:
    """With "-v0" added, if it has no version."""
    checks.require_extra("offline", "minari", "h5py", "PIL")
    if not (isinstance(name, str) and re.fullmatch(r"([\w-]{2,50}/){0,5}[\w-]{1,50}", name, re.ASCII)):
        raise InputError(
            f"a data set's name is like my-lab/grid-v0: letters, digits, - and _, not {checks.shown(name)}"
        )
    if "data" in name.lower().split("/")[:-1]:
        raise InputError("Minari keeps a data set's files in a folder named data, so no part of a name can be that")
    return name if re.search(r".-v\d+$", name.rpartition("/")[2]) else f"{name}-v0"


def folder_of(dataset_id: str = "") -> Path:
    from minari.storage import get_dataset_path

    with writing("Minari's folder, which MINARI_DATASETS_PATH names"):
        return Path(get_dataset_path(dataset_id)).absolute()  # Minari cannot write by a relative path


def check_free(dataset_id: str) -> None:
    if (folder := folder_of(dataset_id)).exists():
        raise InputError(f"the data set {dataset_id} exists already, in {folder}; choose another name, or delete it")
    for parent in Path(dataset_id).parents[:-1]:
        if (folder_of(parent.as_posix()) / "data").exists():
            raise InputError(f"{parent} is a data set, and so cannot hold {dataset_id}")


def storable_spec(env: gym.Env[Any, Any]) -> EnvSpec | None:
    try:
        return env.spec if env.spec and env.spec.to_json() else None
    except (TypeError, ValueError):
        warnings.warn(
            "this env is made with a function or an object that JSON cannot hold, so recover_environment() will not "
            "work. Register it under an entry point of the form 'module:function' that takes no such argument",
            stacklevel=3,
        )
        return None


def write(
    dataset_id: str,
    env: gym.Env[Any, Any],
    spec: EnvSpec | None,
    episodes: Iterable[Episode],
    names: Sequence[str],
    about: Mapping[str, object],
    scratch: Path,
) -> Path:
    """It is built in `scratch`, and takes its name only when it is whole. `names` are those of the sources."""
    import minari
    from minari.data_collector import EpisodeBuffer
    from minari.dataset.minari_storage import MinariStorage
    from minari.namespace import create_namespace, list_local_namespaces

    shutil.rmtree(scratch, ignore_errors=True)
    with writing(folder := folder_of(dataset_id)):
        scratch.mkdir()
        # JPEG, which is Minari's default for images, would change the pixels.
        storage = MinariStorage.new(
            scratch / "data", env.observation_space, env.action_space, spec, jpeg_encoding=False
        )
        storage.update_metadata({"dataset_id": dataset_id, "minari_version": minari.__version__, **about})
        left = iter(episodes)
        while some := list(itertools.islice(left, _AT_ONCE)):
            first, fields = storage.total_episodes, [each._asdict() for each in some]
            sources = [{"policy": names[each.pop("source")]} for each in fields]
            storage.update_episodes(EpisodeBuffer(**each) for each in fields)
            storage.update_episode_metadata(sources, range(first, first + len(some)))
        namespace = dataset_id.rpartition("/")[0]
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        check_free(dataset_id)
        return scratch.rename(folder)
