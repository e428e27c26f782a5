"""Evaluates policies from logs whose rewards are missing not at random: part of `make offline`. It resumes."""

import functools
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np
from reporting import in_parallel, resumable, run_parts, save
from scipy.special import expit

from pathgym.offline import RewardLog, estimate_value
from pathgym.offline.evaluation import METHODS
from pathgym.wrappers import CensorRewards

# The simulator of Wei et al. (arXiv 2606.20206). Its actions -1 and 1 are 0 and 1 in a log.
PAPER_INTERCEPTS, PAPER_EPISODES, PAPER_STEPS, PAPER_SEEDS = (0.3, -0.7, -1.5, -2.8), 512, 8, range(50)


def chances_of(going_up: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - going_up, going_up])


def logging_policy(states: np.ndarray, _) -> np.ndarray:
    return chances_of(expit(0.3 + states @ (0.8, -0.3)))


def target_policy(states: np.ndarray, logged: np.ndarray) -> np.ndarray:
    return chances_of(expit(1.5 + states @ (3, 0.9) - 2.4 * (2 * logged - 1)))


def simulated(policy, intercept: float, episodes: int, seed: int) -> tuple[RewardLog, float]:
    """Also the mean return."""
    rng = np.random.default_rng(seed)
    states, actions, rewards, shown = [rng.normal(size=(episodes, 2))], [], [], [np.zeros(episodes, bool)]
    for _ in range(PAPER_STEPS):
        state = states[-1]
        sign = np.where(rng.random(episodes) < policy(state, shown[-1])[:, 1], 1, -1)
        following = 0.9 * state + 0.2 * sign[:, None] + rng.normal(0, 0.1, (episodes, 2))
        lead = (0.9 - 0.6 * sign) * state[:, 0] - 0.7 * state[:, 1] + following @ (1.3, 2) - 0.4 * sign
        rewards.append(expit(lead) + rng.uniform(-0.1, 0.1, episodes))
        shown.append(rng.random(episodes) < expit(intercept - 0.1 * sign + state @ (0.2, -0.4) + 2.5 * rewards[-1]))
        states.append(following)
        actions.append((sign + 1) // 2)
    log = RewardLog(np.stack(states, 1), np.stack(actions, 1), np.where(shown[1:], rewards, np.nan).T)
    return log, float(np.sum(rewards, axis=0).mean())


@functools.cache
def paper_value(intercept: float) -> float:
    return simulated(target_policy, intercept, 400_000, 10**6)[1]


def estimates(log: RewardLog, policy, methods) -> dict:
    found = {method: estimate_value(log, policy, method) for method in methods}
    shared = {"missing": found["bridge"].missing} | {method: each.value for method, each in found.items()}
    return shared | ({"unsupported": found["bridge"].unsupported} if log.states.ndim == 2 else {})


def paper_run(intercept: float, seed: int) -> dict:
    log = simulated(logging_policy, intercept, PAPER_EPISODES, seed)[0]
    return {"intercept": intercept, "seed": seed, "truth": paper_value(intercept)} | estimates(
        log, target_policy, METHODS
    )


def paper(folder: Path, workers: int) -> None:
    rows = in_parallel(resumable(paper_run, folder), list(product(PAPER_INTERCEPTS, PAPER_SEEDS)), workers)
    save("missing_paper", rows, "scipy")


# One maze. Each step pays its progress, less its cost, and the goal pays 1.
MAZE = {"layout": "u", "interface": "index", "reward": "penalized", "penalty_weight": 0.25, "progress_weight": 1.0}
MAZE_INTERCEPTS, MAZE_EPISODES, MAZE_SEEDS, SLOPE = (1.5, 0.0, -1.5), (64, 256, 1024), range(10), 10.0
MAZE_METHODS = [method for method in METHODS if method != "weighted"]  # which is "naive" in a table
LOGGING_NOISE, TARGET_NOISE = 0.4, 0.1


@functools.cache
def maze_policies() -> tuple[np.ndarray, np.ndarray, float, int]:
    """The chances of the logging and the target policy, by state; the exact value of the target; and the horizon."""
    env = gym.make("pathgym/Maze-v0", **MAZE)
    env.reset(seed=0)
    model, horizon = env.unwrapped.transition_model(), env.unwrapped.horizon
    paid = model.outcome + MAZE["progress_weight"] * model.progress - MAZE["penalty_weight"] * model.cost

    def q_of(values: np.ndarray) -> np.ndarray:
        return (model.probability * (paid + ~model.terminated * values[model.next_state])).sum(axis=2)

    best = values = np.zeros(len(paid))
    for _ in range(horizon):
        best = q_of(0.99 * best).max(axis=1)
    greedy = np.eye(paid.shape[1])[q_of(0.99 * best).argmax(axis=1)]
    logging, target = ((1 - noise) * greedy + noise / greedy.shape[1] for noise in (LOGGING_NOISE, TARGET_NOISE))
    for _ in range(horizon):
        values = (target * q_of(values)).sum(axis=1)
    return logging, target, float(values[model.start]), horizon


def maze_log(intercept: float, episodes: int, seed: int) -> RewardLog:
    (logging, *_, horizon), rng = maze_policies(), np.random.default_rng(seed)
    env = CensorRewards(gym.make("pathgym/Maze-v0", **MAZE), intercept, SLOPE)
    states, actions = np.zeros((episodes, horizon + 1), int), np.zeros((episodes, horizon), int)
    rewards, lengths, bounds = np.zeros((episodes, horizon)), np.full(episodes, horizon + 1), logging.cumsum(axis=1)
    for episode in range(episodes):
        states[episode, 0] = state = env.reset(seed=seed * 2**32 + episode)[0]
        for step, draw in enumerate(rng.random(horizon) * (1 - 1e-9)):
            actions[episode, step] = action = bounds[state].searchsorted(draw)
            state, rewards[episode, step], terminated, *_ = env.step(action)
            states[episode, step + 1] = state
            if terminated:
                lengths[episode] = step + 1
                break
    return RewardLog(states, actions, rewards, lengths)


def maze_run(intercept: float, seed: int) -> dict:
    """The smaller logs are the first episodes of the largest."""
    whole, (_, target, truth, _), rows = maze_log(intercept, max(MAZE_EPISODES), seed), maze_policies(), []
    for episodes in MAZE_EPISODES:
        log = RewardLog(*(part[:episodes] for part in vars(whole).values()))
        about = {"intercept": intercept, "seed": seed, "episodes": episodes, "truth": truth}
        rows.append(about | estimates(log, lambda states, _: target[states], MAZE_METHODS))
    return {"rows": rows}


def maze(folder: Path, workers: int) -> None:
    runs = in_parallel(resumable(maze_run, folder), list(product(MAZE_INTERCEPTS, MAZE_SEEDS)), workers)
    save("missing_maze", [row for run in runs for row in run["rows"]])


if __name__ == "__main__":
    run_parts(__doc__, "missing-rewards", paper, maze)
