"""An audit's speed beside SB3's `evaluate_policy`, and its memory: `make auditing`."""

import statistics
import time
from pathlib import Path

import gymnasium as gym
import torch
from learning import trained
from reporting import in_parallel, peak_mebibytes, save
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from pathgym.agents.sb3 import load_model
from pathgym.audit import audit

GRID, EPISODES, PEER_EPISODES, ROUNDS = "pathgym/HazardGrid-v0", 100_000, 300, 3


def rate(play, episodes: int) -> float:
    start = time.perf_counter()
    play(episodes)
    return episodes / (time.perf_counter() - start)


def measured(run: Path) -> dict:
    torch.set_num_threads(1)
    model, env = load_model(run), Monitor(gym.make(GRID))

    def ours(episodes: int) -> None:
        audit(GRID, model, episodes=episodes)

    def peer(episodes: int) -> None:
        evaluate_policy(model, env, episodes, deterministic=False)

    ours(10), peer(10)  # compiles the kernels
    rounds = [(rate(ours, EPISODES), rate(peer, PEER_EPISODES)) for _ in range(ROUNDS)]
    ratios, before = sorted(a / b for a, b in rounds), peak_mebibytes()
    ours(10 * EPISODES)
    return {
        "episodes": EPISODES,
        "episodes_per_second": round(statistics.median(a for a, _ in rounds)),
        "peer_episodes_per_second": round(statistics.median(b for _, b in rounds)),
        "ratio": round(statistics.median(ratios), 1),
        "ratio_range": [round(ratios[0], 1), round(ratios[-1], 1)],
        "peak_mebibytes": [round(before), round(peak_mebibytes())],
    }


if __name__ == "__main__":
    run = trained(Path("runs/learning"), GRID, "default", 0)
    # In a new process, whose peak memory is not the training's.
    save("auditing", in_parallel(measured, [(run,)], 2), "torch", "stable-baselines3")
