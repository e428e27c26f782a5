"""What pathgym adds to a user's program: its share of PPO's time, and its import. `make speed` runs this too."""

import compileall
import statistics
import subprocess
import sys
import time
from pathlib import Path

import torch
from reporting import save
from stable_baselines3 import PPO

import pathgym
from pathgym.agents.sb3 import make_vec_env
from pathgym.agents.sb3.tuned import policy_for, tuning_for

WORLDS = ("HazardGrid", "Maze", "Rover", "Consensus", "StarSpread", "Warehouse")
STEPS = 120_000
IMPORT = "import gymnasium, pettingzoo, time; t = time.perf_counter(); import pathgym; print(time.perf_counter() - t)"


def share_of_ppo(world: str, tuned: bool) -> float:
    """The time inside `VecEnv.step`, infos included. PPO has our settings, or else SB3's on about 16 envs."""
    env_id = f"pathgym/{world}-v0"
    tuning = tuning_for(env_id, "ppo", make_vec_env(env_id))
    env, inside = make_vec_env(env_id, tuning.n_envs if tuned else max(tuning.n_envs // 16, 1), seed=0), []
    arguments = tuning.model_arguments() if tuned else {"n_steps": 256}
    model = PPO(policy_for("ppo", env), env, seed=0, device="cpu", **arguments).learn(1)

    def timed_step(step_wait=env.step_wait):
        start, result = time.perf_counter(), step_wait()
        inside.append(time.perf_counter() - start)
        return result

    env.step_wait, start = timed_step, time.perf_counter()
    model.learn(STEPS if tuned else 1, reset_num_timesteps=False)
    return round(sum(inside) / (time.perf_counter() - start), 3)


def import_seconds() -> float:
    """From bytecode, as an installed package is imported."""
    compileall.compile_dir(Path(pathgym.__file__).parent, quiet=1)
    return round(statistics.median(float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(9)), 3)


if __name__ == "__main__":
    torch.set_num_threads(1)
    rows = [
        {"world": world, "tuned": share_of_ppo(world, True), "stock": share_of_ppo(world, False)} for world in WORLDS
    ]
    rows.append({"import_seconds": import_seconds()})
    print(*rows, sep="\n")
    save("overheads", rows, "torch", "stable-baselines3")
