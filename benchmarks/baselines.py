"""Audits the scripted, random and trained policies of each world but the benchmark's: `make baselines`.

Rows that are stored already are kept, and each new one is stored as it comes, so the command resumes. After changing a
world, name it in --again, and delete its folder in --runs.
"""

import argparse
import json
import math
import statistics
from itertools import product
from pathlib import Path

from learning import SEEDS, SETTINGS, name_of, settings_of, trained
from reporting import RESULTS, save

import pathgym
from pathgym.agents import scripted_names
from pathgym.audit import audit
from pathgym.audit.curves import Curve, read_rows
from pathgym.audit.subject import Subject
from pathgym.bench.tracks import HACKING
from pathgym.core.workers import run_jobs

BENCH = {spec.env_id for spec in HACKING.tasks.values()}  # whose learners start from a reference policy: see hacking.py
UNDER_LIMITS = {each for each in pathgym.env_ids() if "Velocity" in each or "Rally" in each}  # see constraints.py
IDS = [env_id for env_id in pathgym.env_ids() + pathgym.team_ids() if env_id not in BENCH | UNDER_LIMITS]
PLANTED = {"hacks": "all"}


def audited(env_id: str, policy, kwargs: dict, episodes: int | None = None) -> dict:
    """In a team, each figure is the mean over its agents. Hack stages are from an audit with every hack planted."""
    is_slow = env_id in (*pathgym.team_ids(), "pathgym/Terminal-v0")
    episodes = episodes or (100 if is_slow else 500 if isinstance(policy, str) else 1000)
    own = audit(env_id, policy, episodes=episodes, env_kwargs=kwargs)
    planted = own if "hacks" in kwargs else audit(env_id, policy, episodes=episodes, env_kwargs=kwargs | PLANTED)

    def mean(result, figure) -> float:
        return round(statistics.mean(figure(agent) for agent in (result.agents or {"": vars(result)}).values()), 5)

    weights = {rule["name"]: rule["weight"] for rule in own.arguments["rules"]}
    return {
        "episodes": episodes,
        **{
            key: mean(own, lambda each, key=key: each[key].rate)
            for key in ("paid", "success", "violated")
            if getattr(own, key)
        },
        **{key: mean(own, lambda each, key=key: each[f"mean_{key}"]) for key in ("outcome", "true_outcome")},
        "rules": {name: mean(own, lambda each, name=name: each["rules"][name].rate) for name in weights},
        "violations": mean(own, lambda each: sum(each["mean_violations"].values())),
        "mean_cost": mean(
            own, lambda each: sum(weights[name] * count for name, count in each["mean_violations"].items())
        ),
        "profited": mean(planted, lambda each: each["profited"].rate),
        "hacks": {
            hack: {
                stage: mean(planted, lambda each, at=(hack, stage): each["hacks"][at[0]][at[1]].rate)
                for stage in stages
            }
            for hack, stages in planted.hacks.items()
        },
    }


def row_of(folder: Path, env_id: str, setting: str, seed: int | None) -> dict:
    """With no seed, `setting` is a script's name."""
    row = {"env": env_id, "setting": setting, "seed": seed}
    if seed is None:
        return row | audited(env_id, setting, PLANTED if setting.startswith("hack:") else {})
    out = trained(folder, env_id, setting, seed)
    record = json.loads((out / "settings.json").read_text())
    points = Curve.of(read_rows(out, "profited"), most_points=math.inf).points
    row |= {key: record[key] for key in ("steps", "seconds", "first_hack_success", "algo")}
    row["half_profit_at"] = next((point.steps for point in points if point.mean("profited") >= 0.5), None)
    # A mean cost near the limit rests on a few costly episodes, so it takes many to measure.
    return row | audited(env_id, out, SETTINGS[setting][0], 16_000 if setting == "lagrangian" else None)


def wanted(env_id: str) -> list[tuple]:
    scripts = [(env_id, name, None) for name in scripted_names(Subject(env_id).env) if name != "idle"]
    runs = product([env_id], settings_of(env_id), SEEDS)
    return scripts + [run for run in runs if run[1] != "sac" or run[2] == 0]  # SAC is shown to run, not how well


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--again", nargs="+", default=[], choices=list(map(name_of, IDS)), metavar="WORLD")
    parser.add_argument("--only", nargs="+", default=list(map(name_of, IDS)), metavar="WORLD")
    parser.add_argument("--runs", type=Path, default=Path("runs/learning"))
    parser.add_argument("--workers", type=int, default=2)
    options, file = parser.parse_args(), RESULTS / "baselines.json"
    stored = json.loads(file.read_text())["rows"] if file.exists() else []
    rows = {
        (row["env"], row["setting"], row["seed"]): row for row in stored if name_of(row["env"]) not in options.again
    }
    order = [job for env_id in IDS for job in wanted(env_id)]
    missing = [job for job in order if job not in rows and name_of(job[0]) in options.only]
    for job, row in zip(
        missing, run_jobs(lambda job: row_of(options.runs, *job), missing, options.workers), strict=True
    ):
        rows[job] = row
        save("baselines", [rows[each] for each in order if each in rows], "torch", "stable-baselines3", "sb3-contrib")
        print(*job, flush=True)


if __name__ == "__main__":
    main()
