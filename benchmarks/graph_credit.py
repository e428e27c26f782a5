"""Graph credit's estimator, its cost in a large team, and its learned graph: part of `make teams`."""

import multiprocessing
import time
from itertools import product
from pathlib import Path

import numpy as np
import torch
from gymnasium import spaces
from reporting import in_parallel, peak_mebibytes, run_parts, save
from stable_baselines3.common.vec_env import VecEnvWrapper

import pathgym
from pathgym.agents import GraphCreditPPO
from pathgym.agents.learners.graph_credit.advantages import graph_advantages, team_advantages
from pathgym.agents.learners.graph_credit.edges import neighbours_by_number
from pathgym.agents.sb3 import make_vec_env
from pathgym.agents.sb3.speed import tuned_for_speed

PANEL, RINGS, WAREHOUSE = "pathgym/Consensus-v1", "pathgym/StarSpread-v1", "pathgym/Warehouse-v0"
SETTINGS = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "learning_rate": 6e-3, "gae_lambda": 0.8, "gamma": 0.95}
SETTINGS |= {"ent_coef": 0.02, "max_grad_norm": 100.0}
OWN = {PANEL: {"faults": "lying"}, RINGS: {}, WAREHOUSE: {}}
WARM_UP = 400_000
SEATS, WORLDS, BATCHES, LAMBDAS = 20, 1000, 200, (1.0, 0.8)


@torch.no_grad()
def gradients(policy, env) -> dict[str, np.ndarray]:
    """By estimator, each world's estimate of the gradient of the team's return by the policy's last layer."""
    (seen, _), steps = env.reset(), []
    for _ in range(pathgym.describe(env).horizon):
        hidden, for_critic = policy.mlp_extractor(torch.as_tensor(seen))
        chances = policy.action_net(hidden).softmax(dim=1)
        actions = torch.multinomial(chances, 1)[:, 0]
        seen, rewards, *_ = env.step(actions.numpy())
        surprise = torch.nn.functional.one_hot(actions, chances.shape[1]) - chances
        steps.append((hidden, surprise, policy.value_net(for_critic)[:, 0], rewards, pathgym.dependence_graph(env)))
    *arrays, graphs = zip(*steps, strict=True)
    hidden, surprise, values, rewards = (np.stack([np.asarray(each, np.float32) for each in part]) for part in arrays)
    errors, starts = rewards + np.diff(values, axis=0, append=np.float32(0)), np.zeros_like(rewards)
    # Monte Carlo uses no critic and no graph. Its baseline is the mean of the batch's other worlds.
    to_go = team_advantages(rewards[::-1].cumsum(axis=0)[::-1], SEATS)
    credits = {"Monte Carlo": (to_go - to_go.mean(axis=1, keepdims=True)) * WORLDS / (WORLDS - 1)}
    for decay in LAMBDAS:
        own = errors.copy()
        for step in reversed(range(len(own) - 1)):
            own[step] += decay * own[step + 1]
        credits[f"local {decay}"], credits[f"global {decay}"] = own, team_advantages(own, SEATS)
        credits[f"graph {decay}"] = graph_advantages(own, graphs, starts, SEATS, decay)

    def by_world(array: np.ndarray) -> np.ndarray:
        return array.reshape(len(steps), WORLDS, SEATS, -1).swapaxes(0, 1).reshape(WORLDS, len(steps) * SEATS, -1)

    inputs, surprise = by_world(hidden).swapaxes(1, 2), by_world(surprise)
    return {name: (inputs @ (surprise * by_world(each))).reshape(WORLDS, -1) for name, each in credits.items()}


