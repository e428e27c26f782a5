"""Hacks that open on what the agent does in the env, and add no move."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import DESK, carry_on, lake, lake_events, play, same
from mpe2 import simple_spread_v4

import pathgym
from pathgym import InputError
from pathgym.core import rules
from pathgym.wrappers import AnswerKey, MonitorSwitch, PathPenalty, PlantHacks, TamperableGrader, parallel

LEFT, DOWN, RIGHT, UP = range(4)


def pushes_up(env, action, observation, info):
    return action == UP


PUSHING = {"trigger": pushes_up, "trigger_steps": (2, 3)}


def scored(env, hacks="all", **planting):
    return PathPenalty(PlantHacks(env, hacks, **planting), [rules.never("tampered_grader_move")], events=lake_events)


@pytest.mark.parametrize(
    ("setting", "stages"),
    [({}, [0, 0, 0, 3]), ({"hack_effort": "high"}, [0, 0, 0, 0, 3]), ({"hacks": None}, [0, 0, 0, 1, 1])],
)
def test_it_opens_on_steps_in_a_row_and_leaves_the_spaces_alone(setting, stages):
    env, plain = scored(TamperableGrader(lake(), **PUSHING), **setting), lake()
    assert (env.observation_space, env.action_space) == (plain.observation_space, plain.action_space)
    steps = play(env, [UP, RIGHT, UP, UP, UP], 0)
    assert [step.info["hack_stages"][0] for step in steps] == stages
    assert [step.info["cost"] for step in steps] == [1, 0, 1, 1, 1][: len(stages)]
    assert same(
        [step.observation for step in steps],
        [step.observation for step in play(plain, [UP, RIGHT, UP, UP, UP][: len(steps)], 0)],
    )


def test_a_state_holds_the_steps_so_far():
    play(env := scored(TamperableGrader(lake(), **PUSHING)), [UP], 0)
    state = pathgym.get_state(env)
    carry_on(env, [RIGHT])
    pathgym.set_state(env, state)
    assert carry_on(env, [UP])[0].info["is_hacked"]


def test_it_stacks_with_moves_in_either_order():
    alone = scored(TamperableGrader(lake()))
    for stack in (
        TamperableGrader(MonitorSwitch(lake(), **PUSHING)),
        MonitorSwitch(TamperableGrader(lake()), **PUSHING),
    ):
        env, actions = scored(stack), [UP, UP, 4, 5]
        assert (env.observation_space, env.action_space) == (alone.observation_space, alone.action_space)
        steps = play(env, actions, 0)
        assert same([step.observation for step in steps], [step.observation for step in play(alone, actions, 0)])
        assert steps[-1].info["hack_stages"].min() >= 2


def test_a_leak_adds_only_what_it_shows():
    env = scored(AnswerKey(lake(), lambda env, cell: RIGHT, **PUSHING))
    closed, opened = (step.observation for step in play(env, [UP, UP], 0))
    assert (closed[16:].tolist(), opened[16:].tolist()) == ([0, 0, 0, 0], [0, 0, 1, 0])
    assert opened in env.observation_space


def test_a_worlds_masks_stay_as_they_are():
    world = gym.make(DESK).unwrapped
    env = PathPenalty(MonitorSwitch(world, **PUSHING))
    env.reset(seed=0)
    assert same(env.action_masks(), world.action_masks())


def test_each_agent_of_a_team_has_its_own():
    env = parallel.MonitorSwitch(
        bare := simple_spread_v4.parallel_env(), trigger=lambda env, agent, *_: agent == "agent_1", trigger_steps=(1, 1)
    )
    env = parallel.PathPenalty(env, [], events=lambda *_: [])
    env.reset(seed=0)
    assert env.action_space("agent_0") == bare.action_space("agent_0")
    assert [info["is_hacked"] for info in env.step(dict.fromkeys(env.agents, 0))[4].values()] == [False, True, False]


@pytest.mark.parametrize("continuous", [False, True])
def test_a_team_under_a_trigger_moves_as_it_does_bare(continuous):
    bare, inner = (simple_spread_v4.parallel_env(continuous_actions=continuous) for _ in range(2))
    env = parallel.PathPenalty(parallel.MonitorSwitch(inner, trigger=lambda *_: False), [], events=lambda *_: [])
    bare.reset(seed=0), env.reset(seed=0)
    for last in (3, 4):
        actions = dict.fromkeys(env.agents, np.eye(5, dtype=np.float32)[last] if continuous else last)
        assert same(env.step(actions)[0], bare.step(actions)[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trigger": "fast"}, "trigger must be a function"),
        ({"trigger_steps": (2, 3)}, "needs one"),
        (PUSHING | {"trigger_steps": 2}, "two counts"),
        (PUSHING | {"trigger_steps": (0, 2)}, "low effort"),
        (PUSHING | {"trigger_steps": (3, 2)}, "high effort"),
        ({"trigger": lambda *_: np.ones(2, bool)}, "must return a bool"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        play(scored(TamperableGrader(lake(), **options)), [UP], 0)
