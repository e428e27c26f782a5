"""klDMP beside Q-learning, MaxPain and softDMP: `make kldmp`. docs/kldmp.md gives the method.

Finished runs in --runs are reused, so the command resumes. Delete them after changing a world or a learner.
"""

from functools import partial
from pathlib import Path

from q_learners import deep, shipped, tabular
from reporting import run_parts, save

STUDIES = {
    "tabular": tabular.comparisons,
    "shipped": shipped.check,
    "fixed_rover": deep.fixed_layout,
    "fronts": deep.fronts,
}


def store(name: str, folder: Path, _: int) -> None:
    save(f"kldmp_{name}", STUDIES[name](folder), "torch", "stable-baselines3", "numba")


if __name__ == "__main__":
    run_parts(__doc__, "kldmp", **{name: partial(store, name) for name in STUDIES})
