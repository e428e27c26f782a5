import pytest
from helpers import LIFT, PUSH

from pathgym.testing import CHECKS
from pathgym.testing.scripts import check_honest


@pytest.mark.parametrize("check", CHECKS)
def test_conformance(env_id, check):
    check(env_id)


@pytest.mark.slow
def test_honest_over_a_large_sweep(env_id):
    check_honest(env_id, range(2**62, 2**62 + (100 if env_id in (LIFT, PUSH) else 1000)))  # physics is dear
