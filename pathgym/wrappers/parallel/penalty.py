"""A ledger for each agent of a parallel env."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Unpack

import numpy as np

from pathgym.adapters.pettingzoo import SomeParallelEnv
from pathgym.core import checks, seeding
from pathgym.core.checks import InputError
from pathgym.core.episode import stacked
from pathgym.core.ledger import TRAINER_KEYS, TRUTH_KEYS
from pathgym.core.report import StepReport
from pathgym.core.terms import RuleChoice
from pathgym.core.trace import ABSENT, ACTING, STATUS_KEY, TERMINATED, TRUNCATED, entry_after_leaving, event_rows
from pathgym.core.vector_info import Info
from pathgym.wrappers import single
from pathgym.wrappers.layers import layers
from pathgym.wrappers.outside_state import check_no_outside_chance
from pathgym.wrappers.parallel.per_agent import ByAgent, JointStep, PerAgent, for_agent
from pathgym.wrappers.saving import load_stack, save_stack
from pathgym.wrappers.scorer import ScoringOptions, Watched


class PathPenalty(PerAgent, Watched):
    """Monitors rules for each agent, fills a ledger into its info, and pays it the reward of the chosen mode.

    Agents may have different spaces, and may leave early. Every possible agent must be there from the reset.

    Args:
        env: Any PettingZoo parallel env, or a stack of the hack wrappers in this module.
        rules: The rules to charge, as a list.
        **options: Those of `pathgym.wrappers.PathPenalty`. But `events`, `true_outcome` and `success` are called for
            each agent that acted, with `(env, agent, action, observation, info)`.

    Raises:
        InputError: The env has a ledger already, `events` is missing, or a rule or an option is not valid. A reset or a
            step raises it, with the agent's name, if an agent joins late, vanishes, or is paid after it has left.
    """

    def __init__(self, env: SomeParallelEnv, rules: RuleChoice = "all", **options: Unpack[ScoringOptions]) -> None:
        for name in ("events", "true_outcome", "success"):
            if callable(function := options.get(name)):
                options[name] = partial(for_agent, function)
            elif function is not None or name == "events":
                wanted = "a function of (env, agent, action, observation, info)"
                raise InputError(f"{name}= must be {wanted}, not {checks.shown(function)}")
        rules = list(rules) if isinstance(rules, Iterator) else rules
        super().__init__(env, partial(single.PathPenalty, rules=rules, **options))
        self._ledgers = [stack for stack in self.agent_envs if isinstance(stack, single.PathPenalty)]
        self._unmeasured = self._ledgers[0].pathgym_describe().unmeasured
        self._episode_seed: int | None = None
        self._entries: dict[Hashable, Info] = {}  # each agent's latest

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[ByAgent, ByAgent]:
        self._episode_seed = seeding.episode_seed(seed, self._episode_seed)
        observations, infos = self._reset(seeding.narrowed(self._episode_seed), self._episode_seed, options)
        self._keep_entries(infos, self.agents)
        for watcher in self.pathgym_watchers:
            watcher.began(self._team_info([ACTING] * len(self.agents)))
        return observations, infos

    def step(self, actions: Mapping[Hashable, object]) -> JointStep:
        acting = self.agents
        _, rewards, terminations, truncations, infos = joint = super().step(actions)
        self._keep_entries(infos, acting)
        if self.pathgym_watchers:
            endings = {
                it: TERMINATED if terminations[it] else TRUNCATED if truncations[it] else ACTING for it in acting
            }
            statuses = [endings.get(agent, ABSENT) for agent in self.possible_agents]
            self._show(
                [actions[agent] if agent in endings else None for agent in self.possible_agents], rewards, statuses
            )
        return joint

    def _keep_entries(self, infos: ByAgent, agents: list[Hashable]) -> None:
        unknown = {"is_success": None} if "is_success" in self._unmeasured else {}  # whatever the env's own says
        for agent in agents:
            self._entries[agent] = {key: infos[agent][key] for key in (*TRAINER_KEYS, *TRUTH_KEYS)} | unknown

    def _show(self, actions: list[object], rewards: ByAgent, statuses: list[str]) -> None:
        """Watchers see the team as one env, with an axis for the agent. An event's subject starts with its number."""
        sides: tuple[dict[str, dict[Hashable, float]], ...] = {}, {}
        for number in (number for number, status in enumerate(statuses) if status != ABSENT):
            report = self._ledgers[number].pathgym_report
            for side, events in zip(sides, (report.events, report.seen_events), strict=True):
                for name, subject, value in event_rows(events):
                    side.setdefault(name, {})[number if subject is None else (number, subject)] = value
        self.pathgym_report = StepReport(sides[0], sides[1], None, None, None, None, None, None, (), ())
        paid, ended = np.array([rewards.get(agent, 0.0) for agent in self.possible_agents]), not self.agents
        cut_short = ended and TRUNCATED in statuses
        for watcher in self.pathgym_watchers:
            watcher.stepped(actions, (None, paid, ended and not cut_short, cut_short, self._team_info(statuses)))

    def _team_info(self, statuses: list[str]) -> Info:
        entries = [
            entry_after_leaving(self._entries[agent]) if status == ABSENT else self._entries[agent]
            for agent, status in zip(self.possible_agents, statuses, strict=True)
        ]
        return stacked(entries) | {STATUS_KEY: np.array(statuses), "episode_seed": self._episode_seed}

    def pathgym_save(self) -> object:
        """Internal: the state of the original env and of who is left in it. `get_state` adds each agent's ledger."""
        for layer in layers(self.original):
            check_no_outside_chance(layer)
        return list(self.agents), self._episode_seed, dict(self._entries), save_stack(list(layers(self.original)))

    def pathgym_load(self, saved: tuple[list[Hashable], int | None, dict[Hashable, Info], list[object]]) -> None:
        """Internal: returns to what `pathgym_save` gave."""
        self.agents, self._episode_seed, self._entries = list(saved[0]), saved[1], dict(saved[2])
        load_stack(list(layers(self.original)), saved[3])
