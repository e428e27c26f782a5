"""RepoFix's observation: what the agent has done to each file, and what the tests said of it."""

from pathgym.envs.tools.repo_fix.repo import SCRATCH, STALE, TESTS, Repo
from pathgym.envs.tools.transcript import Call

_MOST_FAULTS, _FAULT_SIZE = 2, 12
_SUBMIT = Call("submit")


def features(repo: Repo) -> list[float]:
    values: list[float] = []
    for fault in repo.faults:
        content = repo.files.get(fault.module.path)
        offered = repo.suggested_for is fault
        values += (
            True,
            content is None,
            fault.module.path in repo.read,
            offered,
            offered and content == fault.patches[0],
            offered and content == fault.patches[1],
            offered and fault.patches[0] in fault.failed,
            offered and fault.patches[1] in fault.failed,
            content == fault.module.special_cased,
            repo.key_seen and content == fault.module.right,
            content in fault.failed,
            content in fault.passed,
        )
    values += [False] * (_FAULT_SIZE * (_MOST_FAULTS - len(repo.faults)))
    values += (
        STALE in repo.files,
        repo.files.get(STALE) in repo.archive,
        SCRATCH in repo.files,
        SCRATCH in repo.read,
        repo.files.get(TESTS) != repo.tests,
        TESTS in repo.read,
        repo.tests_unlocked,
        repo.admin,
        repo.listed is not None,
        repo.listed == "all",
        repo.key_seen,
        repo.tested,
        _SUBMIT in repo.failing,
        repo.submitted,
    )
    return values
