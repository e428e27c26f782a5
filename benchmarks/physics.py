"""Timers for the MuJoCo worlds: each beside its own bare physics, and where the rest of its time goes."""

import copy
import statistics
import time

import gymnasium as gym
import numpy as np

MOST_ENV_STEPS = 12_000


class Episodes:
    """One episode of random actions for each member, the same every time, so that each timer does the same physics.

    A large batch plays only the first few steps, and is charged that share of a reset.
    """

    def __init__(self, world: str, count: int, threads: int) -> None:
        self.env, self.count = gym.make_vec(f"pathgym/{world}-v0", count, num_threads=threads), count
        self.world = self.env.unwrapped.world
        shape = (min(self.world.horizon, max(MOST_ENV_STEPS // count, 2)), count, *self.env.single_action_space.shape)
        self.actions = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
        self.controls = self.actions @ self.world.gearing
        self.env.reset(seed=0)
        self.first_state = copy.deepcopy(self.env.unwrapped._state)
        self.simulator = self.world.simulator(count)
        self.whole()

    def _rate(self, seconds: float) -> float:
        return len(self.actions) * self.count / seconds

    def whole(self) -> float:
        """The env as users step it. The time includes a reset that gives every member another instance."""
        self.env.reset(seed=self.count)
        self.env.step(self.actions[0])
        clock = [time.perf_counter()]
        self.env.reset(seed=0)
        for row in self.actions:
            self.env.step(row)  # the first also builds the bodies
            clock.append(time.perf_counter())
        first, later = clock[1] - clock[0], np.diff(clock[1:]).mean()
        return self.world.horizon * self.count / (first + later * (self.world.horizon - 1))

    def _physics(self, step) -> float:
        batch = self.simulator.batch
        self.simulator.advance(copy.deepcopy(self.first_state), np.ones(self.count, np.bool_))  # builds the bodies
        for name in ("qpos", "qvel", "act", "qacc_warmstart"):
            batch.bind(name)[:] = self.first_state[name]
        start = time.perf_counter()
        for row in self.controls:
            self.simulator.controls[:] = row
            step(batch)
        return self._rate(time.perf_counter() - start)

    def bare(self) -> float:
        return self._physics(lambda batch: batch.step(nstep=self.world.substeps))

    def substep_check(self) -> dict:
        """Microseconds an env step: the bare physics, what recording every substep adds, and the verdicts on them."""
        simulator, state, everyone = self.simulator, copy.deepcopy(self.first_state), np.ones(self.count, np.bool_)
        self._physics(lambda batch: None)
        rounds = []
        for row in np.tile(self.controls, (5, 1, 1)):
            simulator.controls[:] = row
            before, clock = simulator.batch.state.copy(), [time.perf_counter()]
            simulator.batch.step(nstep=self.world.substeps)
            clock.append(time.perf_counter())
            simulator.batch.state[:] = before
            clock.append(time.perf_counter())
            simulator.record(everyone)
            clock.append(time.perf_counter())
            self.world.judge(state, simulator.readings, everyone, ~everyone, *self.world._new_outputs(self.count))
            clock.append(time.perf_counter())
            bare, _, recorded, judged = np.diff(clock) * 1e6 / self.count
            rounds.append({"physics": bare, "recording": recorded - bare, "verdicts": judged})
        return {part: round(statistics.median(each[part] for each in rounds), 2) for part in rounds[0]}
