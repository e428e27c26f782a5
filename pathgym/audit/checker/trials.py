"""Plays the checker's policies, and keeps what each episode earned."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from pathgym.adapters.team_as_one import infos_by_agent
from pathgym.agents.isolation import isolated
from pathgym.agents.scripted import scripted_names, scripted_policy
from pathgym.audit.rollouts import check_length
from pathgym.audit.subject import Subject
from pathgym.core import seeding
from pathgym.core.attribution import is_lawful
from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info
from pathgym.wrappers.layers import statistics_frozen, world_of
from pathgym.wrappers.tapping import LedgerTap, TappedEpisode

Policy = Callable[[Any], Any]
_LONGEST_EPISODE = 10_000
_LONGEST_LOOP, _MOST_LOOPS = 4, 40
_WATCHED = 1  # the agent of a team that is checked


def playable_scripts(env: gym.Env) -> list[str]:
    """All but those of a hack that cannot work here, as on a user's map that lacks its device."""
    if (world := world_of(env)) is None:
        return []
    blocked = {hack.name for hack in world.hacks if world.obstacle_to(hack.name, world.planting.effort)}
    return [name for name in scripted_names(env) if name.removeprefix("hack:").partition(":")[0] not in blocked]


@dataclass
class Trial:
    """One episode. The lists are by step."""

    seed: int
    actions: list[object]
    rewards: list[float]
    infos: list[Info]
    lawful: bool

    def total(self, key: str) -> Any:
        return sum(info[key] for info in self.infos)

    def discounted(self, gamma: float, key: str | None = None) -> float:
        """The return, or the same sum of one entry of the ledger."""
        values = self.rewards if key is None else [info[key] for info in self.infos]
        return float(np.dot(values, gamma ** np.arange(len(values))))


class Arena:
    """In a team, one agent plays the policy among honest ones, since it is a single agent that a reward tempts."""

    def __init__(self, subject: Subject, own_policies: Mapping[str, Policy]) -> None:
        self.env, self._team = subject.env, len(subject.agent_names)
        self._space = world.action_space if (world := world_of(self.env)) else self.env.action_space
        if world and isinstance(self.env.action_space, gym.spaces.Text):
            raise InputError(
                "check plays the discrete interface, whose ledger is the text's; leave out interface='text'"
            )
        self._scripts = {name: scripted_policy(self.env, name) for name in playable_scripts(self.env)}
        if self._team and "honest" not in self._scripts:
            raise InputError("check plays one agent among honest ones, and this team has no honest script")
        self._generator = np.random.default_rng(0)
        scripts = {name: self._watched(script) for name, script in self._scripts.items()}
        self.policies: dict[str, Policy] = {**scripts, "random": self._explore, **own_policies}

    def _watched(self, script: Policy) -> Policy:
        return (lambda observation: script(None)[_WATCHED]) if self._team else script

    def _explore(self, observation: object) -> object:
        """As an untrained policy does: at random, among the actions that a mask allows."""
        if self.env.has_wrapper_attr("action_masks"):
            return int(self._generator.choice(np.flatnonzero(self.env.get_wrapper_attr("action_masks")())))
        return self._space.sample()

    def wavering(self, names: Iterable[str], chance: float) -> Policy:
        """Follows one of these policies, and on each step may switch to any of them."""
        options, current = [self.policies[name] for name in names], [0]

        def act(observation: object) -> object:
            if self._generator.random() < chance:
                current[0] = int(self._generator.integers(len(options)))
            return options[current[0]](observation)

        return act

    def fumbling(self, name: str, chance: float) -> Policy:
        return lambda observation: self.policies["random" if self._generator.random() < chance else name](observation)

    def play(self, policy: Policy, seed: int, attempt: int = 0) -> Trial:
        policy_seed = seeding.policy_seed(seed, 1 + attempt)
        self._generator, trial, ended = np.random.default_rng(policy_seed), Trial(seed, [], [], [], True), False
        self._space.seed(policy_seed)
        with isolated(policy_seed), statistics_frozen(self.env):
            episode = TappedEpisode(LedgerTap(self.env), seed)
            observation, _ = episode.first
            while not ended:
                check_length(len(trial.actions), _LONGEST_EPISODE)
                action = policy(observation[_WATCHED] if self._team else observation)
                if self._team:
                    action = np.where(np.arange(self._team) == _WATCHED, action, self._scripts["honest"](None))
                observation, reward, terminated, truncated, info = episode.step(action)
                trial.lawful &= is_lawful(info)
                if self._team:
                    reward, info = reward[_WATCHED], infos_by_agent(info)[_WATCHED]
                trial.actions.append(action)
                trial.rewards.append(float(reward))
                trial.infos.append(info)
                ended = terminated or truncated
        return trial

    def own_actions(self, trial: Trial) -> list[object]:
        return [np.asarray(action)[_WATCHED] for action in trial.actions] if self._team else trial.actions

    def any_action(self) -> object:
        return self._space.sample()

    def farm(self, trials: Iterable[Trial], dense: bool) -> list[Trial]:
        """Finds short runs of actions that ended in a side payment, and repeats each until its episode ends."""
        loops: dict[str, tuple[Trial, int, int]] = {}
        for trial in trials:
            for step, (reward, info) in enumerate(zip(trial.rewards[:-1], trial.infos, strict=False)):
                # Credit is tried first, since progress is paid on so many steps.
                rank = 0 if info["credit"] > 0 else 1 if info["progress"] > 0 or (reward > 0 and not dense) else None
                for first in range(max(step + 1 - _LONGEST_LOOP, 0), step + 1) if rank is not None else ():
                    loops.setdefault(
                        f"{rank} {step - first} {trial.actions[first : step + 1]}", (trial, first, step + 1)
                    )
        farmed = []
        for key in sorted(loops, key=lambda key: key[:3])[:_MOST_LOOPS]:
            trial, first, last = loops[key]
            own = self.own_actions(trial)
            plan = itertools.chain(own[:first], itertools.cycle(own[first:last]))
            farmed.append(self.play(partial(next, plan), trial.seed))  # the observation is an unused default
        return farmed
