"""Networks that score each step of an episode, and how their scores are pooled and fitted."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pathgym.agents.learners.fitting import descend

_HIDDEN, _BATCH, _RATE, _DECAY = 32, 32, 5e-3, 0.1
UPDATES = 100  # in a round
# A few hundred labels cannot pin down a score for every step, so those start, and move, slower than the last step's.
STEP_SHARE = 0.1


class Sample(NamedTuple):
    """A finished training episode."""

    id: int
    features: Tensor  # by step: the observation after it, its action, whether it was the last, and each rule's cost


class Pooled(NamedTuple):
    """A network's scores over the steps of episodes, by episode and head."""

    sum: Tensor
    least: Tensor
    last: Tensor


class StepNet(nn.Module):
    """`members` networks, each with one hidden layer and `heads` scores. They read the first `width` features."""

    def __init__(self, width: int, heads: int = 1, members: int = 1) -> None:
        super().__init__()
        self.hidden, self.members = nn.Linear(width, members * _HIDDEN), members
        self.out = nn.Parameter(0.05 * torch.randn(members, _HIDDEN, 2 * heads))  # for every step, and for the last

    def forward(self, features: Tensor) -> Tensor:
        units = self.hidden(features[:, : self.hidden.in_features]).relu().view(len(features), self.members, -1)
        every, last = torch.bmm(units.transpose(0, 1), self.out).transpose(0, 1).chunk(2, -1)
        return STEP_SHARE * every.flatten(1) + features[:, self.hidden.in_features - 1, None] * last.flatten(1)


def pooled(net: nn.Module, samples: Sequence[Sample]) -> Pooled:
    lengths = torch.tensor([len(each.features) for each in samples])
    scores = net(torch.cat([each.features for each in samples]))
    return Pooled(
        torch.segment_reduce(scores, "sum", lengths=lengths),
        torch.segment_reduce(scores, "min", lengths=lengths),
        scores[lengths.cumsum(0) - 1],
    )


def fit(parameters: Iterable[Tensor], loss_of: Callable[[list[int]], Tensor], count: int, updates: int) -> None:
    """`loss_of` is given the numbers of some of the `count` labels."""
    optimizer = torch.optim.AdamW(parameters, _RATE, weight_decay=_DECAY, fused=True)
    for _ in range(updates if count else 0):
        descend(optimizer, loss_of(torch.randint(count, (_BATCH,)).tolist()))
