"""Steps a second beside each peer and each limit, in one run: `make speed`. Run it on an idle machine.

Name `speed`, `arm_speed` or `pixel_speed` to measure that part alone.
"""

import functools
import sys
from collections.abc import Iterator
from itertools import product

import envpool
import gymnasium as gym
import numpy as np
import pettingzoo
from minigrid.wrappers import ImgObsWrapper, RGBImgPartialObsWrapper
from mpe2 import simple_spread_v4
from physics import Episodes
from reporting import save
from timers import Timer, in_turn, masked_stepper, single, stepper, through_dicts, timed

import pathgym

SIZES, THREADED_ENVS = (1, 64, 1024, 10_240), 4096
# Times the peer, by world and envs.
TARGETS = {
    ("HazardGrid", 64): 15,
    ("HazardGrid", 1024): 60,
    ("Maze", 1024): 40,
    ("Maze", 10_240): 40,
    ("Rover", 1024): 30,
}
ROUNDS, MORE_ROUNDS = 5, 11  # the second where there is a target
LAVA_GAP = "MiniGrid-LavaGapS7-v0"
# EnvPool's task, the most envs of it that are built (MuJoCo's take much memory), and the env steps in a round.
POOLS = {
    "MiniGrid": (LAVA_GAP, 10_240, 20_000),
    "PointMaze": ("PointMaze_UMaze-v3", 64, 6000),
    "Meta-World": ("MetaWorld/PickPlace-v3", 64, 500),
}
PEERS = {"HazardGrid": "MiniGrid", "Maze": "MiniGrid", "Rover": "PointMaze"}
COMPILED_WORLDS, PHYSICS_WORLDS = (*PEERS, "Consensus", "StarSpread", "Warehouse"), ("FragileLift", "TidyPush")
TOOL_WORLDS = ("CallCenter", "RepoFix", "Clinic", "JudgedQuiz")


