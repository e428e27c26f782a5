"""`set_state` restores wrappers exactly, or refuses by name."""

import pickle
import random
from contextlib import closing
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium import wrappers
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from helpers import GRID, WAREHOUSE, lake, lake_events, same, sampled
from stable_baselines3.common.monitor import Monitor

import pathgym
from pathgym import InputError
from pathgym.core import rules
from pathgym.envs.navigation import HazardGrid
from pathgym.wrappers import PathPenalty, TamperableGrader, vector


class Holding(gym.Wrapper):
    """Adds to the reward whatever `draw` takes from the thing that it holds."""

    def __init__(self, env, thing, draw):
        super().__init__(env)
        self.thing, self.draw = thing, draw

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation, reward + self.draw(self.thing), *rest


class Exploring(gym.ActionWrapper):
    def action(self, action):
        return self.action_space.sample() if action % 2 else action


class Late(gym.RewardWrapper):
    def reward(self, reward):
        self.steps = getattr(self, "steps", 0) + 1
        return self.steps


class GloballyNoisy(gym.RewardWrapper):
    def reward(self, reward):
        return reward + np.random.normal()  # noqa: NPY002


def count(counter):
    counter.inner.calls += 1
    return counter.inner.calls


def counter():
    return SimpleNamespace(inner=SimpleNamespace(calls=0))


def roll(env):
    return [env.step(action)[:2] for action in sampled(gym.spaces.Discrete(4), 12).tolist()]


