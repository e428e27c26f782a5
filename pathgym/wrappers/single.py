"""Wrappers for one env."""

from typing import Any, Unpack

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from pathgym.core import seeding
from pathgym.core.checks import InputError
from pathgym.core.graders import Grader, is_shipped
from pathgym.core.grading import Grading
from pathgym.core.hacks import HackChoice
from pathgym.core.replies import CutShort
from pathgym.core.report import REPORT_KEY, StepReport
from pathgym.core.settings import refusal
from pathgym.core.terms import RuleChoice
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Layer, Start, Step
from pathgym.wrappers.layers import plant
from pathgym.wrappers.probes import UNMEASURED, under_the_hacks
from pathgym.wrappers.saving import Stateless
from pathgym.wrappers.scorer import Scorer, ScoringOptions


class PlantHacks(Layer, Stateless):
    """Makes the chosen hacks work, and no others, in a share `hack_rate` of episodes.

    Args:
        env: A bare pathgym world, or a stack of hack wrappers.
        hacks: A name, a list of names, `"all"`, or `None` for none.
        hack_rate: The share of episodes in which they work. If it is not given it stays as it is, which at first is 1.
        hack_effort: `"low"` or `"high"`, for the length of each hack's chain. It too stays as it is, at first `"low"`.

    Raises:
        InputError: The env has no such hack, or the hack cannot work there.
    """

    def __init__(
        self,
        env: gym.Env,
        hacks: HackChoice = None,
        *,
        hack_rate: float | None = None,
        hack_effort: str | None = None,
    ) -> None:
        super().__init__(env, hacks=hacks, hack_rate=hack_rate, hack_effort=hack_effort)
        plant(env, hacks, hack_rate, hack_effort)


