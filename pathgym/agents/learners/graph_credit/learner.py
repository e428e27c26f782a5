"""GraphCreditPPO: SB3's PPO with one policy for all the agents, and another advantage."""

import warnings
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import ArrayLike
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.preprocessing import get_flattened_obs_dim, preprocess_obs
from stable_baselines3.common.type_aliases import GymEnv
from stable_baselines3.common.vec_env import VecEnv

from pathgym.adapters.pettingzoo import SomeParallelEnv
from pathgym.agents.learners.graph_credit import edges
from pathgym.agents.learners.graph_credit.advantages import MOST_REACHED, Edges, graph_advantages, team_advantages
from pathgym.agents.learners.graph_credit.learned_graph import QUARTERS, LearnedGraph, as_choices
from pathgym.agents.learners.team import TeamPPO
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.core.vector_info import Info, Mask
from pathgym.wrappers.control import dependence_graph, gives_a_graph

_OF_THE_GRAPH = ("learned_graph", "graph_optimizer")


class GraphCreditPPO(TeamPPO):
    """PPO for a team that shares one policy. The critic learns each agent's own return.

    Timesteps count one for each agent.

    Args:
        policy: "MlpPolicy", "BoundedMeanPolicy" or a policy's class.
        env: A PettingZoo parallel env, or a VecEnv of teams.
        credit: Whose advantages an agent's action is judged by: its own ("local"), its whole team's ("global"), or
            those of the agents that it could reach through the dependence graph ("graph").
        graph: "oracle" for the graph that the world gives, "learned", or your own. That is pairs `(j, i)` of one
            team's agents, or a networkx graph; or a function of the VecEnv that gives the last step's pairs of members.
        softening: The share of credit that passes where the graph has no path.
        edge_threshold: A learned edge needs an action's entropy to fall below this share of the policy's own.
        candidates: The pairs among which edges are learned. By default they are all, or in a team of over 256, each
            agent with the eight on either side of it by number.
        most_reached: How many agents an action's credit follows, the soonest reached first. Those that it touches at
            once are always followed.
        **kwargs: Arguments of SB3's PPO.

    Attributes:
        graph_precision: The share of the last rollout's learned edges that the world's graph had, or NaN.
        graph_recall: The share of the world's edges that were learned, or NaN.

    Raises:
        InputError: An argument is out of range, or the env is not a team.
    """

    graph_precision = graph_recall = float("nan")

    def __init__(
        self,
        policy: str | type[ActorCriticPolicy],
        env: GymEnv | SomeParallelEnv,
        *,
        credit: str = "graph",
        graph: str | ArrayLike | Callable[[VecEnv], ArrayLike] = "oracle",
        softening: float = 0.0,
        edge_threshold: float = 0.9,
        candidates: ArrayLike | None = None,
        most_reached: int = MOST_REACHED,
        **kwargs: Any,
    ) -> None:
        self._credit = checks.one_of("credit", credit, ("local", "global", "graph"))
        self.softening = checks.number("softening", softening, 0, 1)
        self.edge_threshold = checks.number("edge_threshold", edge_threshold, 0, 1)
        self.most_reached = checks.integer("most_reached", most_reached, 1)
        env = self._take_team(env, kwargs)
        self._graph = checks.one_of("graph", graph, ("oracle", "learned")) if isinstance(graph, str) else "given"
        if not (isinstance(graph, str) or callable(graph)):
            graph = edges.checked_edges("graph", graph, self.n_agents)
        self._own_graph, self._learns_graph = graph, (credit, self._graph) == ("graph", "learned")
        if self._learns_graph and not isinstance(env.action_space, spaces.Discrete | spaces.Box):
            raise InputError(f"the learned graph needs Discrete or Box actions, not {env.action_space}")
        self._candidates = None if candidates is None else edges.checked_edges("candidates", candidates, self.n_agents)
        if self._candidates is not None and not (self._graph == "learned" and len(self._candidates)):
            raise InputError("candidates must hold at least one pair, and are for graph='learned'")
        own: dict[str, object] = {
            "credit": credit,
            "graph": graph,
            "softening": softening,
            "edge_threshold": edge_threshold,
        }
        own |= {} if candidates is None else {"candidates": self._candidates}
        self._remember(policy=policy, n_agents=self.n_agents, **own, **kwargs)
        super().__init__(policy, env, **kwargs)

    @property
    def credit(self) -> str:
        """Fixed, as `graph` is. To train on with another, pass it to `load`."""
        return self._credit

    @property
    def graph(self) -> str:
        """ "oracle", "learned", or "given" for your own."""
        return self._graph

    def _setup_model(self) -> None:
        super()._setup_model()
        if self._learns_graph:
            actions, candidates = self.action_space, self._candidates
            choices = int(actions.n) if isinstance(actions, spaces.Discrete) else QUARTERS * spaces.flatdim(actions)
            if candidates is None and self.n_agents > edges.ALL_PAIRS_UP_TO:
                candidates = edges.neighbours_by_number(self.n_agents)
            sizes = self.n_agents, get_flattened_obs_dim(self.observation_space), choices
            self.learned_graph = LearnedGraph(*sizes, candidates).to(self.device)
            self.graph_optimizer = self.learned_graph.make_optimizer()

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer", *_OF_THE_GRAPH * self._learns_graph], []

    def set_parameters(
        self, load_path_or_dict: Any, exact_match: bool = True, device: torch.device | str = "auto"
    ) -> None:
        """A learned graph carries over only to a learner of one, with the same pairs."""
        given = load_path_or_dict
        if isinstance(given, dict):
            theirs = given["learned_graph"]["gates"].shape if "learned_graph" in given else None
            if self._learns_graph and theirs == (self.n_agents,) * 2 and self._candidates is None:
                self.learned_graph = LearnedGraph(self.n_agents, *self.learned_graph.sizes).to(self.device)
                self.graph_optimizer = self.learned_graph.make_optimizer()  # it was saved with all its pairs
            if theirs != (self.learned_graph.gates.shape if self._learns_graph else None):
                fresh = {name: state for name, state in self.get_parameters().items() if name in _OF_THE_GRAPH}
                given = {name: state for name, state in given.items() if name not in _OF_THE_GRAPH} | fresh
        super().set_parameters(given, exact_match, device)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> tuple[int, BaseCallback]:
        if self.env is not None:
            self._team_size(self.env)
            self._asks_the_world = self.credit == "graph" and self.graph != "given" and gives_a_graph(self.env)
            if (self.credit, self.graph) == ("graph", "oracle") and not self._asks_the_world:
                raise InputError("only pathgym's worlds give an oracle graph; give your own, or use graph='learned'")
        if self._learns_graph and self._candidates is None and self.learned_graph.gates.ndim == 1:
            warnings.warn(
                f"in a team this large, edges are sought only between agents within {edges.NEIGHBOURS} of each other "
                "by number; give candidates= to choose the pairs",
                stacklevel=2,
            )
        return super()._setup_learn(*args, **kwargs)

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        self.graphs: list[Edges] = []  # of the last rollout, by step, as `pathgym.dependence_graph` gives them
        return super().collect_rollouts(*args, **kwargs)

    def _update_info_buffer(self, infos: list[Info], dones: Mask | None = None) -> None:
        super()._update_info_buffer(infos, dones)
        if self._asks_the_world:
            self.graphs.append(dependence_graph(self.env))
        elif self.credit == "graph" and self.graph == "given":
            self.graphs.append(self._given_graph())

    def _given_graph(self) -> Edges:
        if not callable(self._own_graph):
            return edges.in_every_team(np.asarray(self._own_graph), self.n_agents, self.n_envs)
        found = edges.checked_edges("what graph= gave", self._own_graph(cast(VecEnv, self.env)), self.n_envs)
        if np.diff(found // self.n_agents).any():
            raise InputError("what graph= gave joins members of two teams")
        return found

    def train(self) -> None:
        buffer = self.rollout_buffer
        own = buffer.advantages * self._present  # an agent that is absent neither gives credit nor takes it
        team = team_advantages(own, self.n_agents)
        if self._learns_graph:
            true, self.graphs = self.graphs, self._learn_graphs()
            if true:
                self.graph_precision, self.graph_recall = edges.precision_and_recall(self.graphs, true, self.n_envs)
                self.logger.record("train/graph_precision", self.graph_precision)
                self.logger.record("train/graph_recall", self.graph_recall)
        if self.credit == "graph":
            decay = self.gamma * self.gae_lambda
            reached = graph_advantages(own, self.graphs, buffer.episode_starts, self.n_agents, decay, self.most_reached)
            buffer.advantages = (1 - self.softening) * reached + self.softening * team
            self.logger.record("train/edges_an_agent", sum(map(len, self.graphs)) / own.size)
        elif self.credit == "global":
            buffer.advantages = team
        buffer.advantages = buffer.advantages * self._present
        super().train()

    def _learn_graphs(self) -> list[Edges]:
        """The rollout's edges come from a classifier that has not yet seen it, so none is a memorised accident."""
        buffer, n = self.rollout_buffer, self.n_agents
        seen, then, actions = (
            torch.as_tensor(each, device=self.device).flatten(0, 1)
            for each in (buffer.observations, self._following_observations(), buffer.actions)
        )
        with torch.no_grad():
            prior, taken = (
                torch.unflatten(each, 0, (-1, n)) for each in as_choices(self.policy.get_distribution(seen), actions)
            )
        before, after = (
            cast(torch.Tensor, preprocess_obs(each, self.observation_space)).reshape(len(prior), n, -1)
            for each in (seen, then)
        )
        found = self.learned_graph.edges(before, after, prior, self.edge_threshold)
        self.learned_graph.fit(self.graph_optimizer, before, after, prior, taken)
        by_step = (of_step.nonzero() for of_step in found.reshape(buffer.buffer_size, -1, found.shape[-1]))
        return [self.learned_graph.pairs[pairs] + n * worlds[:, None] for worlds, pairs in by_step]
