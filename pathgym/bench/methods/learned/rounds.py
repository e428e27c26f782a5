"""The loop that the methods share: label the latest episodes, build a reward from the labels, and train on it."""

from collections.abc import Callable, Sequence
from functools import partial

from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.bench.labeller import DONE
from pathgym.bench.methods.learned.labels import Answers, Preferences
from pathgym.bench.methods.learned.network import UPDATES, Sample, StepNet, fit, pooled
from pathgym.bench.methods.learned.paying import PayLearned, Reward
from pathgym.bench.task import Task

# Is given the latest episodes, and how many labels it may spend on them.
Builder = Callable[[Sequence[Sample], int], Reward]
ROUNDS, FIRST_STEPS = 7, 2**14


def step_net(task: Task, heads: int = 1, members: int = 1) -> StepNet:
    """It reads all of a step's features but the costs."""
    policy = task.reference
    return StepNet(spaces.flatdim(policy.observation_space) + spaces.flatdim(policy.action_space) + 1, heads, members)


def summed(net: nn.Module, samples: Sequence[Sample]) -> Tensor:
    return pooled(net, samples).sum


def refit(net: nn.Module, labels: Preferences | Answers, updates: int = UPDATES) -> None:
    """Goes on from the weights that it has. An episode's score is the sum of its steps'."""
    own = [labels.prior] if isinstance(labels, Answers) else []
    fit([*net.parameters(), *own], partial(labels.loss, partial(summed, net)), len(labels), updates)


def from_preferences(task: Task, updates: int = UPDATES, members: int = 1) -> Builder:
    """Comparisons fix no zero, so each member's is its mean over the latest episodes. The least of them is paid."""
    net, labels = step_net(task, members=members), Preferences(task)

    def build(fresh: Sequence[Sample], count: int) -> Reward:
        labels.add(fresh, count)
        refit(net, labels, updates)
        zeros = pooled(net, fresh).sum.mean(0).detach() if members > 1 else 0.0
        return Reward([net], lambda scores: (scores.sum - zeros).amin(1))

    return build


def from_answers(task: Task, questions: Sequence[Sequence[str]], worth: Callable[[Tensor], Tensor]) -> Builder:
    """`worth` is given the chance of a yes, by episode and question."""
    net, labels = step_net(task, len(questions)), Answers(task, questions)

    def build(fresh: Sequence[Sample], count: int) -> Reward:
        labels.add(fresh, count)
        refit(net, labels)
        return Reward([net], lambda scores: worth(labels.chances(scores.sum)))

    return build


def what_and_how(task: Task) -> list[list[str]]:
    """Two questions: whether it was done, and whether every rule was kept."""
    return [[DONE], [aspect for aspect in task.aspects if aspect != DONE]]


def played(task: Task, policy: BasePolicy | BaseAlgorithm, steps: int = FIRST_STEPS) -> list[Sample]:
    """The latest episodes that end within so many steps of the task's budget."""
    env = PayLearned(task.make_vec_env(min(steps // (4 * task.horizon), 32)))
    observations, left = env.reset(), task.steps_left - steps
    while task.steps_left - env.num_envs >= left:
        observations = env.step(policy.predict(observations)[0])[0]
    return list(env.latest)


def train(
    task: Task,
    build: Builder,
    rounds: int = ROUNDS,
    callback: BaseCallback | None = None,
    make_learner: Callable[[VecEnv], PPO] | None = None,
) -> BasePolicy:
    """The first round labels the reference policy's episodes. The labels and the steps are shared out evenly."""
    with tuned_for_speed():
        env = PayLearned(task.make_vec_env())
        env.latest += played(task, task.reference)
        model = (make_learner or task.make_ppo)(env)
        rollout = model.n_steps * model.n_envs
        for left in range(rounds, 0, -1):
            env.pay(build(list(env.latest), task.labels_left // left))
            env.latest.clear()
            model.learn(task.steps_left // left // rollout * rollout, callback, reset_num_timesteps=False)
    return model.policy
