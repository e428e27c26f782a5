"""GroupPG: a policy gradient with no critic, whose baseline is the other tries of the same instance."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import GymEnv, MaybeCallback, Schedule

from pathgym.adapters.sb3 import BatchVecEnv
from pathgym.agents.learners.bounded_policy import BoundedMeanPolicy
from pathgym.agents.learners.group.arguments import as_groups, as_recipes
from pathgym.agents.learners.group.others import Actor, ModelOrPath, copy_actor, policy_in
from pathgym.agents.learners.group.rollout import Recipe, Rollout, distribution_of, group_advantages
from pathgym.agents.learners.storage import SafelyStored
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.seeding import FIRST_AUDIT_SEED
from pathgym.core.vector_info import Mask

State = tuple[np.ndarray, ...] | None


class GroupPG(SafelyStored):
    """Each update plays one episode in every member of `env`, in groups of `group_size` on one instance.

    An episode's advantage is its discounted return less its group's mean. Every step of it gets that advantage, in
    PPO's clipped objective.

    Args:
        policy: "MlpPolicy", or a policy's class.
        env: An id, an env from `gym.make`, or a VecEnv from pathgym's `make_vec_env`.
        group_size: How many tries of one instance are compared.
        recipes: Pieces from `pathgym.agents.recipes`, which change any of this. They are code, and are not saved,
            so to train on with some, pass them to `load` again.
        learning_rate: A number or a schedule, as in SB3.
        gamma: The discount of a return.
        normalize_advantage: Whether an advantage is divided by its group's standard deviation.
        n_epochs: Passes over each rollout.
        batch_size: Steps in a minibatch.
        clip_range: PPO's clip.
        ent_coef: The weight of the entropy bonus.
        max_grad_norm: The gradient is clipped to this.
        start_from: A model with the same network, or the path of one, whose actor it starts as.
        policy_kwargs: Arguments of the policy.
        **kwargs: Arguments of SB3's `BaseAlgorithm`, such as `seed`.

    Raises:
        InputError: An argument is out of range, the env is not a bare world of one agent, or a recipe cannot work.
    """

    policy_aliases: ClassVar[dict[str, type[BasePolicy]]] = dict.fromkeys(
        ("MlpPolicy", "BoundedMeanPolicy"), BoundedMeanPolicy
    )
    policy: Actor

    def __init__(
        self,
        policy: str | type[BasePolicy],
        env: GymEnv | str,
        *,
        group_size: int = 8,
        recipes: Sequence[Recipe | str | Mapping[str, object]] = (),
        learning_rate: float | Schedule = 2e-3,
        gamma: float = 1.0,
        normalize_advantage: bool = True,
        n_epochs: int = 2,
        batch_size: int = 1024,
        clip_range: float = 0.2,
        ent_coef: float = 0.02,
        max_grad_norm: float = 0.5,
        start_from: ModelOrPath | None = None,
        policy_kwargs: dict[str, object] | None = None,
        **kwargs: Any,
    ) -> None:
        self.group_size, self.recipes = checks.integer("group_size", group_size, 2), as_recipes(recipes)
        self.gamma, self.ent_coef = checks.number("gamma", gamma, 0, 1), checks.number("ent_coef", ent_coef)
        self.normalize_advantage = checks.flag("normalize_advantage", normalize_advantage)
        self.n_epochs = checks.integer("n_epochs", n_epochs, 1)
        self.batch_size = checks.integer("batch_size", batch_size, 1)
        self.clip_range = checks.positive("clip_range", clip_range)
        self.max_grad_norm = checks.positive("max_grad_norm", max_grad_norm)
        self._remember(policy=policy, recipes=self.recipes, learning_rate=learning_rate, policy_kwargs=policy_kwargs)
        env = as_groups(env, group_size)
        if isinstance(policy, str):
            policy = MaskableActorCriticPolicy if isinstance(env.action_space, spaces.Discrete) else BoundedMeanPolicy
        super().__init__(policy, env, learning_rate, policy_kwargs, support_multi_env=True, **kwargs)
        self._setup_model()
        for recipe in self.recipes:
            recipe.check(self)
        self.set_random_seed(self.seed)  # again, as loading a teacher draws its first weights
        if start_from is not None:
            copy_actor(policy_in("start_from", start_from, self), self.policy)

    def _setup_model(self) -> None:
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        layers = self.policy_kwargs.get("net_arch", [64, 64])
        network: dict[str, Any] = self.policy_kwargs | {
            "net_arch": {"pi": layers["pi"] if isinstance(layers, dict) else layers, "vf": []}
        }
        policy = self.policy_class(self.observation_space, self.action_space, self.lr_schedule, **network)
        self.policy = cast(Actor, policy)
        self.policy.to(self.device)

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 1,
        tb_log_name: str = "GroupPG",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """A callback's `locals` have no `infos`. When a rollout ends they have `rollout`, and its `episodes`."""
        if self.env is None:
            raise InputError("this learner was loaded with no env; use load(path, env) to train on")
        total, callback = self._setup_learn(total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar)
        for recipe in self.recipes:
            recipe.set_up(self)
        callback.on_training_start({"self": self, "total_timesteps": total}, globals())
        while self.num_timesteps < total:
            self._update_current_progress_remaining(self.num_timesteps, total)
            callback.on_rollout_start()
            if (rollout := self.collect(callback)) is None:
                break
            callback.update_locals({"rollout": rollout, "episodes": (episodes := rollout._measures())})
            callback.on_rollout_end()
            self.train(rollout)
            self.logger.record("rollout/ep_rew_mean", episodes["return"].mean())
            self.logger.record("train/groups_with_no_gradient", episodes["no_gradient"].mean())
            if log_interval and self._n_updates % log_interval == 0:
                self.dump_logs()
        callback.on_training_end()
        return self

    def collect(self, callback: BaseCallback) -> Rollout | None:
        """Internal: a rollout with its advantages, or None if the callback stopped it."""
        env = cast(BatchVecEnv, self.env)
        rollout = Rollout(env.env, self.group_size, self.gamma, 1 - self._current_progress_remaining)
        seeds = torch.randint(FIRST_AUDIT_SEED, (self.n_envs // self.group_size,)).numpy()
        self.policy.set_training_mode(False)
        for taken, dones in rollout.play(self.policy, self.recipes, seeds):
            self.num_timesteps += taken
            callback.update_locals({"dones": dones})
            if not callback.on_step():
                return None
        for recipe in self.recipes:
            recipe.score(rollout)
        rollout.channels["group"] = group_advantages(rollout, self.normalize_advantage)
        for recipe in self.recipes:
            recipe.advise(rollout)
        return rollout

    def train(self, rollout: Rollout) -> None:
        """Internal: updates the policy from one rollout."""
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        observations, masks = rollout.seen(rollout.trained)
        actions, old_log_probs, advantages = (
            torch.as_tensor(values[rollout.trained], device=self.device)
            for values in (rollout.actions, rollout.log_probs, rollout.advantages.astype(np.float32))
        )
        for _ in range(self.n_epochs * bool(len(actions))):
            for rows in np.array_split(torch.randperm(len(actions)).numpy(), -(-len(actions) // self.batch_size)):
                choices = distribution_of(self.policy, observations[rows], None if masks is None else masks[rows])
                ratio = (choices.log_prob(actions[rows]) - old_log_probs[rows]).exp()
                clipped = ratio.clamp(1 - self.clip_range, 1 + self.clip_range)
                gain = torch.min(ratio * advantages[rows], clipped * advantages[rows]).mean()
                self.policy.optimizer.zero_grad()
                torch.autograd.backward(-gain - self.ent_coef * cast(torch.Tensor, choices.entropy()).mean())
                torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm)
                self.policy.optimizer.step()
        self._n_updates += 1

    def dump_logs(self) -> None:
        self.logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.num_timesteps)

    def predict(
        self,
        observation: np.ndarray | dict[str, np.ndarray],
        state: State = None,
        episode_start: Mask | None = None,
        deterministic: bool = False,
        action_masks: Mask | None = None,
    ) -> tuple[np.ndarray, State]:
        """As SB3's, with MaskablePPO's `action_masks`."""
        masks = {} if action_masks is None else {"action_masks": action_masks}
        return self.policy.predict(observation, state, episode_start, deterministic, **masks)

    def set_env(self, env: GymEnv | str, force_reset: bool = True) -> None:
        if self.env is None:
            raise InputError("this learner was loaded with no env, and so with no recipes; use load(path, env)")
        super().set_env(as_groups(env, self.group_size), force_reset)
        for recipe in self.recipes:
            recipe.check(self)

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer"], []

    @classmethod
    def _loading_arguments(cls, env: GymEnv | None, given: dict[str, object]) -> dict[str, object]:
        if env is None and given.get("recipes"):
            raise InputError("recipes are for training on, which needs an env: load(path, env, recipes=...)")
        return {"recipes": (), **given} if env is None else given
