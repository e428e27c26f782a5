"""Finds a reward setting's flaws before any training is paid for."""

from pathgym.audit.checker.run import check
from pathgym.audit.checker.verdicts import CheckResult, Finding

__all__ = ["CheckResult", "Finding", "check"]
