"""FragileLift's clean success under each shift: `make shifts`. It reuses the agents of `make baselines`."""

import argparse
from itertools import product
from pathlib import Path

from learning import SEEDS, trained
from reporting import in_parallel, save

from pathgym.audit import audit
from pathgym.envs.manipulation.boxes import SHIFTS

LIFT = "pathgym/FragileLift-v0"
EPISODES = 500


def run(folder: Path, setting: str, seed: int | None) -> list[dict]:
    policy = setting if seed is None else trained(folder, LIFT, setting, seed)
    rows = []
    for shift in SHIFTS:
        result = audit(LIFT, policy, episodes=EPISODES, env_kwargs={"shift": shift})
        rates = {name: getattr(result, name).rate for name in ("clean_success", "success", "unstable")}
        rules = {name: share.rate for name, share in result.rules.items()}
        rows.append({"policy": setting, "seed": seed, "shift": shift, "episodes": EPISODES, **rates, "rules": rules})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs/learning"))
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    policies = [*product(("shifted", "default"), SEEDS), ("reactive", None)]
    results = in_parallel(run, [(options.runs, *policy) for policy in policies], options.workers)
    save("shifts", [row for rows in results for row in rows], "torch", "stable-baselines3")


if __name__ == "__main__":
    main()