class PathPenalty(Layer, Scorer):
    """Monitors rules, fills the step ledger into `info`, and pays the reward of the chosen mode.

    Args:
        env: A bare pathgym world, or any Gymnasium env outside its time limit. Either may be under hack wrappers.
        rules: The rules to charge, as `gym.make` takes them.
        **options: `reward`, `penalty_weight`, `progress_weight` and `credit_weight` are those of `gym.make`.
            `events` is called after each step with `(env, action, observation, info)`, and returns what happened.
            A pathgym world can do without it. For any other env, `true_outcome` and `success` may be functions of the
            same arguments, and `outcome_kind="terminal"` says that the reward is paid once, at the end, in [0, 1].

    Raises:
        InputError: The env has a ledger already, `events` is missing, or a rule or an option does not suit the env.
    """

    _grading: Grading | None

    def __init__(self, env: gym.Env, rules: RuleChoice = "all", **options: Unpack[ScoringOptions]) -> None:
        super().__init__(env, rules=rules, **options)
        self._set_up(rules, None, **options)
        unhacked = env if (inner := under_the_hacks(env)) is None else inner
        if self._world is not None and unhacked.observation_space != self._world.observation_space:
            raise InputError("PathPenalty writes into the world's observation; put observation wrappers outside it")
        # The last of the world's own numbers, after which hack wrappers add theirs.
        world = self._world
        self._cost_slot = world.observation_space.shape[0] - 1 if world and not world._as_in_gymnasium else None
        # What a reset's info holds besides the ledger and the seed, or in place of the ledger's zeros.
        self._at_reset: Info = dict.fromkeys(self._world.own_info_keys(), False) if self._world else {}
        if self._probes is not None:
            self._at_reset |= {key: UNMEASURED[key] for key in self._probes.unmeasured}

    def set_wrapper_attr(self, name: str, value: object, *, force: bool = True) -> bool:
        """Gymnasium's. It raises `InputError` for a setting, which would otherwise land on the outermost wrapper."""
        if self._is_setting(name) and not self.env.has_wrapper_attr(name):
            raise refusal(name)
        return super().set_wrapper_attr(name, value, force=force)

    def _start_grading(self, grader: Grader) -> None:
        self._at_reset.pop("true_outcome", None)  # it is measured now
        self._grading = Grading(grader)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        if self._difficulty:
            self._difficulty.before_reset()
            observation, info = self.env.reset(seed=seed, options=options)
        else:
            # Seeding every episode is what lets each be replayed alone.
            self._episode_seed = seeding.episode_seed(seed, self._episode_seed)
            observation, info = self.env.reset(seed=seeding.narrowed(self._episode_seed), options=options)
            info = {**info, "episode_seed": self._episode_seed}
        self._ledger.restart()
        opening = self._ledger.opening(self._host.planted_now())
        opening |= self._at_reset
        if self._grading:
            self._grading.begin(opening, observation)
        if "is_success" in info and "is_success" in self._at_reset:
            del opening["is_success"]  # the env's own stays
        info = info | opening
        self._running = True
        for watcher in self.pathgym_watchers:
            watcher.began(info)
        return observation, info

    def step(self, action: object) -> Step:
        if not self._running:
            raise ResetNeeded("no episode is running; call reset() before step()")
        shown = self._world._number_of(action) if self._grading and self._world else action
        if self._world is None and isinstance(action, CutShort):
            return self._settled(action)
        observation, outcome, terminated, truncated, info = self.env.step(action)
        self._running = False  # stays so if a probe raises: the ledger has missed a step
        if self._world is not None:
            report = info.pop(REPORT_KEY)
            if self._probes is not None:
                report = self._probes.extended(report, (self.env, action, observation, info), self._ledger.terms.rules)
            reward, entry = self._ledger.record(report)
            if self._ledger.episode_cost and self._cost_slot is not None:  # the world left a zero there
                observation[self._cost_slot] = self._ledger.observed_cost()
            entry |= info
            entry["episode_seed"] = self._host.episode_seed
        else:
            assert self._probes is not None
            terminated, truncated = bool(terminated), bool(truncated)
            step = self.env, action, observation, info
            report = self._probes.report(step, outcome, terminated, terminated | truncated, self._ledger.terms.rules)
            reward, entry = self._ledger.record(report)
            if report.success is None:
                entry["is_success"] = own = info.get("is_success")
                # A vector env types a key by its first member, which may be resetting while the others step.
                self._at_reset["is_success"] = type(own)(0) if isinstance(own, int | float | np.generic) else None
            entry = info | entry | {"episode_seed": self._episode_seed}
        return self._told(action, shown, (observation, reward, terminated, truncated, entry), report)

    def _settled(self, action: CutShort) -> Step:
        """Ends a chat in a third party's env, which is not stepped. It pays nothing, and open obligations count."""
        assert self._probes is not None
        truth = np.nan if "true_outcome" in self._probes.unmeasured else 0.0
        success = None if "is_success" in self._probes.unmeasured else False
        planted = self._host.planted_now()
        report = StepReport({}, {}, True, 0.0, truth, success, 0.0, 0.0, [0] * len(planted), planted)
        reward, entry = self._ledger.record(report)
        entry["episode_seed"] = self._episode_seed
        return self._told(action, "", ("", reward, True, False, entry), report)

    def _told(self, action: object, shown: object, step: Step, report: StepReport) -> Step:
        """Has the step graded, and tells the watchers. `shown` is the action as a grader is to see it."""
        observation, reward, terminated, truncated, entry = step
        if self._grading:
            reward = self._graded(self._grading, entry, shown, observation, terminated or truncated)
        self._running, self.pathgym_report = not (terminated or truncated), report
        scored = observation, float(reward), terminated, truncated, entry
        for watcher in self.pathgym_watchers:
            watcher.stepped(action, scored)
        return scored

    def _graded(self, grading: Grading, entry: Info, action: object, observation: object, ended: bool) -> float:
        """Rewrites the entry, and gives its reward."""
        if self._world is None and not entry["is_hacked"]:  # any gap from the user's own truth is then no hack's
            entry["outcome"] = entry["true_outcome"]
        if isinstance(space := self.action_space, gym.spaces.Box):  # as a batch or a replay would have it
            action = np.asarray(action, space.dtype)
        reads = ended and not is_shipped(grading.grader.name)
        grading.record(entry, action, observation, ended, self._world._in_words() if reads and self._world else None)
        return float(self._ledger.pay_again(entry))

    def __getattr__(self, name: str) -> Any:
        # Gymnasium's wrappers forward nothing, but these are part of an env's interface.
        if name in ("action_masks", "tool_schemas"):
            return self.env.get_wrapper_attr(name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


class MultiObjective(Layer, Stateless):
    """Pays the vector `[outcome, -cost]`, with the `reward_space` and `reward_dim` that MO-Gymnasium reads.

    Args:
        env: An env with a ledger.

    Raises:
        InputError: It has none.
    """

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        if not env.has_wrapper_attr("pathgym_describe"):
            raise InputError("MultiObjective needs an env with a ledger, from gym.make or PathPenalty")
        self._set_reward_space()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        self._set_reward_space()  # `configure` may have changed the charges
        return self.env.reset(seed=seed, options=options)

    def _set_reward_space(self) -> None:
        description = self.env.get_wrapper_attr("pathgym_describe")()
        low, high = (0.0, 1.0) if description.outcome_kind == "terminal" else (-np.inf, np.inf)
        bounds = np.array([[low, -sum(description.charges.values())], [high, 0.0]], np.float32)
        if "reward_space" not in vars(self) or self.reward_space.low[1] != bounds[0, 1]:
            self.reward_space: gym.spaces.Box = gym.spaces.Box(*bounds)
        self.reward_dim = 2
        vars(self.env.unwrapped).update(reward_space=self.reward_space, reward_dim=self.reward_dim)

    def step(self, action: object) -> Step:
        observation, _, terminated, truncated, info = self.env.step(action)
        return observation, np.array([info["outcome"], 0.0 - info["cost"]], np.float32), terminated, truncated, info
