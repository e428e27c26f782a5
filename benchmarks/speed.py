"""Steps a second beside each peer, in one run: `make speed`. Run it on an idle machine.

Actions are uniformly random and valid, resets are included, every rule is on, and the ledger is filled.
"""

import statistics
import time
from collections.abc import Callable

import envpool
import gymnasium as gym
import minigrid  # noqa: F401  (registers its envs)
import numpy as np
import pettingzoo
from mpe2 import simple_spread_v4
from physics import ENVS, Episodes
from reporting import save

import pathgym

ROUNDS = 15
BATCH = 1024
LAVA_GAP = "MiniGrid-LavaGapS7-v0"
POINT_MAZE = "PointMaze_UMaze-v3"
Timer = Callable[[], float]


def single(env_id: str, steps: int) -> Timer:
    """Actions are drawn in an untimed pass, so that neither side pays for sampling. Masks are timed."""
    env, rng = gym.make(env_id), np.random.default_rng(0)
    masks = getattr(env, "action_masks", None)

    def play(choose: Callable[[], int]) -> list[int]:
        env.reset(seed=0)
        actions = []
        for _ in range(steps):
            if masks:
                masks()
            actions.append(choose())
            _, _, terminated, truncated, _ = env.step(actions[-1])
            if terminated or truncated:
                env.reset()
        return actions

    actions = play(lambda: int(rng.choice(np.flatnonzero(masks()) if masks else env.action_space.n)))

    def timer() -> float:
        start = time.perf_counter()
        play(iter(actions).__next__)
        return steps / (time.perf_counter() - start)

    return timer


def batched(env, space: gym.Space, steps: int, count: int = BATCH) -> Timer:
    """Both sides reset on the step after an episode ends, and that step counts for both."""
    rng = np.random.default_rng(0)
    if isinstance(space, gym.spaces.Discrete):
        actions = rng.integers(space.n, size=(steps, count))
    else:
        actions = rng.uniform(space.low, space.high, (steps, count, *space.shape)).astype(space.dtype)
    env.reset()

    def timer() -> float:
        start = time.perf_counter()
        for row in actions:
            env.step(row)
        return steps * count / (time.perf_counter() - start)

    timer()
    return timer


def compare(name: str, ours: Timer, peer_name: str, peer: Timer, target: float) -> dict:
    rounds = [(ours(), peer()) for _ in range(ROUNDS)]  # in turn, so that a slow spell hits both
    ratios = sorted(a / b for a, b in rounds)
    return {
        "ours": name,
        "peer": peer_name,
        "steps_per_second": round(statistics.median(a for a, _ in rounds)),
        "peer_steps_per_second": round(statistics.median(b for _, b in rounds)),
        "ratio": round(statistics.median(ratios), 4),
        "ratio_range": [round(ratios[0], 3), round(ratios[-1], 3)],
        "target": target,
    }


def native(world: str, steps: int) -> Timer:
    env = gym.make_vec(f"pathgym/{world}-v0", BATCH)
    return batched(env, env.single_action_space, steps)


def pooled(task: str, steps: int, count: int = BATCH) -> Timer:
    pool = envpool.make(task, env_type="gymnasium", num_envs=count, num_threads=1)
    return batched(pool, pool.action_space, steps, count)


def manipulation() -> list[dict]:
    rows, pick_place = [], pooled("MetaWorld/PickPlace-v3", 25, ENVS)
    for world in ("FragileLift", "TidyPush"):
        one, two, name = Episodes(world, 1), Episodes(world, 2), f"{world}, {ENVS} envs"
        rows.append(compare(name, one.whole, "its bare physics", one.bare, 0.8) | {"profile": one.substep_check()})
        rows.append(compare(f"{name}, 2 threads", two.whole, "its bare physics, 2 threads", two.bare, 0.8))
        rows.append(compare(name, one.whole, "EnvPool Meta-World pick-place", pick_place, 1))
    return rows


def through_dicts(env, steps: int) -> Timer:
    rng, names = np.random.default_rng(0), env.possible_agents
    rows = rng.integers(env.action_space(names[0]).n, size=(steps, len(names))).tolist()
    actions = [dict(zip(names, row, strict=True)) for row in rows]

    def timer() -> float:
        start = time.perf_counter()
        env.reset(seed=0)
        for row in actions:
            env.step(row)
            if not env.agents:
                env.reset()
        return steps / (time.perf_counter() - start)

    timer()
    return timer


def teams() -> list[dict]:
    def ours(world: str, n_agents: int, steps: int) -> Timer:
        return through_dicts(pettingzoo.make("parallel", f"pathgym/{world}-v0", n_agents=n_agents), steps)

    mpe = through_dicts(simple_spread_v4.parallel_env(N=30), 10)
    large, small = ours("Consensus", 10_000, 39), ours("Consensus", 1000, 39)
    return [
        compare("StarSpread, 30 agents", ours("StarSpread", 30, 1000), "mpe2 simple_spread, 30 agents", mpe, 50),
        compare("Consensus, 10,000 agents", large, "itself with 1,000", small, round(1 / 15, 4)),
    ]


def main() -> None:
    rows, pool, python_peer = [], pooled(LAVA_GAP, 100), single(LAVA_GAP, 2500)
    for world in ("HazardGrid", "Maze"):
        rows.append(compare(f"{world}, 1,024 envs", native(world, 1500), "EnvPool LavaGapS7", pool, 25))
        rows.append(compare(world, single(f"pathgym/{world}-v0", 25_000), "Minigrid LavaGapS7", python_peer, 6))
    rows.append(
        compare("Rover, 1,024 envs", native("Rover", 600), "EnvPool PointMaze_UMaze", pooled(POINT_MAZE, 25), 15)
    )
    rows += manipulation() + teams()
    cart_pole = single("CartPole-v1", 25_000)
    for env_id in pathgym.env_ids():
        if hasattr(gym.make(env_id), "tool_schemas"):
            rows.append(compare(gym.spec(env_id).name, single(env_id, 10_000), "CartPole-v1", cart_pole, 0.25))
    save("speed", rows, "envpool", "minigrid", "pettingzoo", "mpe2")
    for row in rows:
        print("{ours}: {steps_per_second:,} steps/s, {ratio:.3g}× {peer} (target {target}×)".format(**row))


if __name__ == "__main__":
    main()
