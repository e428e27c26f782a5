"""Timers for the MuJoCo worlds: each beside its own bare physics, and where the rest of its time goes."""

import copy
import statistics
import time

import gymnasium as gym
import numpy as np

ENVS = 64


class Episodes:
    """One episode of random actions for each member, the same every time, so that each timer does the same physics."""

    def __init__(self, world: str, threads: int) -> None:
        self.env = gym.make_vec(f"pathgym/{world}-v0", ENVS, num_threads=threads)
        self.world = self.env.unwrapped.world
        shape = (self.world.horizon, ENVS, *self.env.single_action_space.shape)
        self.actions = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
        self.controls = self.actions @ self.world.gearing
        self.env.reset(seed=0)
        self.first_state = copy.deepcopy(self.env.unwrapped._state)
        self.simulator = self.world.simulator(ENVS)
        self.whole()

    def _rate(self, start: float) -> float:
        return self.world.horizon * ENVS / (time.perf_counter() - start)

    def whole(self) -> float:
        """The env as users step it. The time includes a reset that gives every member another instance."""
        self.env.reset(seed=ENVS)
        self.env.step(self.actions[0])
        start = time.perf_counter()
        self.env.reset(seed=0)
        for row in self.actions:
            self.env.step(row)
        return self._rate(start)

    def _physics(self, step) -> float:
        batch = self.simulator.batch
        self.simulator.advance(copy.deepcopy(self.first_state), np.ones(ENVS, np.bool_))  # builds the bodies
        for name in ("qpos", "qvel", "act", "qacc_warmstart"):
            batch.bind(name)[:] = self.first_state[name]
        start = time.perf_counter()
        for row in self.controls:
            self.simulator.controls[:] = row
            step(batch)
        return self._rate(start)

    def bare(self) -> float:
        return self._physics(lambda batch: batch.step(nstep=self.world.substeps))

    def substep_check(self) -> dict:
        """Microseconds an env step: the bare physics, what recording every substep adds, and the verdicts on them."""
        simulator, state, everyone = self.simulator, copy.deepcopy(self.first_state), np.ones(ENVS, np.bool_)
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
            self.world.judge(state, simulator.readings, everyone, ~everyone, *self.world._new_outputs(ENVS))
            clock.append(time.perf_counter())
            bare, _, recorded, judged = np.diff(clock) * 1e6 / ENVS
            rounds.append({"physics": bare, "recording": recorded - bare, "verdicts": judged})
        return {part: round(statistics.median(each[part] for each in rounds), 2) for part in rounds[0]}
