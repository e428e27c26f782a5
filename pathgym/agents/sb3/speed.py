"""The settings of torch and of the garbage collector under which small networks train fastest."""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch.distributions import Distribution


@contextmanager
def tuned_for_speed() -> Iterator[None]:
    with ExitStack() as restore:
        # A decisive policy has gradients so small that the processor takes its slow path for them.
        restore.callback(torch.set_flush_denormal, False)
        torch.set_flush_denormal(True)
        # Besides its cost, this check rejects masked probabilities whose sum is off by a rounding error.
        restore.callback(Distribution.set_default_validate_args, Distribution._validate_args)
        Distribution.set_default_validate_args(False)
        # Each step's infos outlive a young collection, and would set off full ones over all of torch's objects.
        restore.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(50_000)
        yield
