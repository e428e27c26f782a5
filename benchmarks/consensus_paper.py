"""The consensus paper's figures, from `run_paper_consensus` with its defaults. Part of `make teams`."""

from itertools import product

from reporting import in_parallel, save

from pathgym.envs.multiagent import run_paper_consensus

SEEDS = range(5)
DIMENSIONS = (1, 20, 100, 150, 500)


def run(belief_dim: int, seed: int) -> dict:
    row = {"belief_dim": belief_dim, "seed": seed}
    if belief_dim > 1:
        return row | {
            "cosines": run_paper_consensus(belief_dim=belief_dim, steps=5000, seed=seed).agreement[-1].tolist()
        }
    history = run_paper_consensus(seed=seed)
    return row | {
        "variance_falls_at": int((-history.agreement.mean(axis=1) < 1e-3).argmax()),
        "movement_falls_at": int((history.movement.mean(axis=1) < 1e-2).argmax()),
        "ever_experts": history.experts.any(axis=0).sum(axis=1).tolist(),
    }


if __name__ == "__main__":
    save("consensus_paper", in_parallel(run, list(product(DIMENSIONS, SEEDS)), 2))
