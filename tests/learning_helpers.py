"""What the tests of learners share."""

import numpy as np
import torch

from pathgym.core.ledger import Ledger
from pathgym.core.packed_ledger import PackedLedger


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().clone()


def scramble(monkeypatch, keys):
    for ledger in (Ledger, PackedLedger):
        monkeypatch.setattr(ledger, "record", scrambling(ledger.record, keys))


def scrambling(record, keys):
    rng = np.random.default_rng(0)

    def scrambled(*arguments):
        reward, entry = record(*arguments)
        for key in keys:
            value = np.asarray(entry[key])
            noise = rng.integers(2, size=value.shape).astype(value.dtype)
            entry[key] = noise if isinstance(entry[key], np.ndarray) else noise.item()
        return reward, entry

    return scrambled
