"""Timers for the MuJoCo worlds: each beside its own bare physics, and where the rest of its time goes."""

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
        self.env.reset(seed=0)
        self.rows, self.simulator = self.env.unwrapped.batch.rows, self.world._simulator(count)
        self.first_states = self.rows.states.copy()
        self.controls = np.array([self._controls(row) for row in self.actions])
        self.whole()

    def _controls(self, actions: np.ndarray) -> np.ndarray:
        """It takes the step, since an arm's controls depend on its pose."""
        self.env.step(actions)
        return self.simulator.batch.bind("ctrl").copy()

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

    def _rewind(self) -> None:
        """Puts the first states into MuJoCo's batch."""
        self.rows.states[:] = self.first_states
        self.simulator.advance(self.first_states.copy(), self.actions[0])  # builds the bodies
        batch = self.simulator.batch
        batch.state[:] = self.rows.of_states("mujoco_state")
        for name in ("qpos", "qvel", "act"):
            batch.bind(name)[:] = self.rows.of_states(name)

    def bare(self) -> float:
        self._rewind()
        batch = self.simulator.batch
        controls, start = batch.bind("ctrl"), time.perf_counter()
        for row in self.controls:
            controls[:] = row
            batch.step(nstep=self.world.substeps)
        return self._rate(time.perf_counter() - start)

    def substep_check(self) -> dict:
        """Microseconds an env step: the bare physics, what recording every substep adds, and the verdicts on them.

        The verdicts are all the rest of a step, the ledger and the observation included.
        """
        rows, batch, rounds = self.rows, self.simulator.batch, []
        for _ in range(5):
            self._rewind()
            for actions, controls in zip(self.actions, self.controls, strict=True):
                batch.ctrl, clock = controls, [time.perf_counter()]
                batch.step(nstep=self.world.substeps)
                clock.append(time.perf_counter())
                self.simulator.advance(rows.states, actions)  # the same step again, from the worlds' own states
                clock.append(time.perf_counter())
                bare, recorded = np.diff(clock) * 1e6 / self.count
                rounds.append({"physics": bare, "recording": recorded - bare, "verdicts": self._verdicts(actions)})
        return {part: round(statistics.median(each[part] for each in rounds), 2) for part in rounds[0]}

    def _verdicts(self, actions: np.ndarray) -> float:
        """Times a step that leaves out the physics. It is then undone."""
        rows, saved = self.rows, self.rows.save()
        self.world._simulate, start = None, time.perf_counter()
        self.env.step(actions)
        seconds = time.perf_counter() - start
        del self.world._simulate
        rows.load(saved)
        return seconds * 1e6 / self.count
