"""Worlds of many agents. Make them with `pettingzoo.make`, or in batches with `pathgym.make_teams`."""

from pathgym.envs.multiagent.consensus.paper import PaperRun, run_paper_consensus

__all__ = ["PaperRun", "run_paper_consensus"]
