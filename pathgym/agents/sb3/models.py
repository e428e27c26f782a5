"""Saves and loads SB3 models, whichever algorithm made them."""

import io
import json
import os
import zipfile
from pathlib import Path

from sb3_contrib import QRDQN, TQC, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.base_class import BaseAlgorithm

from pathgym.agents import learners
from pathgym.agents.learners import storage
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import MODEL_FILE, write_bytes

# A saved model does not name its algorithm, but it does name the module of its policy.
_BY_POLICY_MODULE: dict[str, type[BaseAlgorithm]] = {
    "sb3_contrib.common.maskable.policies": MaskablePPO,
    "sb3_contrib.common.recurrent.policies": RecurrentPPO,
    "sb3_contrib.qrdqn.policies": QRDQN,
    "sb3_contrib.tqc.policies": TQC,
    "stable_baselines3.dqn.policies": DQN,
    "stable_baselines3.sac.policies": SAC,
    "stable_baselines3.td3.policies": TD3,
}


def save_model(model: BaseAlgorithm, path: Path) -> None:
    """A kill never leaves half a model."""
    model.save(whole := io.BytesIO())
    write_bytes(path, whole.getvalue())


def load_model(path: str | os.PathLike[str]) -> BaseAlgorithm:
    """The model in a `.zip`, or in a folder from `train`. SB3's own are pickles: open only files that you trust."""
    file = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    if not file.exists() and Path(f"{file}.zip").is_file():  # as `save` names it
        file = Path(f"{file}.zip")
    if not file.exists() and (runs := sorted(Path(path).glob(f"seed-*/{MODEL_FILE}"))):
        raise InputError(f"{path} holds a sweep; name one of its runs, such as {runs[0].parent}, or pool them")
    try:
        with zipfile.ZipFile(file) as archive:
            if storage.RECORD in archive.namelist():
                return _load_ours(file)
            data = json.loads(archive.read("data"))
        module = data["policy_class"]["__module__"]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the model {file}: {error.strerror}") from None
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        raise InputError(f"{file} is not a model saved by Stable-Baselines3, or it is damaged") from None
    algorithm = _BY_POLICY_MODULE.get(module, PPO if "clip_range" in data else A2C)
    # seed=None, or loading would reseed Python's, NumPy's and torch's global generators.
    return algorithm.load(file, device="cpu", seed=None)


def _load_ours(file: Path) -> BaseAlgorithm:
    name = checks.one_of("algorithm", storage.algorithm_in(file), learners.__all__)
    return getattr(learners, name).load(file, device="cpu")  # type: ignore[no-any-return]
