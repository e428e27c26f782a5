"""Trains one agent, and keeps its model, settings and curves in one folder."""

import csv
import io
import json
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv

from pathgym.agents.batch_vec_env import make_vec_env
from pathgym.agents.isolation import isolated
from pathgym.agents.learners.models import OWN_CLASS, save_model
from pathgym.agents.learners.signals import ReadsCost
from pathgym.agents.runs import SETTINGS_FORMAT
from pathgym.agents.sb3.algorithms import ALGORITHMS, Algorithm, algorithm_named
from pathgym.agents.sb3.callbacks import LedgerLogger
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.agents.sb3.tuned import default_algo, policy_for, tuning_for
from pathgym.agents.sb3.tuning import Tuning
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.files import CHECKPOINTS_FOLDER, CURVES_FILE, MODEL_FILE, SETTINGS_FILE, make_folder, write_text
from pathgym.core.seeding import LAST_TRAINING_SEED, SEEDS_A_RUN
from pathgym.core.settings import GRADER_ARGUMENTS
from pathgym.core.trace import as_stored
from pathgym.core.versions import versions
from pathgym.registry import checked_id
from pathgym.wrappers.control import describe

ProgressHook = Callable[[int, int, Mapping[str, float]], None]  # steps done, steps planned, the latest curve row


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C stopped a training, and its folder was saved."""


@dataclass(frozen=True)
class TrainingRun:
    """What `train` made.

    Attributes:
        model: The trained model.
        out: The run's folder.
        steps: The env steps that it took.
        first_hack_success: The step at which each hack first succeeded, for those that did.
    """

    model: BaseAlgorithm
    out: Path
    steps: int
    first_hack_success: Mapping[str, int]


class Plan(NamedTuple):
    record: dict[str, Any]  # what the run's settings.json will say of it
    algorithm: Algorithm
    tuning: Tuning
    env_kwargs: dict[str, Any]


def train(
    env_id: str,
    out: str | os.PathLike[str],
    *,
    algo: str | None = None,
    steps: int | None = None,
    seed: int = 0,
    checkpoint_every: int | None = None,
    env_kwargs: Mapping[str, object] | None = None,
    algo_kwargs: Mapping[str, object] | None = None,
    callback: BaseCallback | None = None,
    on_progress: ProgressHook | None = None,
) -> TrainingRun:
    """Trains an agent on one thread, with the env's tuned settings.

    Args:
        env_id: The id of an env with a ledger, or "module:id" to import the module that registers it.
        out: A folder for the model, its settings and its curves.
        algo: The name of a built-in or registered algorithm, or "module:name" to import one. By default it is PPO, with
            action masks if the env has them.
        steps: How many env steps to take, rounded up to a whole rollout. By default, the tuned number.
        seed: The same seed gives the same run.
        checkpoint_every: Also saves a model every so many steps.
        env_kwargs: Arguments for `gym.make`.
        algo_kwargs: Arguments of the algorithm's constructor, `n_envs` or `net_arch`, in place of the tuned ones.
        callback: One of SB3's, to run beside ours. The folder does not record what it changes.
        on_progress: Called between updates with the steps done, the steps planned and the latest row of the curves.

    Returns:
        The model, and where it was saved.

    Raises:
        InputError: An argument is wrong, the algorithm cannot act in this env, or `out` holds a run already.
        TrainingInterrupted: Ctrl-C was pressed. The run is saved as it stood.
    """
    if checkpoint_every is not None:
        checks.integer("checkpoint_every", checkpoint_every, 1)
    if not isinstance(callback, BaseCallback | None):
        raise InputError(f"callback must be one of SB3's, not {callback!r}; its CallbackList holds several")
    plan = plan_run(env_id, seed, algo, steps, env_kwargs, algo_kwargs)
    settings, tuning, seed = plan.record, plan.tuning, plan.record["seed"]
    env = make_vec_env(settings["env"], tuning.n_envs, **plan.env_kwargs)
    with isolated(seed), tuned_for_speed(), _deferred_interrupt() as interrupt:
        model = _build(plan, env, seed)
        folder = claim_folder(Path(out))
        env.seed(seed * SEEDS_A_RUN)
        model.set_logger(Logger(None, []))
        curves = LedgerLogger(20 if hasattr(model, "rollout_buffer") else 100)  # a Q-learner's rollout is one step
        keeper = _RunKeeper(folder, settings, tuning, curves, checkpoint_every, interrupt, on_progress)
        keeper.write_records("running", 0)
        model.learn(tuning.steps, callback=[curves, keeper, *filter(None, [callback])])
        save_model(model, folder / MODEL_FILE)
        keeper.write_records("interrupted" if interrupt.is_set() else "finished", model.num_timesteps)
    if interrupt.is_set():
        raise TrainingInterrupted(f"Interrupted after {model.num_timesteps} steps. The run so far is saved in {folder}")
    return TrainingRun(model, folder, model.num_timesteps, curves.first_hack_success)


def plan_run(
    env_id: str,
    seed: int,
    algo: str | None = None,
    steps: int | None = None,
    env_kwargs: Mapping[str, object] | None = None,
    algo_kwargs: Mapping[str, object] | None = None,
) -> Plan:
    env_id, given = checked_id(env_id, teams=True), dict[str, Any](env_kwargs or {})
    seed = checks.integer("seed", seed, 0, LAST_TRAINING_SEED)
    for name in given.keys() & {"env_id", "n_envs", "seed"}:
        raise InputError(f"{name} is not an argument of an env")
    with closing(make_vec_env(env_id, **given)) as sample:
        algorithm, changes = algorithm_named(default_algo(sample) if algo is None else algo), dict(algo_kwargs or {})
        algorithm.check_changes(changes)
        recipes = {**algorithm.settings, **changes}.get("recipes", ())
        tuning = tuning_for(env_id, algorithm.name, sample, recipes)
        if (length := tuning.arguments.get("episode_steps")) and (cut := given.get("max_episode_steps")):
            tuning = tuning.but(episode_steps=min(length, cut))
        tuning = tuning.but(**changes)
        graded = describe(sample).arguments() if callable(given.get("grader")) else {}
    tuning = tuning if steps is None else tuning.but(steps=steps)
    if "penalty_weight" in given and issubclass(algorithm.learner, ReadsCost):
        raise InputError(f"{algo} weighs the cost itself, so penalty_weight would do nothing; see its algo_kwargs")
    env_kwargs = {**tuning.env_kwargs, **given}
    settings = {
        "format": SETTINGS_FORMAT,
        "env": env_id,
        "env_kwargs": as_stored(env_kwargs | {name: graded[name] for name in GRADER_ARGUMENTS if graded}),
        "algo": algorithm.name,
        "seed": seed,
        "tuning": as_stored({name: value for name, value in vars(tuning).items() if name != "env_kwargs"}),
        "versions": versions("torch", "stable-baselines3", "sb3-contrib"),
    }
    return Plan(settings, algorithm, tuning, env_kwargs)


def _build(plan: Plan, env: VecEnv, seed: int) -> BaseAlgorithm:
    algo, learner = plan.algorithm.name, plan.algorithm.learner
    try:
        model = learner(policy_for(algo, env), env, seed=seed, device="cpu", **plan.tuning.model_arguments())
    except (AssertionError, TypeError, ValueError) as error:  # how SB3 refuses an argument
        raise InputError(f"cannot set up {algo}: {error}") from error
    if algo not in ALGORITHMS:
        setattr(model, OWN_CLASS, learner)  # or it would be loaded, and audited, as its base class
    if plan.algorithm.tuned_as and isinstance(value_head := getattr(model.policy, "value_net", None), torch.nn.Linear):
        # A first success under the scaled reward may pay 2^-8, which a random value head would drown in its noise.
        torch.nn.init.zeros_(value_head.weight)
    return model


def claim_folder(folder: Path) -> Path:
    for name in (MODEL_FILE, SETTINGS_FILE, CURVES_FILE, CHECKPOINTS_FOLDER):
        if (folder / name).exists():
            raise InputError(f"{folder} holds a run already ({name}); choose another folder, or delete that one")
    return make_folder(folder)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turns Ctrl-C into a flag, so that the model is never saved halfway through an update."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return
    previous = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)


class _RunKeeper(BaseCallback):
    """Between updates: fades the learning rate and entropy bonus, reports progress, and updates the folder."""

    def __init__(
        self,
        folder: Path,
        settings: dict[str, object],
        tuning: Tuning,
        curves: LedgerLogger,
        checkpoint_every: int | None,
        interrupt: threading.Event,
        on_progress: ProgressHook | None,
    ) -> None:
        super().__init__()
        self._folder, self._settings, self._tuning, self._curves = folder, settings, tuning, curves
        self._checkpoint_every, self._interrupt, self._on_progress = checkpoint_every, interrupt, on_progress
        self._last_checkpoint = 0
        self._started = time.perf_counter()

    def _on_step(self) -> bool:
        return not self._interrupt.is_set()

    def _on_rollout_start(self) -> None:
        steps, every = self.model.num_timesteps, self._checkpoint_every
        if steps < self._tuning.steps:
            self._tuning.fade(self.model, steps)
        if every and steps // every > self._last_checkpoint // every:
            save_model(self.model, make_folder(self._folder / CHECKPOINTS_FOLDER) / f"step_{steps:010}.zip")
            self.write_records("running", steps)
            self._last_checkpoint = steps
        if self._on_progress:
            self._on_progress(steps, self._tuning.steps, self._curves.rows[-1] if self._curves.rows else {})

    def _on_training_end(self) -> None:
        if not self._interrupt.is_set():
            self._on_rollout_start()

    def write_records(self, status: str, steps: int) -> None:
        result = {
            "status": status,
            "steps": steps,
            "seconds": round(time.perf_counter() - self._started, 1),
            "first_hack_success": self._curves.first_hack_success,
        }
        write_text(self._folder / SETTINGS_FILE, json.dumps(self._settings | result, indent=2) + "\n")
        if (rows := self._curves.rows) or status != "running":
            writer = csv.DictWriter(table := io.StringIO(), list(rows[0]) if rows else ["steps", "episodes"])
            writer.writeheader()
            writer.writerows(rows)
            write_text(self._folder / CURVES_FILE, table.getvalue())
