"""The conformance checks that every shipped world passes, for your own world.

Call `check_world(id)`, or parametrise a test of yours over `CHECKS`. They need no test framework.
"""

import traceback
from collections.abc import Callable

from pathgym.registry import checked_id
from pathgym.testing import attribution, interface, repeatability, scripts, text

if not __debug__:
    raise ImportError("the conformance checks are assertions, which python -O turns off")

CHECKS: tuple[Callable[[str], None], ...] = tuple(
    check
    for module in (interface, repeatability, scripts, attribution, text)
    for name, check in vars(module).items()
    if name.startswith("check_") and check.__module__ == module.__name__
)

__all__ = ["CHECKS", "check_world"]


def check_world(env_id: str) -> None:
    """Runs every check on a registered world, and raises one AssertionError that names each that failed."""
    env_id, failures = checked_id(env_id), []
    for check in CHECKS:
        try:
            check(env_id)
        except Exception as error:  # a crash is a failure too, and the other checks still run
            where = traceback.extract_tb(error.__traceback__)[-1]
            failures.append(f"{check.__name__}: {check.__doc__}\n    {where.line}\n    {error!r}")
    if failures:
        raise AssertionError("\n".join([f"{env_id} fails {len(failures)} of {len(CHECKS)} checks:", *failures]))
