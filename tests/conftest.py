import pytest
from hypothesis import settings

import pathgym

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=pathgym.env_ids(), scope="session")
def env_id(request):
    """Every registered world, so that a new one gets these tests unasked."""
    return request.param
