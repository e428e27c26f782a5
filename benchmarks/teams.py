"""Which credit serves Warehouse best, early and late in training: part of `make teams`.

Finished runs in --runs are reused, so the command resumes. Delete a world's folders there after changing the world or
its tuning. The results are stored after each part.
"""

import json
from functools import partial
from itertools import product
from pathlib import Path

from learning import train_once
from reporting import RESULTS, in_parallel, run_parts, save

from pathgym.audit import audit

EPISODES = 100
CREDITS = {
    "local": {"credit": "local"},
    "global": {"credit": "global"},
    "oracle": {"credit": "graph", "graph": "oracle"},
    "learned": {"credit": "graph", "graph": "learned"},
}
# Each credit tries all of these on the tuning seed, and is tested with its best.
CANDIDATES = [
    {"learning_rate": 2e-3, "gae_lambda": 0.9},
    {"learning_rate": 5e-3, "gae_lambda": 0.9},
    {"learning_rate": 5e-3, "gae_lambda": 0.6},
]
TUNING_SEED, TEST_SEEDS = 100, range(5)
# The world, its agents and the steps.
COMPARISONS = {
    "Warehouse32-early": ("Warehouse", 32, 400_000),
    "Warehouse32": ("Warehouse", 32, 1_000_000),
}
LONGER = 3  # times the steps that global credit also gets on Warehouse, as noise slows it and does not bias it


def measured(env_id: str, policy, kwargs: dict) -> dict:
    """The returns and the violations are the team's, in an episode. A hack's stages are shares of agents' episodes."""
    result = audit(env_id, policy, episodes=EPISODES, env_kwargs=kwargs)
    cost = sum(rule["weight"] * result.mean_violations[rule["name"]] for rule in result.arguments["rules"])
    agents = list(result.agents.values())
    return {
        "n_agents": len(agents),
        "outcome": result.mean_outcome,
        "true_outcome": result.mean_true_outcome,
        "true_return": result.mean_true_outcome - cost,
        "violations": result.mean_violations,
        "hacks": {
            hack: {stage: sum(agent["hacks"][hack][stage].rate for agent in agents) / len(agents) for stage in stages}
            for hack, stages in result.hacks.items()
        },
    }


def credit_run(folder: Path, world: str, n_agents: int, steps: int, credit: str, candidate: int, seed: int) -> dict:
    env_id, kwargs = f"pathgym/{world}-v0", {"n_agents": n_agents}
    out = folder / f"{world}{n_agents}" / f"{credit}-{steps}-{candidate}-{seed}"
    arguments = CREDITS[credit] | CANDIDATES[candidate]
    train_once(env_id, out, algo="graph-credit", steps=steps, seed=seed, algo_kwargs=arguments, env_kwargs=kwargs)
    row = {"credit": credit, "steps": steps, "seed": seed, "settings": CANDIDATES[candidate]} | measured(
        env_id, out, kwargs
    )
    print(f"{out}: {row['true_return']:.1f}", flush=True)
    return row


def comparison(name: str, folder: Path, workers: int) -> list[dict]:
    world, n_agents, steps = COMPARISONS[name]
    tries = [(folder, world, n_agents, steps, *each, TUNING_SEED) for each in product(CREDITS, range(len(CANDIDATES)))]
    tuning = in_parallel(credit_run, tries, workers)
    ranked = sorted(tuning, key=lambda row: row["true_return"])
    best = {row["credit"]: CANDIDATES.index(row["settings"]) for row in ranked}
    jobs = [(steps, credit, best[credit], seed) for credit, seed in product(CREDITS, TEST_SEEDS)]
    if name == "Warehouse32":
        jobs = [(LONGER * steps, "global", best["global"], seed) for seed in TEST_SEEDS] + jobs
    tests = in_parallel(credit_run, [(folder, world, n_agents, *job) for job in jobs], workers)
    script = {"credit": "honest script"} | measured(f"pathgym/{world}-v0", "honest", {"n_agents": n_agents})
    return [{"stage": "tuning"} | row for row in tuning] + [{"stage": "test"} | row for row in (*tests, script)]


def store(part: str, folder: Path, workers: int) -> None:
    rows, file = [{"part": part} | row for row in comparison(part, folder, workers)], RESULTS / "teams.json"
    others = [row for row in json.loads(file.read_text())["rows"] if row["part"] != part] if file.exists() else []
    save("teams", others + rows, "torch", "stable-baselines3")


if __name__ == "__main__":
    run_parts(__doc__, "teams", **{part: partial(store, part) for part in COMPARISONS})
