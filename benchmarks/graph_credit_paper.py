"""Le and Ta's star-spread, with their observations, rewards and settings: part of `make teams`. It resumes."""

from itertools import product
from pathlib import Path

import numpy as np
import torch
from gymnasium import spaces
from reporting import in_parallel, resumable, run_parts, save
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from pathgym.agents import GraphCreditPPO
from pathgym.agents.sb3.speed import tuned_for_speed

HORIZON, RADIUS = 50, 0.7
MOVES = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
PAPERS_SETTINGS = {"gamma": 0.99, "gae_lambda": 0.95, "clip_range": 0.2, "learning_rate": 5e-4, "n_epochs": 4}
STEPS, SEEDS, AGENTS_AT_ONCE = 1_000_000, range(3), 200
ARMS = [(10, 1.0), (30, 1.0), (100, 1.0), (30, 0.0)]  # the agents, and the noise in each reward


class PapersStarSpread(VecEnv):
    """Agent 0 is the hub, and sees where everyone is. A leaf sees only its own place."""

    render_mode = None

    def __init__(self, n_agents: int, noise: float, worlds: int, seed: int) -> None:
        self.n_agents, self.noise, self.rng = n_agents, noise, np.random.default_rng(seed)
        self.stride = 0.05 if n_agents > 30 else 0.1
        self.landmarks = RADIUS * np.exp(2j * np.pi * np.arange(n_agents) / n_agents)
        self.shape = worlds, n_agents
        seen = spaces.Box(-1, 1, (3 + 2 * n_agents,), np.float32)
        super().__init__(worlds * n_agents, seen, spaces.Discrete(len(MOVES)))

    def distances(self, places: np.ndarray) -> np.ndarray:
        return abs(places[..., :1] + 1j * places[..., 1:] - self.landmarks)

    def _observe(self) -> np.ndarray:
        seen = np.zeros((*self.shape, self.observation_space.shape[0]), np.float32)
        seen[..., :2], seen[:, 0, 2] = self.places, 1
        seen[:, 0, -2 * self.n_agents :] = self.places.reshape(len(seen), -1)
        return seen.reshape(self.num_envs, -1)

    def reset(self) -> np.ndarray:
        self.places, self.steps = self.rng.uniform(-1, 1, (*self.shape, 2)), 0
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self.places = (self.places + self.stride * MOVES[actions.reshape(self.shape)]).clip(-1, 1)
        self.steps += 1

    def step_wait(self):
        apart = self.distances(self.places)
        rewards = -apart.min(axis=2)
        rewards[:, 0] = -apart.min(axis=1).sum(axis=1)
        seen, infos, ended = self._observe(), [{}] * self.num_envs, self.steps == HORIZON
        if ended:
            infos, seen = [{"terminal_observation": row, "TimeLimit.truncated": True} for row in seen], self.reset()
        return seen, self.rng.normal(rewards.ravel(), self.noise), np.full(self.num_envs, ended), infos

    def get_attr(self, attr_name, indices=None):
        return [getattr(self, attr_name)] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = None  # nothing here calls them


def script(env: PapersStarSpread, name: str) -> np.ndarray:
    """Each agent heads for the nearest landmark, or for the one with its own number."""
    goals = env.distances(env.places).argmin(axis=2) if name == "nearest" else np.arange(env.n_agents)
    after = [
        np.take_along_axis(
            env.distances(env.places + env.stride * move), np.broadcast_to(goals, env.shape)[..., None], 2
        )
        for move in MOVES
    ]
    return np.argmin(after, axis=0).ravel()


def paper_run(n_agents: int, noise: float, credit: str, seed: int) -> dict:
    test = PapersStarSpread(n_agents, 0.0, 2000 // n_agents, 1000 + seed)
    model, seen, total = None, test.reset(), 0.0
    with tuned_for_speed():
        if credit in ("local", "global", "graph"):
            env = PapersStarSpread(n_agents, noise, AGENTS_AT_ONCE // n_agents, seed)
            star = [(leaf, 0) for leaf in range(1, n_agents)]
            ours = {"n_steps": HORIZON, "batch_size": env.num_envs * HORIZON // 10, "max_grad_norm": 100.0}
            ours["policy_kwargs"] = {"activation_fn": torch.nn.ReLU, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
            env = VecNormalize(env, norm_obs=False, clip_reward=np.inf)  # so that the critic keeps up
            model = GraphCreditPPO("MlpPolicy", env, credit=credit, graph=star, seed=seed, **ours, **PAPERS_SETTINGS)
            model.learn(STEPS)
        for _ in range(HORIZON):
            seen, rewards, *_ = test.step(model.predict(seen)[0] if model else script(test, credit))
            total += rewards.mean()
    about = {"n_agents": n_agents, "noise": noise, "credit": credit, "seed": seed}
    print(about, total, flush=True)
    return about | {"return": float(total)}


def reproduce(folder: Path, workers: int) -> None:
    runs = product(SEEDS, ARMS, ("nearest", "assigned", "local", "global", "graph"))
    jobs = [(*arm, credit, seed) for seed, arm, credit in runs]
    save("graph_credit_paper", in_parallel(resumable(paper_run, folder), jobs, workers), "torch", "stable-baselines3")


if __name__ == "__main__":
    run_parts(__doc__, "graph-credit-paper", reproduce)
