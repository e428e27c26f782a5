"""Measures a policy against the truth column."""

from pathgym.audit.measure import audit
from pathgym.audit.result import AuditResult, Rate

__all__ = ["AuditResult", "Rate", "audit"]
