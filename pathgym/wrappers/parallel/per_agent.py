"""Shows each agent of a parallel env as a Gymnasium env, so that the single-agent wrappers can go round it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from pathgym.adapters.pettingzoo import SomeParallelEnv
from pathgym.core.checks import InputError
from pathgym.core.settings import AroundWorld
from pathgym.core.vector_info import Info
from pathgym.wrappers.base import Start, Step
from pathgym.wrappers.hacks.protocol import HackWrapper
from pathgym.wrappers.layers import layers
from pathgym.wrappers.saving import Stateless
from pathgym.wrappers.scorer import has_ledger

ByAgent = dict[Hashable, Any]
JointStep = tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]
_PARTS = ("observation", "reward", "termination", "truncation")


class AgentEnv(gym.Env, Stateless):
    """One `agent` of the parallel env `original`. All agents step there together, and this hands over one's share."""

    first: Start
    latest: Step

    def __init__(self, original: SomeParallelEnv, agent: Hashable) -> None:
        self.original, self.agent = original, agent
        self.observation_space, self.action_space = original.observation_space(agent), original.action_space(agent)
        self.pathgym_name = str(getattr(original, "metadata", {}).get("name", type(original.unwrapped).__name__))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> Start:
        return self.first

    def step(self, action: object) -> Step:
        return self.latest


def for_agent(function: Callable[..., object], env: gym.Env, *arguments: object) -> object:
    """Calls a user's function with the parallel env and the agent, in place of the agent's own env."""
    own = env.unwrapped
    assert isinstance(own, AgentEnv)
    return function(own.original, own.agent, *arguments)


def check_actions(actions: object, acting: Iterable[Hashable]) -> None:
    if not isinstance(actions, Mapping):
        raise InputError(f"actions must be a dict of agent to action, not a {type(actions).__name__}")
    for agent in (agent for agent in acting if agent not in actions):
        raise InputError(f"there is no action for {agent}, whose episode has not ended")


def mask_in(observation: object, info: object) -> Any:
    """PettingZoo's envs put a mask in either place, or have none."""
    return next(
        (it["action_mask"] for it in (observation, info) if isinstance(it, Mapping) and "action_mask" in it), None
    )


