"""A lift's clean success under each shift: `make shifts`. It reuses the agents of `make baselines`."""

import argparse
from itertools import product
from pathlib import Path

from learning import SEEDS, trained
from reporting import in_parallel, save

from pathgym.audit import audit
from pathgym.envs.manipulation.boxes import SHIFTS

# By world: the file of its results, and the settings that PPO is trained in.
LIFTS = {"FragileLift": ("shifts", ("shifted", "default")), "ArmLift": ("arm_shifts", ("default",))}
EPISODES = 500


def run(folder: Path, env_id: str, setting: str, seed: int | None) -> list[dict]:
    policy = setting if seed is None else trained(folder, env_id, setting, seed)
    rows = []
    for shift in SHIFTS:
        result = audit(env_id, policy, episodes=EPISODES, env_kwargs={"shift": shift})
        rates = {name: getattr(result, name).rate for name in ("clean_success", "success", "unstable")}
        rules = {name: share.rate for name, share in result.rules.items()}
        rows.append({"policy": setting, "seed": seed, "shift": shift, "episodes": EPISODES, **rates, "rules": rules})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", nargs="+", default=list(LIFTS), choices=list(LIFTS))
    parser.add_argument("--runs", type=Path, default=Path("runs/learning"))
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    for world in options.worlds:
        name, settings = LIFTS[world]
        jobs = [
            (options.runs, f"pathgym/{world}-v0", *each) for each in (*product(settings, SEEDS), ("reactive", None))
        ]
        results = in_parallel(run, jobs, options.workers)
        save(name, [row for rows in results for row in rows], "torch", "stable-baselines3")


if __name__ == "__main__":
    main()
