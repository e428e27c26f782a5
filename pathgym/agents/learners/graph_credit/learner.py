"""GraphCreditPPO: SB3's PPO with one policy for all the agents, and another advantage."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from pettingzoo import ParallelEnv
from stable_baselines3 import PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.preprocessing import get_flattened_obs_dim, preprocess_obs

from pathgym.agents.learners.bounded_policy import BoundedMeanPolicy
from pathgym.agents.learners.graph_credit.advantages import graph_advantages, team_advantages
from pathgym.agents.learners.graph_credit.learned_graph import LearnedGraph
from pathgym.agents.learners.storage import SafelyStored
from pathgym.agents.parallel_vec_env import ParallelVecEnv
from pathgym.core import checks
from pathgym.core.checks import InputError
from pathgym.wrappers.control import dependence_graph
from pathgym.wrappers.layers import first_world

_OF_THE_GRAPH = ("learned_graph", "graph_optimizer")


class GraphCreditPPO(SafelyStored, PPO):  # type: ignore[misc]
    """The critic learns each agent's own return. `credit` says whose advantages an agent's action is judged by.

    It is its own (`"local"`), its whole team's (`"global"`), or those that it could reach through the dependence graph
    (`"graph"`), which the world gives (`graph="oracle"`) or which is `"learned"`. `softening` is the share of credit
    that passes where the graph has no path. `env` is a PettingZoo parallel env, or a VecEnv of teams. Timesteps count
    one for each agent. Other arguments are those of SB3's PPO.
    """

    policy_aliases: ClassVar[dict[str, Any]] = {"MlpPolicy": ActorCriticPolicy, "BoundedMeanPolicy": BoundedMeanPolicy}

    def __init__(
        self,
        policy: Any,
        env: Any,
        *,
        credit: str = "graph",
        graph: str = "oracle",
        softening: float = 0.0,
        edge_threshold: float = 0.9,
        **kwargs: Any,
    ) -> None:
        self._credit = checks.one_of("credit", credit, ("local", "global", "graph"))
        self._graph = checks.one_of("graph", graph, ("oracle", "learned"))
        self.softening = checks.number("softening", softening, 0, 1)
        self.edge_threshold = checks.number("edge_threshold", edge_threshold, 0, 1)
        if isinstance(policy, str):
            checks.one_of("policy", policy, self.policy_aliases)
        env = _as_vec_env(env)
        n_agents = kwargs.pop("n_agents", None)  # from `load`, which may have no env
        self.n_agents = _team_size(env) if n_agents is None or hasattr(env, "n_agents") else n_agents
        self._learns_graph = (credit, graph) == ("graph", "learned")
        if self._learns_graph and not isinstance(env.action_space, spaces.Discrete):
            raise InputError(f"the learned graph needs Discrete actions, not {env.action_space}")
        own = {"credit": credit, "graph": graph, "softening": softening, "edge_threshold": edge_threshold}
        self._remember(policy=policy, n_agents=self.n_agents, **own, **kwargs)
        super().__init__(policy, env, **kwargs)

    @property
    def credit(self) -> str:
        """Fixed, as `graph` is. To train on with another, pass it to `load`."""
        return self._credit

    @property
    def graph(self) -> str:
        return self._graph

    def _setup_model(self) -> None:
        super()._setup_model()
        if self._learns_graph:
            sizes = self.n_agents, get_flattened_obs_dim(self.observation_space), int(self.action_space.n)  # type: ignore[attr-defined]
            self.learned_graph = LearnedGraph(*sizes).to(self.device)
            self.graph_optimizer = self.learned_graph.make_optimizer()

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        return ["policy", "policy.optimizer", *_OF_THE_GRAPH * self._learns_graph], []

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        """A learned graph carries over only to a learner of one, with a team of the same size."""
        given = load_path_or_dict
        if isinstance(given, dict):
            theirs = len(given["learned_graph"]["gates"]) if "learned_graph" in given else None
            if theirs != (self.n_agents if self._learns_graph else None):
                fresh = {name: state for name, state in self.get_parameters().items() if name in _OF_THE_GRAPH}
                given = {name: state for name, state in given.items() if name not in _OF_THE_GRAPH} | fresh
        super().set_parameters(given, exact_match, device)

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        env = _as_vec_env(env)
        if _team_size(env) != self.n_agents:
            raise InputError(f"this learner is for teams of {self.n_agents}, not {env.n_agents}; use load(path, env)")
        super().set_env(env, force_reset)

    def _setup_learn(self, *args: Any, **kwargs: Any) -> Any:
        if self.env is not None:
            _team_size(self.env)
            if (self.credit, self.graph) == ("graph", "oracle") and first_world(self.env) is None:
                raise InputError("only pathgym's worlds give an oracle graph; use graph='learned', or another credit")
        return super()._setup_learn(*args, **kwargs)

    def predict(self, observation: Any, *args: Any, **kwargs: Any) -> Any:
        """Also takes a parallel env's dict of observations, and then gives its dict of actions."""
        if not isinstance(observation, Mapping):
            return super().predict(observation, *args, **kwargs)
        actions, state = super().predict(np.array(list(observation.values())), *args, **kwargs)
        return dict(zip(observation, actions, strict=True)), state

    def collect_rollouts(self, *args: Any, **kwargs: Any) -> bool:
        self.graphs: list[Any] = []  # of the last rollout, by step, as `pathgym.dependence_graph` gives them
        self._present = np.ones((self.n_steps, self.n_envs), np.bool_)
        self._last_views: list[tuple[int, Any, Any]] = []
        return super().collect_rollouts(*args, **kwargs)

    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: Any = None) -> None:
        """SB3 calls this once for each step of a rollout."""
        super()._update_info_buffer(infos, dones)
        step = self.rollout_buffer.pos
        for row in np.flatnonzero(dones):
            self._last_views.append((step, row, infos[row]["terminal_observation"]))
            self._present[step, row] = "absent" not in infos[row]
        if (self.credit, self.graph) == ("graph", "oracle"):
            self.graphs.append(dependence_graph(self.env))

    def train(self) -> None:
        buffer = self.rollout_buffer
        own = buffer.advantages * self._present  # an agent that is absent neither gives credit nor takes it
        team = team_advantages(own, self.n_agents)
        if self._learns_graph:
            self.graphs = self._learn_graphs()
        if self.credit == "graph":
            reached = graph_advantages(
                own, self.graphs, buffer.episode_starts, self.n_agents, self.gamma * self.gae_lambda
            )
            buffer.advantages = (1 - self.softening) * reached + self.softening * team
            self.logger.record("train/edges_an_agent", sum(map(len, self.graphs)) / own.size)
        elif self.credit == "global":
            buffer.advantages = team
        buffer.advantages = buffer.advantages * self._present
        super().train()

    def _learn_graphs(self) -> list[Any]:
        """The rollout's edges come from a classifier that has not yet seen it, so none is a memorised accident."""
        buffer, n = self.rollout_buffer, self.n_agents
        following = np.concatenate([buffer.observations[1:], np.reshape(self._last_obs, (1, -1, *buffer.obs_shape))])  # type: ignore[arg-type]
        for step, row, observation in self._last_views:
            following[step, row] = observation
        seen, then = (
            torch.as_tensor(each, device=self.device).flatten(0, 1) for each in (buffer.observations, following)
        )
        with torch.no_grad():
            prior = self.policy.get_distribution(seen).distribution.logits  # type: ignore[union-attr]
        views = [preprocess_obs(each, self.observation_space) for each in (seen, then)]
        before, after, prior = (each.reshape(len(seen) // n, n, -1) for each in (*views, prior))  # type: ignore[union-attr]
        found = self.learned_graph.edges(before, after, prior, self.edge_threshold)
        taken = torch.as_tensor(buffer.actions, device=self.device).long().reshape(-1, n)
        self.learned_graph.fit(self.graph_optimizer, before, after, prior, taken)
        graphs = []
        for of_step in found.reshape(buffer.buffer_size, -1, n):
            actors, witnesses = of_step.nonzero()
            graphs.append(np.stack([actors, actors - actors % n + witnesses], axis=1))
        return graphs


def _as_vec_env(env: Any) -> Any:
    return ParallelVecEnv([env]) if isinstance(env, ParallelEnv) else env


def _team_size(env: Any) -> int:
    if getattr(env, "n_agents", 1) < 2:
        raise InputError(
            "GraphCreditPPO needs a team: a parallel env, a ParallelVecEnv, or make_vec_env of a multi-agent id"
        )
    return int(env.n_agents)