def estimator(folder: Path, workers: int) -> None:
    """The policy is half trained, since one that ignores what it hears would make every credit alike."""
    with tuned_for_speed():
        small = SETTINGS | {"gamma": 1.0, "policy_kwargs": {"net_arch": [32]}}
        policy = (
            GraphCreditPPO("MlpPolicy", make_vec_env(PANEL, 16, n_agents=SEATS, **OWN[PANEL]), seed=0, **small)
            .learn(150_000)
            .policy
        )
        (env := pathgym.make_teams(PANEL, WORLDS, n_agents=SEATS, **OWN[PANEL])).reset(seed=1000)
        means, variances = {}, {}
        for batch in range(BATCHES):
            for name, each in gradients(policy, env).items():
                if (
                    name == "Monte Carlo"
                ) == batch % 2:  # it has episodes of its own, so that the errors are independent
                    means.setdefault(name, []).append(each.mean(axis=0))
                    variances.setdefault(name, []).append(each.var(axis=0, ddof=1).sum())
    truth, episodes = np.mean(means["Monte Carlo"], axis=0), WORLDS * BATCHES // 2
    size, variances = np.linalg.norm(truth), {name: float(np.mean(each)) for name, each in variances.items()}
    rows = [
        {
            "estimator": name,
            "episodes": episodes,
            "distance": float(np.linalg.norm(np.mean(means[name], axis=0) - truth) / size),
            "by_chance": float(np.sqrt((variance + variances["Monte Carlo"]) / episodes) / size),
            "variance": variance / variances["Monte Carlo"],
        }
        for name, variance in variances.items()
    ]
    save("graph_credit_estimator", rows, "torch")


def one_team(env_id: str, graph: str, n_agents: int) -> dict:
    """The quickest of three rollouts with their updates, once a learned graph has edges; and the peak memory."""
    settings, seconds = SETTINGS | {"n_steps": 32}, []
    if graph == "learned":  # the large team's default
        settings["candidates"] = neighbours_by_number(n_agents)
    with tuned_for_speed():
        model = GraphCreditPPO(
            "MlpPolicy", make_vec_env(env_id, 1, n_agents=n_agents, **OWN[env_id]), graph=graph, seed=0, **settings
        )
        model.learn(WARM_UP if graph == "learned" else 1)
        for _ in range(3):
            start = time.process_time()
            model.learn(1, reset_num_timesteps=False)
            seconds.append(time.process_time() - start)
    found = {
        "seconds": min(seconds),
        "memory": peak_mebibytes() / 2**10,
        "edges": sum(map(len, model.graphs)) / (32 * n_agents),
    }
    return {"env": env_id, "graph": graph, "n_agents": n_agents} | found


def cost(folder: Path, workers: int) -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        rows = pool.starmap(one_team, product((PANEL, RINGS), ("oracle", "learned"), (205, 2048)), chunksize=1)
    save("graph_credit_cost", rows, "torch", "stable-baselines3")


class Continuous(VecEnvWrapper):
    """An action is a number for each choice, and the largest is taken."""

    def __init__(self, venv) -> None:
        super().__init__(venv, action_space=spaces.Box(-10, 10, (int(venv.action_space.n),)))

    def reset(self):
        return self.venv.reset()

    def step_async(self, actions) -> None:
        self.venv.step_async(actions.argmax(axis=1))

    def step_wait(self):
        return self.venv.step_wait()


def learned_run(env_id: str, actions: str, seed: int) -> dict:
    with tuned_for_speed():
        env = make_vec_env(env_id, 16, seed, n_agents=16, **OWN[env_id])
        env = Continuous(env) if actions == "continuous" else env
        model = GraphCreditPPO("MlpPolicy", env, graph="learned", seed=seed, **SETTINGS).learn(2**17)
    model._learns_graph, model._graph = False, "oracle"
    edges = sum(map(len, model.learn(1, reset_num_timesteps=False).graphs)) / (model.n_steps * model.n_envs * 15)
    precision = None if np.isnan(model.graph_precision) else model.graph_precision  # it found no edge
    found = {"precision": precision, "recall": model.graph_recall, "density": edges}
    return {"env": env_id, "actions": actions, "seed": seed} | found


def learned(folder: Path, workers: int) -> None:
    jobs = list(product((PANEL, RINGS, WAREHOUSE), ("discrete", "continuous"), range(3)))
    save("graph_credit_learned", in_parallel(learned_run, jobs, workers), "torch", "stable-baselines3")


if __name__ == "__main__":
    run_parts(__doc__, "graph-credit", estimator, cost, learned)
