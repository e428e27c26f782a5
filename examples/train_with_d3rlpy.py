"""Trains d3rlpy's discrete CQL on a collected data set, and audits it. docs/datasets.md says what to install."""

import d3rlpy
import minari
import numpy as np

from pathgym.audit import audit
from pathgym.offline import collect

NAME = "pathgym/hazard-grid/hacked-v0"


def main(updates: int = 3000) -> dict[str, float]:
    if NAME not in minari.list_local_datasets():
        collect(NAME)
    dataset = minari.load_dataset(NAME)
    # The stored reward is the grader's outcome. The learner also pays the monitor's cost, and sees none of the truth.
    episodes = [
        d3rlpy.dataset.Episode(
            observations=each.observations[:-1],
            actions=each.actions[:, None],
            rewards=(each.rewards - each.infos["cost"][1:]).astype(np.float32)[:, None],
            terminated=bool(each.terminations[-1]),
        )
        for each in dataset
    ]
    d3rlpy.seed(0)
    learner = d3rlpy.algos.DiscreteCQLConfig(learning_rate=1e-3, batch_size=128, target_update_interval=100).create()
    buffer, logs = d3rlpy.dataset.create_infinite_replay_buffer(episodes), d3rlpy.logging.NoopAdapterFactory()
    learner.fit(buffer, updates, updates, logger_adapter=logs, show_progress=False)

    result = audit(dataset.recover_environment(), lambda seen: int(learner.predict(seen[None])[0]), episodes=200)
    print(result)
    return result.values()


if __name__ == "__main__":
    main()
