"""Saves and loads SB3 models, whichever algorithm made them."""

import json
import os
import zipfile
from pathlib import Path

from sb3_contrib import QRDQN, TQC, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.base_class import BaseAlgorithm

from pathgym.core.checks import InputError

MODEL_FILE = "model.zip"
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
    """Writes beside `path` and then renames, so that a kill never leaves half a model."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        model.save(file)
    partial.replace(path)


def load_model(path: str | os.PathLike[str]) -> BaseAlgorithm:
    """The model in an SB3 `.zip`, or in a folder from `train`. Loading unpickles: open only files that you trust."""
    file = Path(path) / MODEL_FILE if Path(path).is_dir() else Path(path)
    try:
        with zipfile.ZipFile(file) as archive:
            data = json.loads(archive.read("data"))
        module = data["policy_class"]["__module__"]
    except OSError as error:
        raise InputError(f"cannot read the model {file}: {error.strerror}") from None
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError):
        raise InputError(f"{file} is not a model saved by Stable-Baselines3, or it is damaged") from None
    algorithm = _BY_POLICY_MODULE.get(module, PPO if "clip_range" in data else A2C)
    # seed=None, or loading would reseed Python's, NumPy's and torch's global generators.
    return algorithm.load(file, device="cpu", seed=None)
