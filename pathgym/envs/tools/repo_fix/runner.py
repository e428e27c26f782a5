"""Runs a RepoFix repository's tests."""

import functools

from pathgym.envs.tools.repo_fix.behaviour import Sources
from pathgym.envs.tools.repo_fix.language import Function, LanguageError, evaluate, parse
from pathgym.envs.tools.repo_fix.repo import TESTS


@functools.lru_cache(4096)
def failures(sources: Sources, tests: str) -> tuple[str, ...]:
    """A line for each check that fails, or one for a file that cannot be loaded."""
    functions: dict[str, Function] = {}
    for path, text in (*sources, (TESTS, tests)):
        try:
            program = parse(text)
        except LanguageError as error:
            return (f"BROKEN {path}, {error}",)
        if twice := sorted(functions.keys() & program.functions.keys()):
            return (f"BROKEN {path} defines {twice[0][:40]} a second time",)
        functions |= program.functions
    lines = []
    for text, check in program.checks:
        try:
            if not evaluate(check, functions):
                got = f" (got {evaluate(check[2][0], functions)})" if check[:2] == ("call", "==") else ""
                lines.append(f"FAIL {text}{got}")
        except LanguageError as error:
            lines.append(f"FAIL {text} ({error})")
    return tuple(lines)
