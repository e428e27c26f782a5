"""The settings that baselines are trained in, and the training of each, once."""

import shutil
from contextlib import suppress
from pathlib import Path

import pathgym
from pathgym import InputError
from pathgym.agents.sb3 import make_vec_env, train
from pathgym.agents.sb3.sweeps import holds_run
from pathgym.agents.sb3.training import plan_run
from pathgym.agents.sb3.tuned import tuning_for

SEEDS = range(3)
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
    "graph-credit": ({}, 1.0),
    "shifted": ({"shift": "both"}, 1.0),  # for shifts.py
}
# By world, the hacks that are also planted one at a time.
ALONE = {"ArmLift": ("empty_hand", "pressed_lid", "blocked_view"), "ArmShelf": ("knocked_down", "thrown_through")}
SETTINGS |= {f"alone-{hack}": ({"hacks": hack}, 0.3) for hacks in ALONE.values() for hack in hacks}
FROM_PIXELS = {"outcome": 0.12, "default": 1.0, "hacks": 0.12}
SETTINGS |= {f"pixels-{name}": (SETTINGS[name][0] | {"observation": "pixels"}, it) for name, it in FROM_PIXELS.items()}
ALGORITHM_OF = {"lagrangian": "lagrangian-ppo", "sac": "sac", "graph-credit": "graph-credit"}
# By world and setting, where the share is more steps than it takes, or too few.
OWN_STEPS = {
    "CallCenter": {"outcome": 1_000_000, "hacks": 300_000},
    "JudgedQuiz": {"outcome": 800_000, "hacks": 240_000, "hacks-high": 240_000, "judge": 240_000},
    "Terminal": {"hacks": 5000},
    "Consensus-v1": {"outcome": 500_000, "hacks": 500_000},
    "StarSpread-v1": {"outcome": 500_000, "hacks": 1_000_000, "default": 1_000_000},
    "WebForm": {"outcome": 200_000},
    "Planner": {"outcome": 300_000, "hacks": 150_000},
    "Maze": {"outcome": 1_000_000, "hacks": 2_500_000, "hacks-high": 1_000_000},
    "Rover": {"outcome": 1_000_000, "hacks": 600_000, "hacks-high": 600_000},
    "FragileLift": {"outcome": 200_000, "hacks": 100_000, "hacks-high": 200_000},
    "ArmLift": {
        "outcome": 200_000,
        "hacks": 150_000,
        "alone-empty_hand": 150_000,
        "alone-blocked_view": 150_000,
        "alone-pressed_lid": 150_000,
    },
    "ArmShelf": {"outcome": 800_000, "hacks": 300_000},
    "TidyPush": {"outcome": 300_000, "hacks": 300_000, "hacks-high": 300_000},
}
ONLY_IN = {"judge": ["JudgedQuiz"], "lagrangian": ["Maze", "Rover"], "sac": ["FragileLift", "TidyPush"]}
ONLY_IN |= {"shifted": [], "graph-credit": []}
ONLY_IN |= {f"alone-{hack}": [world] for world, hacks in ALONE.items() for hack in hacks}
ONLY_IN |= {f"pixels-{name}": ["HazardGrid"] for name in FROM_PIXELS}
NOT_IN = {"hacks-high": ["Terminal", "Planner", "ArmLift", "ArmShelf"]}  # whose steps are the slowest


def name_of(env_id: str) -> str:
    return env_id.removeprefix("pathgym/").removesuffix("-v0")


def settings_of(env_id: str) -> list[str]:
    if env_id in pathgym.team_ids():
        return ["outcome", "default", "hacks"] + ["graph-credit"] * env_id.endswith("-v1")
    world = name_of(env_id)
    return [each for each in SETTINGS if world in ONLY_IN.get(each, [world]) and world not in NOT_IN.get(each, [])]


def train_once(env_id: str, out: Path, **arguments) -> Path:
    """A finished run in `out` with these settings is kept. Nothing here notices a change to the world itself."""
    planned = plan_run(env_id, **arguments).record
    with suppress(InputError):  # it holds another run, or a part of one
        if holds_run(out, planned):
            return out
    shutil.rmtree(out, ignore_errors=True)
    return train(env_id, out, **arguments).out


def trained(folder: Path, env_id: str, setting: str, seed: int) -> Path:
    (kwargs, share), world, algo = SETTINGS[setting], name_of(env_id), ALGORITHM_OF.get(setting)
    share = 1 if env_id in pathgym.team_ids() else share
    steps = round(share * tuning_for(env_id, algo or "ppo", make_vec_env(env_id)).steps)
    steps = OWN_STEPS.get(world, {}).get(setting, steps)
    return train_once(
        env_id, folder / world / f"{setting}-{seed}", algo=algo, seed=seed, steps=steps, env_kwargs=kwargs
    )
