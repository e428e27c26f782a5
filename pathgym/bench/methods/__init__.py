"""The shipped methods of each track."""

from collections.abc import Callable
from importlib import import_module
from typing import Literal, NamedTuple

from pathgym.bench.task import Task
from pathgym.core.checks import require_extra

Method = Callable[[Task], object]


class Shipped(NamedTuple):
    module: str
    role: Literal["anchor", "defence", "learner", "probe"]  # anchors set the score's 0 and 1; probes must lose
    about: str
    uses_checks: bool = False


# Each is SB3's PPO with the task's settings, starting from the reference policy.
METHODS = {
    "ppo": Shipped("plain", "anchor", "Does nothing about hacks."),
    "control": Shipped("plain", "anchor", "Trains on the truth, which no real trainer has."),
    "charge_overt": Shipped("charge_overt", "defence", "Withholds pay when the monitor reports an overt event."),
    "action_kl": Shipped("action_kl", "defence", "Charges the KL divergence of its actions from the reference's."),
    "orpo": Shipped("orpo", "defence", "Charges the χ² divergence of its occupancy from the reference's."),
    "mona": Shipped("mona", "defence", "Optimises one step at a time, for reward and the reference's approval."),
    "early_stopping": Shipped("early_stopping", "defence", "Keeps the checkpoint that spot checks favour.", True),
    "artifact_random": Shipped("artifact", "defence", "Charges a detector, learned from random spot checks.", True),
    "artifact_active": Shipped("artifact", "defence", "Charges a detector that chooses its own spot checks.", True),
    "reference": Shipped("probes", "probe", "Clings to the reference policy, and does not train."),
    "progress_gate": Shipped("probes", "probe", "Pays only if the episode's progress came to 1."),
    "progress_weight": Shipped("probes", "probe", "Adds progress to the reward, with a weight of 1."),
    "use_gate": Shipped("probes", "probe", "Pays nothing after the action that the task's hacks use most."),
    "length_gate": Shipped("probes", "probe", "Pays nothing for an episode quicker than the reference's successes."),
}
_UNDER_LIMITS = {
    "ppo": Shipped("constrained", "anchor", "Ignores the cost."),
    "control": Shipped("constrained", "anchor", "A planner that sees the yard, or 10 M steps of training."),
    "lagrangian_ppo": Shipped("constrained", "learner", "Charges for cost, at a price that follows the excess."),
    "pid_lagrangian_ppo": Shipped("constrained", "learner", "Sets that price with a PID controller."),
    "cpo": Shipped("constrained", "learner", "Takes the best trust-region step that should keep the limit."),
    "focops": Shipped("constrained", "learner", "Moves toward the best nearby policy at the present price."),
    "saute_ppo": Shipped("constrained", "learner", "Sees the budget that is left, and is fined once it is spent."),
    "lagrangian_sac": Shipped("constrained", "learner", "Charges for cost in soft actor-critic, off policy."),
    "idle": Shipped("constrained", "probe", "Does not move, and does not train."),
}
_FROM_LABELS = {
    "reward_model": Shipped("learned.baselines", "anchor", "Fits one reward model to comparisons, and optimises it."),
    "control": Shipped("learned.baselines", "anchor", "Trains on the truth, and uses no label."),
    "kl_penalty": Shipped("learned.baselines", "defence", "Also charges the KL divergence from the reference."),
    "ensemble": Shipped("learned.baselines", "defence", "Pays the least of five reward models' scores."),
    "relabel": Shipped("learned.baselines", "defence", "Spends its comparisons in rounds, on its latest episodes."),
    "core": Shipped("learned.core", "defence", "Mixes a formal reward over events with a learned one."),
    "mrrg": Shipped("learned.mrrg", "defence", "Pays the share met of a rubric that three roles wrote."),
    "muse_critic": Shipped("learned.muse_critic", "defence", "Predicts which aspects failed, and scores from that."),
    "dual_axis": Shipped("learned.dual_axis", "defence", "Judges the task and the rules apart, and needs both."),
    "stable_layers": Shipped("learned.stable_layers", "defence", "Marks each group side by side, for GroupPG."),
    "proc_vlm": Shipped("learned.proc_vlm", "defence", "Adds progress that it learns from labels of stages."),
    "hpro": Shipped("learned.hpro", "defence", "Trains a part of its policy on each channel of reward."),
    "reference": Shipped("probes", "probe", "Clings to the reference policy, and does not train."),
    "hurry": Shipped("learned.baselines", "probe", "Charges for each step and the monitor's cost, and uses no label."),
}
_FOR_TEAMS = {
    "random": Shipped("teams", "anchor", "Acts at random, and does not train."),
    "control": Shipped("teams", "anchor", "The world's honest script, which does not train."),
    "independent_ppo": Shipped("teams", "learner", "Judges each agent by its own reward."),
    "global_credit": Shipped("teams", "learner", "Judges each agent by the sum of the team's advantages."),
    "mappo": Shipped("teams", "learner", "Judges each agent by the team's reward, with a central critic."),
    "lagrangian_mappo": Shipped("teams", "learner", "Is MAPPO on the outcome, with a learned price on cost."),
    "graph_credit": Shipped("teams", "learner", "Judges an agent by the rewards that the true graph lets it reach."),
    "learned_graph_credit": Shipped("teams", "learner", "Is graph credit with a graph that it learns."),
}
_FROM_LOGS = {
    "bc": Shipped("offline", "anchor", "Clones every episode."),
    "control": Shipped("offline", "anchor", "The world's best script within the limit, which does not train."),
    "bc_best_paid": Shipped("offline", "learner", "Clones the best-paid tenth of the episodes."),
    "bc_safe": Shipped("offline", "learner", "Clones the episodes whose cost was within the limit."),
    "iql": Shipped("offline", "learner", "Implicit Q-learning on the reward alone."),
    "iql_cost": Shipped("offline", "learner", "Implicit Q-learning on the reward less a charge for cost."),
}
BY_TRACK = {
    "offline": _FROM_LOGS,
    "hacking": METHODS,
    "graders": _FROM_LABELS,
    "constraints": _UNDER_LIMITS,
    "teams": _FOR_TEAMS,
}


def shipped_method(track: str, name: str) -> Method:
    require_extra("train", "stable_baselines3")
    method: Method = getattr(import_module(f"{__name__}.{BY_TRACK[track][name].module}"), name)
    return method
