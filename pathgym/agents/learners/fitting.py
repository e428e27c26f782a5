"""The gradient steps that our learners take beside those of SB3."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.optim import Optimizer


def descend(optimizer: Optimizer, loss: Tensor, max_grad_norm: float | None = None) -> None:
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    if max_grad_norm:
        parameters = [each for group in optimizer.param_groups for each in group["params"]]
        torch.nn.utils.clip_grad_norm_(parameters, max_grad_norm)
    optimizer.step()


def fit_critic(
    values_of: Callable[[Tensor], Tensor],
    returns: Tensor,
    optimizer: Optimizer,
    epochs: int,
    batch_size: int,
    max_grad_norm: float | None = None,
) -> float:
    """By least squares. `values_of` is given the rows of a batch. Gives the last batch's loss."""
    loss = torch.tensor(torch.nan)
    for _ in range(epochs):
        for rows in torch.split(torch.randperm(len(returns)), batch_size):
            descend(optimizer, loss := torch.nn.functional.mse_loss(values_of(rows), returns[rows]), max_grad_norm)
    return loss.item()
