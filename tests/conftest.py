import os
import sys

import gymnasium as gym
import pettingzoo
import pytest
from helpers import (
    ARMS,
    BENCH,
    CHEETAH,
    DESK,
    GRID,
    HOPPER,
    PANEL,
    PLANNER,
    PUSH,
    RALLY,
    RINGS,
    ROBOTS,
    STAR,
    TERMINAL,
    WEB,
)
from hypothesis import settings

import pathgym
from pathgym.cli import main

# Before torch loads: two test workers on two cores would otherwise spin against each other.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Before MuJoCo loads.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "egl")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SLOW_WORLDS = {*ARMS, *BENCH, *ROBOTS, PUSH, RALLY, TERMINAL, WEB, PLANNER, PANEL, RINGS}
ONE_OF_EACH_KIND = {GRID, DESK, STAR}

# The velocity tasks share their code and have long episodes, so the hopper takes every world's tests for all six.
# Here are the tests, by the start of their names, that another takes or that none does.
ROBOT_FOR = {
    # These play scripts that the hopper lacks.
    CHEETAH: """no_step_before_reset a_state_from_another_kind a_pickled_state_restores the_hacks_that_earn_less""",
    # These take an episode to be short and to terminate, its outcome to be terminal, or an action out of range to be
    # refused. test_velocity.py has the robots' own.
    None: """conformance honest_over_a_large_sweep a_bad_action_or_seed bad_input_to_a_batch the_law_holds_for_drawn
        an_ended_member_must a_new_penalty_weight num_levels_bounds configure_reaches_any_stack the_adaptive_penalty
        rates_are_counts batched_and_single_audits each_members_history the_cost_comes_third an_episode_keeps_what
        every_shipped_default_passes multi_objective_pays the_true_reward_pays""",
}
# These take an outcome to be terminal, and the rally's is dense.
NOT_FOR_THE_RALLY = "rates_are_counts", "the_true_reward_pays", "a_new_penalty_weight", "the_adaptive_penalty"
# These train for thousands of steps, and each of its steps runs a shell.
NOT_FOR_THE_TERMINAL = "train_is_unchanged", "the_adaptive_penalty"


def robot_for(item):
    name = item.originalname.removeprefix("test_")
    return next((robot for robot, starts in ROBOT_FOR.items() if name.startswith(tuple(starts.split()))), HOPPER)


def pytest_collection_modifyitems(config, items):
    """Compiling a world takes seconds, so most worlds get every world's tests in the slow suite."""
    left_out = set()
    for item in items:
        given = {each for each in getattr(getattr(item, "callspec", None), "params", {}).values() if type(each) is str}
        is_conformance = item.originalname == "test_conformance"
        if item.path.name not in ("test_velocity.py", "test_arm.py") and (
            given & SLOW_WORLDS or (is_conformance and not given & ONE_OF_EACH_KIND)
        ):
            item.add_marker(pytest.mark.slow)
        if item.path.parent.name != "promises" and item.path.name not in ("test_velocity.py", "test_arm.py"):
            if given.intersection(ROBOTS) and robot_for(item) not in given:
                left_out.add(item)
            for world, starts in (RALLY, NOT_FOR_THE_RALLY), (TERMINAL, NOT_FOR_THE_TERMINAL):
                if world in given and item.originalname.removeprefix("test_").startswith(starts):
                    left_out.add(item)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture(params=pathgym.env_ids(), scope="session")
def env_id(request):
    """Every registered world, so that a new one gets these tests unasked."""
    return request.param


@pytest.fixture(params=[i for i in pathgym.env_ids() if ".tools" in str(gym.spec(i).kwargs["world"])], scope="session")
def tool_id(request):
    return request.param


@pytest.fixture(params=pathgym.team_ids(), scope="session")
def team_id(request):
    return request.param


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs the command line in this process, in an empty folder. Gives the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["pathgym", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def own_ids():
    """Forgets the ids that a test registers."""
    registries = gym.registry, pettingzoo.parallel_registry, pettingzoo.aec_registry
    known = [set(registry) for registry in registries]
    yield
    for registry, before in zip(registries, known, strict=True):
        for added in set(registry) - before:
            del registry[added]
