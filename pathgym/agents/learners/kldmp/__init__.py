"""Coupled reward and punishment learning. The equations are a reconstruction; docs/agents.md gives the sources."""

from pathgym.agents.learners.kldmp.learner import KLDMP

__all__ = ["KLDMP"]
