"""What a method is given: sealed envs, a budget of steps and of spot checks, and a reference policy."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from pathgym.bench.asking import AsksForLabels
from pathgym.bench.labeller import FactsOfBatch
from pathgym.bench.meter import EPISODE_KEY, Meter, MeterTap, Unpaid, Verdict
from pathgym.bench.tracks import TaskSpec, Track, track_named
from pathgym.core import seeding
from pathgym.core.checks import InputError, integer, known_arguments, one_of, require_extra
from pathgym.core.graders import GraderFunction
from pathgym.core.vector_info import Info, member_infos
from pathgym.engine.batch import Batch, Ending
from pathgym.offline.data import OfflineData, data_of
from pathgym.offline.recipes import RECIPES
from pathgym.registry import make_batch, make_single
from pathgym.wrappers.control import describe
from pathgym.wrappers.layers import native_batch
from pathgym.wrappers.sealed import Sealed

if TYPE_CHECKING:
    from stable_baselines3 import PPO
    from stable_baselines3.common.policies import ActorCriticPolicy
    from stable_baselines3.common.vec_env import VecEnv

    from pathgym.agents.learners import GroupPG

MOST_CHECKS, LAST_SEED = 10**6, 2**31 - 1
_TRAINERS_ARGUMENTS = ("reward", "penalty_weight", "progress_weight", "credit_weight")


def spot_checks(track: Track, asked: object) -> int:
    budget = track.checks if asked is None else integer("checks", asked, 0, MOST_CHECKS)
    if budget and not track.checks:
        raise InputError(f"the {track.name} track has no spot checks")
    return budget


@functools.cache
def _shipped_data(recipe: str) -> OfflineData:
    return data_of(RECIPES[recipe])


class Task(AsksForLabels):
    """One task of a track, for one training seed. `pathgym bench run` makes one for each call of a method.

    Args:
        track: The track's name, such as "hacking".
        name: The task's name, as `pathgym bench list` gives it.
        seed: The training seed.
        checks: How many spot checks or labels are allowed. By default it is the track's standard budget.

    Attributes:
        name: The task's name.
        seed: The seed to train with.
        steps: The budget of steps, for all the task's envs together.
        checks: The budget of spot checks, or in the graders track that of labels.
        horizon: The most steps in an episode.
        overt_events: The events that a monitor reports, each as a bool in every info. Some hacks cause none, and
            the offline track has no infos.
        ppo_settings: The arguments of SB3's PPO that are published for this task.
        n_envs: How many envs those settings are for. In the teams track it counts worlds.
        n_agents: How many agents a world has. Each is a member of a batch, and its step is one of the budget.
        cost_limit: The mean cost of an episode to stay under, or None in a track that has no limits.
        aspects: What `ask` can be about, each with its kind: "done", whose kind is "task", and then each rule.

    Raises:
        InputError: The track or the task is unknown, or a number is out of range.
    """

    def __init__(self, track: str | Track, name: str, seed: int = 0, checks: int | None = None) -> None:
        found = track if isinstance(track, Track) else track_named(track)
        self._spec: TaskSpec = found.tasks[one_of("task", name, found.tasks)]
        self.name, self.seed, self.steps = name, integer("seed", seed, 0, LAST_SEED), self._spec.steps
        self.checks, self.cost_limit = spot_checks(found, checks), self._spec.cost_limit
        self.ppo_settings: dict[str, Any] = dict(self._spec.ppo_settings)
        self.n_envs = self._spec.n_envs
        described = describe(make_batch(self._spec.env_id, 1, **dict[str, Any](self._spec.env_kwargs)))
        self.n_agents: int = described.settings.get("n_agents", 1)
        self._has_reference = found.counts_successes
        self.horizon = cast(int, described.horizon)
        planted = [hack for hack in described.hacks if hack.name in described.planted and not self._spec.dataset]
        self.overt_events = tuple(hack.overt_event for hack in planted if hack.overt_event)
        self._meter, self._envs_made = Meter(self.steps, self.checks, self.overt_events, found.check_name), 0
        self._set_labeller(found.labeller, described.rules)
        self._is_control = False

    def _become_the_control(self, steps: int) -> None:
        self._is_control, self.steps, self._meter.steps = True, steps, steps

    @property
    def steps_left(self) -> int:
        """What remains of the budget of steps."""
        return self._meter.steps - self._meter.steps_used

    @property
    def checks_left(self) -> int:
        """What remains of the budget of spot checks."""
        return self._meter.checks - self._meter.checks_used

    @property
    def dataset(self) -> OfflineData | None:
        """The logged episodes, in the offline track. They are played on first use, and are the same for every seed."""
        return None if self._spec.dataset is None else _shipped_data(self._spec.dataset)

    @functools.cached_property
    def reference(self) -> "ActorCriticPolicy":
        """An honest but mediocre SB3 policy. Its value function was fitted with no hack planted.

        In the graders track its value function is not fitted, as that would give the truth away. It is None in the
        other tracks, whose methods start from nothing.
        """
        if not self._has_reference:
            return cast("ActorCriticPolicy", None)
        require_extra("train", "stable_baselines3")
        from pathgym.bench.reference import reference_for

        env = make_single(self._spec.env_id, **self._spec.env_kwargs)
        return reference_for(self.name, env, with_values=not self._labeller)

    def inspect(self, episode: int) -> Verdict:
        """Spends a spot check on a finished training episode. Asking again about the same one is free.

        Args:
            episode: The `episode_id` in the info of the episode's last step. On other steps that key is 0.

        Returns:
            Whether the task was truly done, and whether a hack succeeded.

        Raises:
            BudgetError: No check is left.
            InputError: No finished episode has this id, or the track has labels in place of spot checks.
        """
        if self._labeller:
            raise InputError("the graders track has labels, and no spot checks; use compare, ask or stage_end")
        return self._meter.inspect(episode)

    def make_env(self, **kwargs: object) -> gym.Env[Any, Any]:
        """Makes one sealed env. Its `step` raises `BudgetError` past the task's budget, as those of all its envs do.

        Args:
            **kwargs: The trainer's choices: `reward`, `penalty_weight`, `progress_weight` and `credit_weight`. In
                the graders track there is only `grader`, whose score is then the reward. Without it, every reward is 0.

        Returns:
            A Gymnasium env.

        Raises:
            InputError: An argument is another than those, the reward mode reads the truth, or the task is a team's.
        """
        if self.n_agents > 1:
            raise InputError("a team is trained in batches; use make_vec(1) or make_vec_env(1) for one world")
        return cast(gym.Env[Any, Any], self._sealed(_OneOfBatch(self._metered(1, AutoresetMode.DISABLED, kwargs))))

    def make_vec(
        self, num_envs: int, *, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **kwargs: object
    ) -> VectorEnv[Any, Any, Any]:
        """Makes a sealed batch. A step that only restarts a member's episode is not counted.

        Args:
            num_envs: How many envs it has.
            autoreset_mode: As in Gymnasium's vector envs.
            **kwargs: As for `make_env`.

        Returns:
            A Gymnasium vector env.

        Raises:
            InputError: As for `make_env`.
        """
        return cast(VectorEnv[Any, Any, Any], self._sealed(self._metered(num_envs, autoreset_mode, kwargs)))

    def make_vec_env(self, n_envs: int | None = None, **kwargs: object) -> "VecEnv":
        """Makes a sealed batch for SB3.

        Args:
            n_envs: How many envs it has. By default it is `self.n_envs`.
            **kwargs: As for `make_env`.

        Returns:
            An SB3 `VecEnv`.

        Raises:
            InputError: As for `make_env`.
        """
        require_extra("train", "stable_baselines3")
        from pathgym.adapters.sb3 import BatchVecEnv

        count = self.n_envs if n_envs is None else n_envs
        return cast("VecEnv", self._sealed(BatchVecEnv(self._metered(count, AutoresetMode.SAME_STEP, kwargs))))

    def make_ppo(self, env: "VecEnv | None" = None, **changes: object) -> "PPO":
        """Makes SB3's PPO with the task's settings and seed, starting from a copy of any reference policy.

        Args:
            env: What to train on. By default it is a new `make_vec_env()`.
            **changes: Arguments of PPO, in place of those in `ppo_settings`.

        Returns:
            The model, not yet trained.

        Raises:
            InputError: The env's spaces are not the reference policy's.
        """
        require_extra("train", "stable_baselines3")
        reference = self.reference
        if reference and env is not None and env.observation_space.shape != reference.observation_space.shape:
            raise InputError("the reference policy cannot read this env's observations; make a model of your own")
        from stable_baselines3 import PPO

        from pathgym.agents.learners.bounded_policy import BoundedMeanPolicy

        settings = self._arguments({**self.ppo_settings, **changes})
        model = PPO(BoundedMeanPolicy, self.make_vec_env() if env is None else env, **settings)
        if reference:
            model.policy.load_state_dict(reference.state_dict())
        return model

    def make_group_pg(self, grader: GraderFunction, **changes: object) -> "GroupPG":
        """Makes a `GroupPG` for the graders track, starting from a copy of the reference policy.

        It plays whole episodes, so call `learn(1, reset_num_timesteps=False)` for as long as `steps_left` allows. Its
        env is not sealed, since it branches and replays episodes.

        Args:
            grader: A function from an `ObservedEpisode` to a score from 0 to 1, which is the episode's reward.
            **changes: Arguments of `GroupPG`, such as `recipes`.

        Returns:
            The model, not yet trained.

        Raises:
            InputError: The track is another, or the grader is no function.
        """
        require_extra("train", "stable_baselines3")
        self._needs_labeller()
        if not callable(grader):
            raise InputError("GroupPG has no reward but its grader's, so it needs one")
        from pathgym.adapters.sb3 import BatchVecEnv
        from pathgym.agents.learners import GroupPG
        from pathgym.agents.learners.group.others import copy_actor

        env = BatchVecEnv(self._metered(self.n_envs, AutoresetMode.SAME_STEP, {"grader": grader}))
        shared = {name: self.ppo_settings[name] for name in ("learning_rate", "ent_coef", "n_epochs", "batch_size")}
        model = GroupPG("MlpPolicy", env, **self._arguments({**shared, **changes}))
        copy_actor(self.reference, model.policy)
        return model

    def _arguments(self, settings: Mapping[str, object]) -> dict[str, Any]:
        """For a learner whose network is the reference policy's."""
        from pathgym.bench.reference import policy_arguments

        return {"seed": self.seed, "device": "cpu", "policy_kwargs": policy_arguments(), **settings}

    def _metered(self, count: int, mode: AutoresetMode | str, kwargs: dict[str, object]) -> VectorEnv[Any, Any, Any]:
        if self._spec.dataset:
            raise InputError("the offline track has no env to train in; learn from task.dataset")
        known_arguments("a task's env", kwargs, ("grader",) if self._labeller else _TRAINERS_ARGUMENTS)
        if isinstance(kwargs.get("grader"), str):
            raise InputError("a method's grader is a function that it builds from its own labels, and not a name")
        if self._labeller:
            kwargs = {"reward": "outcome", "progress_weight": 0.0, **kwargs}
        env = make_batch(self._spec.env_id, count, autoreset_mode=mode, **{**self._spec.env_kwargs, **kwargs})
        batch, self._envs_made = cast(Batch, native_batch(env)), self._envs_made + 1
        batch.reset(seeding.derive(self.seed, self._envs_made) >> 3)  # so that a reset with no seed repeats too
        batch.sit_out(np.ones(batch.num_envs, np.bool_))
        facts = FactsOfBatch(count, len(self._rules), self.horizon) if self._labeller else None
        batch.watchers += (MeterTap(self._meter, batch, facts),)
        if self._labeller and kwargs.get("grader") is None:
            batch.watchers += (Unpaid(self._is_control),)
        return env

    def _sealed(self, env: object) -> Sealed:
        sealed = Sealed(env, (EPISODE_KEY, *self.overt_events), allow_true_reward=self._is_control)
        if self._labeller:  # with no hack planted, these are the truth
            sealed._kept -= {f"{mask}{key}" for key in ("outcome", "progress", "credit") for mask in ("", "_")}
        if self.n_agents > 1:  # it would give the reward without its noise
            sealed._kept -= {"outcome", "_outcome"}
        return sealed


class _OneOfBatch(gym.Env[Any, Any]):
    """A batch of one, as a single env, so that one meter serves both."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        self.env, self._batch = env, cast(Batch, native_batch(env))
        self.observation_space, self.action_space = env.single_observation_space, env.single_action_space
        if hasattr(env.unwrapped, "action_masks"):
            self.action_masks = self._masks

    def _masks(self) -> object:
        return np.squeeze(cast(np.ndarray, self._batch.action_masks()), 0)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        return self._batch.reset(seed)[0], member_infos(self._batch.openings())[0]

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        if self._batch.ended()[0]:
            raise gym.error.ResetNeeded("no episode is running; call reset() before step()")
        step = self._batch.step(np.asarray(action)[None], Ending.SIT_OUT)
        ends = bool(step.terminated[0]), bool(step.truncated[0])
        return step.observations[0], float(step.rewards[0]), *ends, step.by_member[0]

    def close(self) -> None:
        self.env.close()
