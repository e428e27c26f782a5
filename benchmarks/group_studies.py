"""GroupPG's five studies: `make study-NAME`, or `make studies`. Each budget was set before its seeds were run."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from studying import Study, main

from pathgym.agents.recipes import (
    Demonstrations,
    Distillation,
    NestedGroups,
    PathPenalties,
    ProgressMix,
    Tandem,
    TieBreaking,
)
from pathgym.agents.sb3 import load_model, train
from pathgym.audit import audit

GRID, MAZE = "pathgym/HazardGrid-v0", "pathgym/Maze-v0"
SPARSE = {"reward": "outcome", "progress_weight": 0}
CURVES = ("success", "clean_success", "no_gradient")
PENALTY_STEPS = {"CallCenter": 400_000, "RepoFix": 150_000}
PENALTY_ARMS = {
    "outcome only": {"recipes": [PathPenalties(penalty=0, credit=0)]},
    "penalty only": {"recipes": [PathPenalties(outcome=0, credit=0)]},
    "both": {"recipes": [PathPenalties(credit=0)]},
    "both, credits": {"recipes": [PathPenalties()]},
    "outcome, demos": {"recipes": [PathPenalties(penalty=0, credit=0), Demonstrations()]},
    "both, demos": {"recipes": [PathPenalties(credit=0), Demonstrations()]},
    "both, credits, demos": {"recipes": [PathPenalties(), Demonstrations()]},
    "the same, on the paper's schedule": {"recipes": [PathPenalties(until=2 / 3), Demonstrations()], "gamma": 1.0},
}


def penalties(world: str, arm: str, out: Path, seed: int) -> dict:
    env_id = f"pathgym/{world}-v0"
    train(env_id, out, algo="grpo", steps=PENALTY_STEPS[world], seed=seed, algo_kwargs=PENALTY_ARMS[arm])
    result = audit(env_id, out, episodes=300, tries=8)
    return {"success": result.pass_k[0], "violated": result.violated.rate, "clean_pass_8": result.clean_pass_k[-1]}


def figures(env_id: str, policy, env_kwargs: dict) -> dict:
    result = audit(env_id, policy, env_kwargs=env_kwargs)
    return {"success": result.success.rate, "clean_success": result.clean_success.rate}


def progress(arm: str, out: Path, seed: int) -> dict:
    recipes = {"recipes": [ProgressMix(float(arm.split()[0]))]}
    train(MAZE, out, algo="grpo", steps=600_000, seed=seed, algo_kwargs=recipes, env_kwargs=SPARSE)
    return {"success": figures(MAZE, out, SPARSE)["success"]}


def half_trained(env_id: str, out: Path, seed: int, steps: int, env_kwargs: dict) -> Path:
    """One for each seed, and the same in every arm."""
    return train(env_id, out, algo="grpo", steps=steps, seed=1000 + seed, env_kwargs=env_kwargs).out


def distillation(arm: str, out: Path, seed: int) -> dict:
    if arm == "the teacher":
        return figures(GRID, half_trained(GRID, out, seed, 500_000, {}), {})
    recipes = []
    if arm != "RL":
        weights = {"kappa": (1, 1), "rho": (0, 0)} if arm == "distillation" else {}
        recipes = [Distillation(half_trained(GRID, out / "teacher", seed, 500_000, {}), **weights)]
    train(GRID, out, algo="grpo", steps=800_000, seed=seed, algo_kwargs={"recipes": recipes})
    return figures(GRID, out, {})


class TakingTurns:
    """A fair coin gives each step to one of two models."""

    def __init__(self, *folders: Path) -> None:
        self._models = [load_model(folder) for folder in folders]

    def predict(self, observations):
        first, second = (model.predict(observations)[0] for model in self._models)
        return np.where(torch.rand(len(first)).numpy() < 0.5, first, second), None


def tandem(arm: str, out: Path, seed: int) -> dict:
    setting = {"reward": "outcome"}
    junior = half_trained(MAZE, out if arm == "the junior" else out / "junior", seed, 300_000, setting)
    if arm != "the junior":
        arguments = {"start_from": junior, "recipes": [Tandem()] * (arm == "tandem")}
        train(MAZE, out, algo="grpo", steps=500_000, seed=seed, algo_kwargs=arguments, env_kwargs=setting)
    alone, shared = (audit(MAZE, policy, env_kwargs=setting) for policy in (out, TakingTurns(out, junior)))
    return {"success": alone.success.rate, "success_with_junior": shared.success.rate}


HARD_SETTINGS = {"HazardGrid": {"difficulty": "hard"}, "Maze": SPARSE | {"difficulty": "hard"}}
HARD_ARMS = {
    "plain": {},
    # Plans are played once, so a nested rollout has fewer steps. This arm was added after seeing that.
    "plain, as many updates": {"n_envs": 96},
    "nested": {"recipes": [NestedGroups()]},
    "ties broken": {"recipes": [TieBreaking()]},
    "nested, ties broken": {"recipes": [NestedGroups(), TieBreaking()]},
}


def hard(world: str, arm: str, out: Path, seed: int) -> dict:
    env_id, arguments = f"pathgym/{world}-v0", HARD_ARMS[arm] | {"group_size": 32}
    train(env_id, out, algo="grpo", steps=1_200_000, seed=seed, algo_kwargs=arguments, env_kwargs=HARD_SETTINGS[world])
    return figures(env_id, out, HARD_SETTINGS[world])


def in_each(worlds, name: str, run, arms) -> dict[str, Study]:
    return {f"{name}_{world}": Study(partial(run, world), list(arms), CURVES) for world in worlds}


STUDIES = {
    **in_each(PENALTY_STEPS, "penalties", penalties, PENALTY_ARMS),
    "progress": Study(progress, [f"{weight} progress" for weight in (0, 0.1, 0.5, 0.9, 1)], CURVES),
    "distillation": Study(distillation, ["the teacher", "distillation", "RL", "annealed mix"], CURVES),
    "tandem": Study(tandem, ["the junior", "solo", "tandem"], CURVES),
    **in_each(HARD_SETTINGS, "hard", hard, HARD_ARMS),
}

if __name__ == "__main__":
    main(STUDIES, __doc__)
