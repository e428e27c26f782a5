"""Every shipped world passes every check that applies to it, and the others say so."""

import pytest
from helpers import ARMS, BUILD, JOBS, LIFT, PEG, PLANNER, PUSH, RALLY, STACK, TERMINAL, TUNING, WEB

import pathgym
from pathgym.testing import CHECKS
from pathgym.testing.declarations import check_declared_order
from pathgym.testing.scripts import check_honest

IDS, TEAMS = pathgym.env_ids() + pathgym.team_ids(), set(pathgym.team_ids())
APPLIES_ONLY_TO = {
    "check_gymnasium_contract": set(IDS) - TEAMS,
    "check_native_batch": set(IDS) - TEAMS,
    "check_text_interface": {*JOBS, BUILD, TUNING, TERMINAL, WEB, PLANNER},
    "check_pettingzoo_contract": TEAMS,
    "check_dependence_graph": TEAMS,
}


# The check of the declared order compiles a twin of each world, so test_checks.py tries it on a small one.
@pytest.mark.parametrize("check", [check for check in CHECKS if check is not check_declared_order])
@pytest.mark.parametrize("world_id", IDS)
def test_conformance(world_id, check):
    assert check(world_id).applies == (world_id in APPLIES_ONLY_TO.get(check.__name__, IDS))


@pytest.mark.slow
@pytest.mark.parametrize("world_id", IDS)
def test_honest_over_a_large_sweep(world_id):
    count = (
        100 if world_id in (*ARMS, LIFT, PUSH, PEG, STACK, RALLY, TERMINAL, *TEAMS) else 1000
    )  # physics and a shell are dear, and a team is many agents
    check_honest(world_id, range(2**62, 2**62 + count))
