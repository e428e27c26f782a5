"""Makes code that draws from global generators repeatable, without disturbing the caller's own."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Seeds Python's, NumPy's and (if it is loaded) torch's generators, and puts them back afterwards.

    torch also runs on one thread: that is the fastest for small networks, and sums do not depend on the core count.
    """
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        random.seed(seed)
        restore.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            restore.enter_context(torch.random.fork_rng(range(torch.cuda.device_count() * torch.cuda.is_initialized())))
            torch.manual_seed(seed)
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield
