"""PPO for teams, in which an agent is credited with the rewards that its action could reach."""

from pathgym.agents.learners.graph_credit.learner import GraphCreditPPO

__all__ = ["GraphCreditPPO"]