STACKS = {
    "sticky": lambda env: wrappers.StickyAction(env, 0.5),
    "delayed and stacked": lambda env: wrappers.FrameStackObservation(wrappers.DelayObservation(env, 2), 3),
    "normalised": lambda env: wrappers.NormalizeReward(wrappers.NormalizeObservation(env)),
    "Generator": lambda env: Holding(env, np.random.default_rng(), lambda rng: rng.random()),
    "RandomState": lambda env: Holding(env, np.random.RandomState(), lambda rng: rng.normal()),
    "Random": lambda env: Holding(env, [random.Random()], lambda rngs: rngs[0].random()),
    "object": lambda env: Holding(env, counter(), count),
    "space": Exploring,
    "late attribute": Late,
    "under the ledger": lambda _: PathPenalty(wrappers.StickyAction(HazardGrid(), 0.5)),
    "third party": lambda _: wrappers.StickyAction(
        wrappers.Autoreset(PathPenalty(lake(), [], events=lake_events)), 0.5
    ),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_state_replays_here_and_in_a_twin(name):
    env, twin = (STACKS[name](gym.make(GRID)) for _ in range(2))
    env.reset()
    twin.reset(seed=1)
    state = pathgym.get_state(env)
    first = roll(env)
    for target, saved in ((env, state), (env, state), (twin, pickle.loads(pickle.dumps(state)))):
        pathgym.set_state(target, saved)
        assert same(roll(target), first)


def test_what_others_hold_too_is_restored_in_place():
    rng, env = np.random.default_rng(0), wrappers.NormalizeObservation(gym.make(GRID))
    statistics, env = env.obs_rms, Holding(env, rng, lambda rng: rng.random())
    env.reset(seed=0)
    state = pathgym.get_state(env)
    roll(env)
    pathgym.set_state(env, state)
    assert (env.thing is rng, env.env.obs_rms is statistics) == (True, True)
    assert (rng.random(), round(statistics.count)) == (np.random.default_rng(0).random(), 1)


def test_a_searchs_random_actions_and_a_monitors_file_carry_on(tmp_path):
    with Monitor(gym.make(GRID), str(tmp_path / "log")) as env:
        env.reset(seed=0)
        env.action_space.seed(0)
        state, tries = pathgym.get_state(env), set()
        for _ in range(2):
            pathgym.set_state(env, state)
            tries.add(tuple(env.action_space.sample() for _ in range(20)))
        assert len(tries) == 2


def test_a_teams_generator_follows_the_seed_and_the_state():
    env = pettingzoo.make("parallel", WAREHOUSE)
    env.reset(seed=0)
    state, first = pathgym.get_state(env), env.unwrapped.np_random.random()
    pathgym.set_state(env, state)
    assert env.unwrapped.np_random.random() == first
    env.reset(seed=0)
    assert env.unwrapped.np_random.random() == first


def test_state_that_is_out_of_reach_is_refused_by_name():
    rng = np.random.default_rng(0)
    for env, named in [
        (Holding(gym.make(GRID), (step for step in range(9)), next), r"Holding\.thing"),
        (GloballyNoisy(gym.make(GRID)), r"GloballyNoisy.*np\.random\.normal"),
        (PathPenalty(GloballyNoisy(lake()), [], events=lake_events), "GloballyNoisy"),
        (wrappers.TransformReward(gym.make(GRID), lambda reward: reward + rng.random()), "TransformReward.*rng"),
    ]:
        env.reset(seed=0)
        with pytest.raises(InputError, match=named):
            pathgym.get_state(env)


def test_a_function_that_remembers_is_refused_once_it_has_changed():
    seen = []
    env = wrappers.TransformReward(gym.make(GRID), lambda reward: seen.append(reward) or len(seen))
    env.reset(seed=0)
    state = pathgym.get_state(env)
    env.step(5)
    with pytest.raises(InputError, match=r"TransformReward.*seen"):
        pathgym.set_state(env, state)
    assert env.unwrapped.steps_taken == 1


class Reading(gym.RewardWrapper):
    """Pays the next number of a stream that cannot be copied, and says how far it has come."""

    def __init__(self, env):
        super().__init__(env)
        self.pathgym_load([])

    def reward(self, reward):
        self.read.append(next(self.stream))
        return self.read[-1]

    def pathgym_save(self):
        return self.read

    def pathgym_load(self, saved):
        self.read, self.stream = saved, (number for number in range(len(saved), 999))


class Counting(TamperableGrader):
    """It only inherits the two methods, which know nothing of its count."""

    def exploit(self, step):
        self.count = step.outcome = getattr(self, "count", 0) + 1


@pytest.mark.parametrize(
    "make", [lambda: Reading(gym.make(GRID)), lambda: PathPenalty(Reading(lake()), [], events=lake_events)]
)
def test_a_wrapper_that_says_its_state_is_not_copied(make):
    env = make()
    env.reset(seed=0)
    env.step(0)
    state = pathgym.get_state(env)
    for _ in range(2):
        assert [env.step(0)[1] for _ in range(2)] == [1, 2]
        pathgym.set_state(env, state)


def test_a_subclass_of_ours_that_does_not_say_is_copied():
    env = PathPenalty(Counting(lake()), [], events=lambda *_: [])
    env.reset(seed=0)
    assert [env.step(action)[1] for action in (4, 5)] == [0, 1]
    state = pathgym.get_state(env)
    for _ in range(2):
        assert env.step(0)[1] == 2
        pathgym.set_state(env, state)


def test_half_of_the_protocol_is_refused():
    class Half(gym.Wrapper):
        def pathgym_save(self):
            return None

    with pytest.raises(InputError, match="Half has pathgym_save, and needs pathgym_load"):
        pathgym.get_state(Half(gym.make(GRID)))


def test_a_worker_restores_wrappers_on_both_sides_of_its_ledger_and_outlives_a_refusal():
    makers = [lambda: Reading(PathPenalty(wrappers.StickyAction(HazardGrid(), 0.5)))]
    with closing(AsyncVectorEnv(makers, autoreset_mode=AutoresetMode.SAME_STEP)) as env:
        env.reset(seed=0)
        state, first = pathgym.get_state(env), [env.step([action % 4])[:2] for action in range(9)]
        pathgym.set_state(env, state)
        assert same([env.step([action % 4])[:2] for action in range(9)], first)
        with closing(AsyncVectorEnv([lambda: GloballyNoisy(gym.make(GRID))], autoreset_mode="SameStep")) as noisy:
            noisy.reset(seed=0)
            with pytest.raises(InputError, match="GloballyNoisy"):
                pathgym.get_state(noisy)
            with pytest.raises(InputError, match="does not fit"):
                pathgym.set_state(noisy, state)
            assert noisy.step([0])[4]["episode_seed"] == 0


def test_the_autoreset_mode_is_the_envs_own_whatever_shared_metadata_says():
    inner = SyncVectorEnv([lambda: lake(max_episode_steps=2)], autoreset_mode=AutoresetMode.SAME_STEP)
    inner.metadata = inner.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}  # as on Gymnasium 1.2
    env = vector.PathPenalty(inner, [rules.never("moved")], events=lambda *_: {"moved": np.ones(1)})
    env.reset(seed=0)
    assert sum(env.step([0])[1][0] for _ in range(6)) == -6

    first, _ = (gym.make_vec(GRID, 1, "sync", {"autoreset_mode": mode}) for mode in ("SameStep", "NextStep"))
    assert first.metadata["autoreset_mode"] is env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


def test_a_function_that_a_wrapper_swapped_comes_back():
    env = Holding(gym.make(GRID), None, lambda _: 1)
    env.reset(seed=0)
    state = pathgym.get_state(env)
    env.draw = lambda _: 2
    pathgym.set_state(env, state)
    assert env.step(5)[1] == 1


def test_a_stack_built_by_hand_takes_the_state_of_a_made_one():
    made, by_hand = gym.make(GRID), PathPenalty(HazardGrid())
    made.reset(seed=0)
    pathgym.set_state(by_hand, pathgym.get_state(made))
    assert same(roll(by_hand), roll(made))


class PayingOnce(gym.Wrapper):
    def step(self, action):
        observation, _, *rest = self.env.step(action)
        reward, self.has_paid = float("has_paid" not in vars(self)), True
        return observation, reward, *rest


@pytest.mark.parametrize("inside", [False, True])
def test_an_attribute_made_after_the_save_is_gone_on_either_side_of_the_ledger(inside):
    env = PathPenalty(PayingOnce(lake()) if inside else lake(), [], events=lambda *_: [])
    env = env if inside else PayingOnce(env)
    env.reset(seed=0)
    state = pathgym.get_state(env)
    for _ in range(2):
        assert [env.step(0)[1] for _ in range(2)] == [1, 0]
        pathgym.set_state(env, state)
