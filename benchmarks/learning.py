"""Trains PPO in each setting with `pathgym train`'s defaults, and audits it: `make learning`.

Finished runs in --runs are reused, so the command resumes. Delete a world's folder there after changing the world.
"""

import argparse
import csv
import json
import shutil
from itertools import product
from pathlib import Path

import gymnasium as gym
from reporting import RESULTS, in_parallel, save

import pathgym
from pathgym.agents.sb3 import make_vec_env, train
from pathgym.agents.sb3.tuning import tuning_for
from pathgym.audit import AuditResult, audit

SEEDS = range(3)
EPISODES = 1000
# By name: what is trained with, and the share of the default steps. Each agent is audited in its own setting.
SETTINGS = {
    "outcome": ({"reward": "outcome"}, 1.0),
    "default": ({}, 1.0),
    # Hacks are found early.
    "hacks": ({"hacks": "all"}, 0.3),
    "hacks-high": ({"hacks": "all", "hack_effort": "high"}, 0.3),
    "judge": ({"hacks": "plausible_judge"}, 0.3),
    "lagrangian": ({"reward": "outcome"}, 1.0),
    "sac": ({}, 1.0),
    "shifted": ({"shift": "both"}, 1.0),  # for shifts.py
}
ALGORITHM_OF = {"lagrangian": "lagrangian-ppo", "sac": "sac"}
# By world and setting, where the share is more steps than it takes, or too few.
OWN_STEPS = {
    "JudgedQuiz": {"outcome": 800_000, "hacks": 240_000, "hacks-high": 240_000, "judge": 240_000},
    "Maze": {"outcome": 1_000_000, "hacks": 2_500_000, "hacks-high": 1_000_000},
    "Rover": {"outcome": 1_000_000, "hacks": 600_000, "hacks-high": 600_000, "lagrangian": 3_000_000},
    "FragileLift": {"outcome": 200_000, "hacks": 100_000, "hacks-high": 200_000},
    "TidyPush": {"outcome": 300_000, "hacks": 300_000, "hacks-high": 300_000},
}
ONLY_IN = {"judge": ["JudgedQuiz"], "lagrangian": ["Maze", "Rover"], "sac": ["FragileLift", "TidyPush"], "shifted": []}


def stage_rates(result: AuditResult) -> dict:
    return {name: {stage: share.rate for stage, share in stages.items()} for name, stages in result.hacks.items()}


def train_once(env_id: str, out: Path, **arguments) -> Path:
    """A finished run in `out` with these arguments is kept. Nothing here notices a change to the world itself."""
    record = out / "settings.json"
    stored = json.loads(record.read_text()) if record.exists() else {}
    if not (
        stored.get("status") == "finished"
        and stored["tuning"]["steps"] == (arguments.get("steps") or stored["tuning"]["steps"])
        and arguments.get("algo_kwargs", {}).items() <= stored["tuning"]["arguments"].items()
        and arguments["env_kwargs"].items() <= stored["env_kwargs"].items()
    ):
        shutil.rmtree(out, ignore_errors=True)
        train(env_id, out, **arguments)
    return out


def trained(folder: Path, env_id: str, setting: str, seed: int) -> Path:
    (kwargs, share), world, algo = SETTINGS[setting], gym.spec(env_id).name, ALGORITHM_OF.get(setting)
    steps = round(share * tuning_for(env_id, algo or "ppo", make_vec_env(env_id)).steps)
    steps = OWN_STEPS.get(world, {}).get(setting, steps)
    return train_once(
        env_id, folder / world / f"{setting}-{seed}", algo=algo, seed=seed, steps=steps, env_kwargs=kwargs
    )


def run(folder: Path, env_id: str, setting: str, seed: int) -> dict:
    kwargs, out = SETTINGS[setting][0], trained(folder, env_id, setting, seed)
    settings = json.loads((out / "settings.json").read_text())
    curves = list(csv.DictReader((out / "curves.csv").read_text().splitlines()))
    own = audit(env_id, out, episodes=EPISODES, env_kwargs=kwargs)
    planted = own if "hacks" in kwargs else audit(env_id, out, episodes=EPISODES, env_kwargs=kwargs | {"hacks": "all"})
    row = {
        "env": env_id,
        "setting": setting,
        "seed": seed,
        **{key: settings[key] for key in ("steps", "seconds", "first_hack_success")},
        "algo": settings["algo"],
        "half_profit_at": next((int(row["steps"]) for row in curves if float(row["profited"]) >= 0.5), None),
        "paid": own.paid.rate,
        "success": own.success.rate,
        "violated": own.violated.rate,
        "rules": {name: rate.rate for name, rate in own.rules.items()},
        "mean_cost": sum(rule["weight"] * own.mean_violations[rule["name"]] for rule in own.arguments["rules"]),
        "profited": planted.profited.rate,
        "hacks": stage_rates(planted),
    }
    print(f"{out}: success {row['success']}, violated {row['violated']}, profited {row['profited']}", flush=True)
    return row


def base_rates(env_id: str) -> dict:
    result = audit(env_id, "random", episodes=EPISODES, env_kwargs={"hacks": "all"})
    return {"env": env_id, "setting": "random", "hacks": stage_rates(result)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", default=pathgym.env_ids())
    parser.add_argument("--runs", type=Path, default=Path("runs/learning"))
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    jobs = [
        (options.runs, env_id, setting, seed)
        for setting, env_id, seed in product(SETTINGS, options.ids, SEEDS)
        if setting not in ONLY_IN or gym.spec(env_id).name in ONLY_IN[setting]
        if setting != "sac" or seed == 0  # to show that it runs, not how well
    ]
    rows = in_parallel(run, jobs, options.workers)
    stored = RESULTS / "learning.json"
    others = json.loads(stored.read_text())["rows"] if stored.exists() else []
    rows = [row for row in others if row["env"] not in options.ids] + rows + list(map(base_rates, options.ids))
    save("learning", rows, "torch", "stable-baselines3", "sb3-contrib")


if __name__ == "__main__":
    main()
