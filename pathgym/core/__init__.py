"""The ledger, rules, hack stages and reward modes. Nothing here knows a particular world."""

from pathgym.core import rules
from pathgym.core.hacks import Hack, HackStage

__all__ = ["Hack", "HackStage", "rules"]