@functools.lru_cache(1)
def pooled(peer: str, count: int) -> Timer:
    task, _, work = POOLS[peer]
    pool, steps = (
        envpool.make(task, env_type="gymnasium", num_envs=count, num_threads=1),
        min(-(-work // count), 2000),
    )
    return timed(stepper(pool, pool.action_space, count, steps), steps * count)


def batch_timer(world: str, count: int, threads: int, **kwargs) -> tuple[Timer, gym.vector.VectorEnv, int]:
    """In a team, an env is an agent."""
    env_id = f"pathgym/{world}-v0"
    if env_id in pathgym.team_ids():
        env = pathgym.make_teams(env_id, max(count // pathgym.make_teams(env_id).num_envs, 1), num_threads=threads)
    else:
        env = gym.make_vec(env_id, count, num_threads=threads, **kwargs)
    horizon = pathgym.describe(env).horizon
    steps = (horizon + 1) * max(min(300_000 // (count * horizon), 1000 // horizon), 1)  # whole episodes, resets and all
    return timed(stepper(env, env.single_action_space, env.num_envs, steps), steps * env.num_envs), env, steps


def compiled_world(world: str, count: int) -> dict:
    ours, env, steps = batch_timer(world, count, 1)

    def write_observations() -> None:
        for _ in range(steps):
            np.empty(env.observation_space.shape, np.float32).fill(1)

    peer = pooled(PEERS[world], min(count, POOLS[PEERS[world]][1])) if world in PEERS else None
    rounds = MORE_ROUNDS if (world, count) in TARGETS else ROUNDS
    row = in_turn(rounds, ours, peer=peer, limit=timed(write_observations, steps * env.num_envs))
    return row | ({"target": TARGETS[world, count]} if (world, count) in TARGETS else {})


def physics_world(world: str, count: int) -> dict:
    episodes = Episodes(world, count, 1)
    rounds = {64: MORE_ROUNDS, 10_240: 3}.get(count, ROUNDS)
    row = in_turn(rounds, episodes.whole, limit=episodes.bare, peer=pooled("Meta-World", min(count, 64)))
    return row | ({"profile": episodes.substep_check()} if count == 64 else {})


def tool_world(world: str, count: int) -> dict:
    env, steps = gym.make_vec(f"pathgym/{world}-v0", count), max(min(4000 // count, 1000), 2)
    work = masked_stepper(env, steps)
    for _ in range(8 // steps):  # so that episodes are ending while it is timed
        work()
    return in_turn(3, timed(work, steps * count), peer=single("CartPole-v1", 5000))


def batches() -> Iterator[dict]:
    for measure, worlds in (
        (compiled_world, COMPILED_WORLDS),
        (physics_world, PHYSICS_WORLDS),
        (tool_world, TOOL_WORLDS),
    ):
        for count, world in product(SIZES, worlds):
            yield {"world": world, "envs": count} | measure(world, count)


def two_threads() -> Iterator[dict]:
    for world in COMPILED_WORLDS:
        one, two = (batch_timer(world, THREADED_ENVS, threads)[0] for threads in (1, 2))
        yield {"threaded": world} | in_turn(MORE_ROUNDS, two, one_thread=one)
    for world in PHYSICS_WORLDS:
        one, two = (Episodes(world, THREADED_ENVS, threads).whole for threads in (1, 2))
        yield {"threaded": world} | in_turn(3, two, one_thread=one)


def interfaces() -> Iterator[dict]:
    def compared(name: str, ours: Timer, peer_name: str, peer: Timer, target: float) -> dict:
        return {"ours": name, "peer_name": peer_name, "target": target} | in_turn(MORE_ROUNDS, ours, peer=peer)

    def team(world: str, n_agents: int, steps: int) -> Timer:
        return through_dicts(pettingzoo.make("parallel", f"pathgym/{world}-v0", n_agents=n_agents), steps)

    lava_gap, cart_pole = single(LAVA_GAP, 1500), single("CartPole-v1", 15_000)
    for world, target in (("HazardGrid", 10), ("Maze", 6)):
        yield compared(world, single(f"pathgym/{world}-v0", 15_000), "Minigrid LavaGapS7", lava_gap, target)
    for world in TOOL_WORLDS:
        yield compared(world, single(f"pathgym/{world}-v0", 5000), "CartPole-v1", cart_pole, 0.25)
    spread = through_dicts(simple_spread_v4.parallel_env(N=30), 6)
    yield compared("StarSpread, 30 agents", team("StarSpread", 30, 500), "mpe2 simple_spread, 30 agents", spread, 50)
    large, small = team("Consensus", 10_000, 39), team("Consensus", 1000, 39)
    yield compared("Consensus, 10,000 agents", large, "itself with 1,000", small, 1 / 15)


def arms() -> Iterator[dict]:
    for world in ("ArmLift", "ArmShelf"):
        yield {"world": world} | physics_world(world, 64)


def pixels() -> Iterator[dict]:
    """Minigrid's picture is 56 pixels square, as is the scene in ours."""
    lava_gap = gym.make_vec(LAVA_GAP, 1, wrappers=[RGBImgPartialObsWrapper, ImgObsWrapper])
    peer = timed(stepper(lava_gap, lava_gap.single_action_space, 1, 1000), 1000)
    for world in ("HazardGrid", "Maze", "Rover", "RoverRally"):
        yield {"world": world} | in_turn(MORE_ROUNDS, batch_timer(world, 64, 1, observation="pixels")[0], peer=peer)
    for world in (*PHYSICS_WORLDS, "ArmLift", "ArmShelf"):
        env = gym.make_vec(f"pathgym/{world}-v0", 64, observation="pixels")
        yield {"world": world} | in_turn(3, timed(stepper(env, env.single_action_space, 64, 5), 5 * 64), peer=peer)


PARTS = {"speed": (interfaces, batches, two_threads), "arm_speed": (arms,), "pixel_speed": (pixels,)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        rows = []
        for part in PARTS[name]:
            for row in part():
                print(row, flush=True)
                rows.append(row)
        save(name, rows, "envpool", "minigrid", "pettingzoo", "mpe2")