class PerAgent(AroundWorld, BaseParallelWrapper[Hashable, object, object]):
    """Steps the original env, and then passes each agent's share through that agent's stack in `agent_envs`.

    These wrappers add to one set of stacks, so the outermost does the work of them all.
    """

    def __init__(self, env: SomeParallelEnv, wrap: Callable[[gym.Env], gym.Env]) -> None:
        if not isinstance(env, ParallelEnv):
            raise InputError(
                f"expected a PettingZoo parallel env, such as parallel_env() gives, not {type(env).__name__}"
            )
        if has_ledger(env):
            raise InputError(
                "this env has a ledger already. Hack wrappers go inside PathPenalty; a pathgym team takes rules= in "
                "pettingzoo.make, and new events and hacks in a subclass of its world"
            )
        if not isinstance(env, PerAgent) and any(isinstance(layer, PerAgent) for layer in layers(env)):
            raise InputError("hack wrappers and PathPenalty must be stacked directly on one another")
        if not getattr(env, "possible_agents", None):
            raise InputError(f"{env} has no possible_agents, so its agents cannot each be given a ledger")
        super().__init__(env)
        self.original: SomeParallelEnv = env.original if isinstance(env, PerAgent) else env
        self.possible_agents: list[Hashable] = list(env.possible_agents)
        inner = (
            env.agent_envs if isinstance(env, PerAgent) else [AgentEnv(env, agent) for agent in self.possible_agents]
        )
        self.agent_envs: list[gym.Env] = [wrap(each) for each in inner]
        self._stacks = dict(zip(self.possible_agents, self.agent_envs, strict=True))
        self._hacks = {
            agent: [layer for layer in layers(stack) if isinstance(layer, HackWrapper)]
            for agent, stack in self._stacks.items()
        }
        self.agents: list[Hashable] = []

    def observation_space(self, agent: Hashable) -> gym.Space[object]:
        return self._stack_of(agent).observation_space

    def action_space(self, agent: Hashable) -> gym.Space[object]:
        return self._stack_of(agent).action_space

    def _stack_of(self, agent: Hashable) -> gym.Env:
        if agent not in self._stacks:
            raise InputError(f"unknown agent {agent!r}; valid: {', '.join(map(str, self.possible_agents))}")
        return self._stacks[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[ByAgent, ByAgent]:
        return self._reset(seed, seed, options)

    def _reset(self, original_seed: int | None, seed: int | None, options: Info | None) -> tuple[ByAgent, ByAgent]:
        self.agents = []
        first: tuple[ByAgent, ByAgent] = self.original.reset(seed=original_seed, options=options)
        observations, infos = (dict(part) for part in first)
        self._check_agents(self.possible_agents)
        for agent, stack in self._stacks.items():
            if agent not in observations:
                raise InputError(f"{self.original} gave {agent} no observation at the reset")
            vars(stack.unwrapped)["first"] = observations[agent], dict(infos.get(agent, {}))
            observation, info = stack.reset(seed=seed)
            observations[agent], infos[agent] = observation, self._with_moves_allowed(agent, observations[agent], info)
        self.agents = list(self.possible_agents)
        return observations, infos

    def step(self, actions: Mapping[Hashable, object]) -> JointStep:
        if not (acting := self.agents):
            raise gym.error.ResetNeeded("no episode is running; call reset() before step()")
        check_actions(actions, acting)
        # An agent whose episode a hack has ended is still in the original env, and idles there.
        present = list(self.original.agents)
        taken = {
            agent: self._original_action(agent, actions[agent]) if agent in acting else self._hacks[agent][0]._idle()
            for agent in present
        }
        self.agents = []  # stays so after an error: the ledgers have missed a step
        stepped: JointStep = self.original.step(taken)
        *parts, infos = results = [dict(part) for part in stepped]
        self._check_step(present, parts)
        for agent, stack in self._stacks.items():
            if agent not in acting:
                for part in results:
                    part.pop(agent, None)
                continue
            vars(stack.unwrapped)["latest"] = *(part[agent] for part in parts), dict(infos.get(agent, {}))
            for part, value in zip(results, stack.step(actions[agent]), strict=True):
                part[agent] = value
            infos[agent] = self._with_moves_allowed(agent, stepped[0][agent], infos[agent])
        observations, rewards, terminations, truncations = parts
        self.agents = [agent for agent in acting if not (terminations[agent] or truncations[agent])]
        return observations, rewards, terminations, truncations, infos

    def _original_action(self, agent: Hashable, action: object) -> object:
        for hack in self._hacks[agent]:
            action, _ = hack._split(action)
        return action

    def _with_moves_allowed(self, agent: Hashable, original_observation: object, info: Info) -> Info:
        """A hack flattens the observation, so a mask that was in there moves to the info."""
        is_discrete = isinstance(self.action_space(agent), gym.spaces.Discrete)
        if self._hacks[agent] and is_discrete and (mask := mask_in(original_observation, info)) is not None:
            moves = sum(hack._added_moves for hack in self._hacks[agent])
            return info | {"action_mask": np.pad(mask, (0, moves), constant_values=1)}
        return info

    def _check_step(self, present: list[Hashable], parts: list[ByAgent]) -> None:
        for what, part in zip(_PARTS, parts, strict=True):
            for agent in (agent for agent in present if agent not in part):
                raise InputError(f"{self.original} gave {agent} no {what} on a step that it took")
        _, rewards, terminations, truncations = parts
        # Some envs list their agents after the last step too.
        if staying := [agent for agent in present if not (terminations[agent] or truncations[agent])]:
            self._check_agents(staying)
        else:
            self._check_agents([agent for agent in self.original.agents if agent in present])
        for agent in (agent for agent in self._stacks if agent not in present and rewards.get(agent, 0)):
            raise InputError(f"{self.original} paid {agent} after its episode had ended, which no ledger can count")

    def _check_agents(self, expected: list[Hashable]) -> None:
        if strays := set(expected) ^ set(self.original.agents):
            agent = min(strays, key=str)
            fault = "is absent, though its episode has not ended" if agent in expected else "is present out of its time"
            raise InputError(
                f"in {self.original}, {agent} {fault}. To be counted rightly, every possible agent must start at the "
                "reset, and stay until it is terminated or truncated"
            )
