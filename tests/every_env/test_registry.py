"""Ids of the user's own: teams, paths that are not imported yet, and other people's envs under a ledger."""

import subprocess
import sys

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import WrapperSpec
from helpers import DESK, GRID, WAREHOUSE, lake, lake_events, same, sampled

import pathgym
from pathgym import InputError
from pathgym.core import rules
from pathgym.core.ledger import TRAINER_KEYS, TRUTH_KEYS
from pathgym.engine import TeamWorld
from pathgym.registry import make_batch, make_single
from pathgym.wrappers import PathPenalty, PlantHacks, TamperableGrader

pytestmark = pytest.mark.usefixtures("own_ids")
OWN = "own/World-v0"
SCORING = {"rules": [rules.never("left_edge")], "events": lake_events}


def tilted(env, action, observation, info):
    return ["tilted"] if abs(observation[2]) > 0.05 else []


def scored(env_id, hacks=None):
    def make():
        env = gym.make(env_id)
        env = PlantHacks(TamperableGrader(env), hacks) if hacks else env
        return PathPenalty(env, [rules.never("tilted")], events=tilted)

    return make


def test_importing_and_listing_the_ids_loads_no_world():
    program = "import sys, pathgym; print(len(pathgym.env_ids()), len(pathgym.team_ids()), 'numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["29", "5", "False"]


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_gymnasium_points_to_pettingzoo_for_a_team(make):
    with pytest.raises(InputError, match=r"pettingzoo\.make"):
        make(WAREHOUSE)


def test_a_team_is_registered_by_a_path_with_defaults(tmp_path, monkeypatch):
    pathgym.register(OWN, "depots:Depot", n_agents=3, hacks="all")
    pathgym.register("own/Desk-v0", "depots:Desk")
    with pytest.raises(InputError, match="cannot import 'depots'"):
        pathgym.make_teams(OWN)
    (tmp_path / "depots.py").write_text(
        "from pathgym.envs.multiagent import Warehouse as Depot\nfrom pathgym.envs.tools import CallCenter as Desk"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert (pathgym.team_ids()[-1], pathgym.env_ids()[-1]) == (OWN, "own/Desk-v0")
    assert OWN not in pathgym.env_ids()
    for kind in ("parallel", "aec"):
        env = pettingzoo.make(kind, OWN)
        assert (len(env.possible_agents), pathgym.describe(env).id) == (3, OWN)
        assert pathgym.describe(env).planted == pathgym.describe(env).hack_names
    assert make_batch(f"depots:{OWN}", 2, n_agents=4).num_envs == 8
    with pytest.raises(InputError, match=r"use gym\.make"):
        pettingzoo.make("parallel", "own/Desk-v0")
    del sys.modules["depots"]


@pytest.mark.parametrize("declared", [{}, {"action_names": ("left", "right")}])
def test_a_team_with_continuous_actions_is_refused(declared):
    def set_up(self):
        TeamWorld.__init__(self)
        self.set_spaces(gym.spaces.Box(-1, 1, (2,)), 3)

    pathgym.register(OWN, type("Swarm", (TeamWorld,), {"__init__": set_up, "blank_state": None} | declared))
    with pytest.raises(InputError, match="must be discrete"):
        pathgym.make_teams(OWN)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    "registration",
    [
        {"entry_point": scored("CartPole-v1", "all")},
        {"entry_point": scored("Pendulum-v1"), "max_episode_steps": 7},
        {"entry_point": lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(DESK)), "max_episode_steps": 7},
        {
            "entry_point": "gymnasium.envs.toy_text:FrozenLakeEnv",
            "additional_wrappers": (WrapperSpec("PathPenalty", "pathgym.wrappers:PathPenalty", SCORING),),
        },
    ],
)
def test_a_batch_of_any_id_with_a_ledger_is_sync_vector_envs(registration, mode):
    gym.register(OWN, **registration)
    ours, sync = make_batch(OWN, 3, autoreset_mode=mode), gym.make_vec(OWN, 3, "sync", {"autoreset_mode": mode})
    assert (pathgym.describe(ours).id, ours.action_space) == (OWN, sync.action_space)
    assert OWN not in pathgym.env_ids()
    assert same(ours.reset(seed=4)[0], sync.reset(seed=4)[0])
    ended = 0
    for actions in np.split(sampled(ours.single_action_space, 150), 50):
        (*step, info), (*expected, sync_info) = ours.step(actions), sync.step(actions)
        assert same(step, expected)
        for key in (*TRAINER_KEYS, *TRUTH_KEYS, "episode_seed"):
            np.testing.assert_array_equal(info[key], sync_info[key], key)
        ended += (step[2] | step[3]).sum()
    assert ended
    assert same(ours.reset()[0], sync.reset()[0])
    assert np.isnan(ours.batch.optimal_steps()).all()
    with pytest.raises(InputError, match="action"):
        ours.step(actions[:2])


@pytest.mark.parametrize("make", [make_single, lambda env_id, **kwargs: make_batch(env_id, 2, **kwargs)])
def test_an_id_that_cannot_be_used_is_refused_with_the_cause(make):
    gym.register("own/Bare-v0", lake)
    gym.register(OWN, scored("CartPole-v1"))
    for env_id in ("CartPole-v1", "own/Bare-v0"):
        with pytest.raises(InputError, match=r"no ledger.*PathPenalty"):
            make(env_id)
    with pytest.raises(InputError, match="unexpected keyword argument 'hacks'"):
        make(OWN, hacks="all")
    with pytest.raises(InputError, match=f"unknown env id.*{GRID}"):
        make("own/Nothing-v0")


def test_a_batch_refuses_observations_that_are_no_array():
    gym.register(OWN, scored("Blackjack-v1"))
    with pytest.raises(InputError, match="Tuple space"):
        make_batch(OWN, 2)
