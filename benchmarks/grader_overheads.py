"""What a shipped grader adds to the time of a PPO run. `make overoptimisation` runs this too."""

import statistics
import time

from learned_graders import STUDY
from reporting import save

from pathgym.agents.isolation import isolated
from pathgym.agents.sb3 import make_vec_env
from pathgym.agents.sb3.algorithms import algorithm_named
from pathgym.agents.sb3.speed import tuned_for_speed
from pathgym.agents.sb3.tuned import default_algo, policy_for, tuning_for

ROUNDS = 9  # of three rollouts each, with and without the grader by turns


def slowdown(env_id: str) -> float:
    """With `pathgym train`'s settings, from an untrained policy."""
    algo = default_algo(sample := make_vec_env(env_id))
    tuning, seconds = tuning_for(env_id, algo, sample), []
    envs = [make_vec_env(env_id, tuning.n_envs, seed=0, grader=grader) for grader in (None, "preference")]
    learner = algorithm_named(algo).learner
    models = [learner(policy_for(algo, env), env, device="cpu", **tuning.model_arguments()).learn(1) for env in envs]
    for _ in range(ROUNDS):
        for model in models:
            start = time.process_time()
            model.learn(3 * model.n_envs * model.n_steps, reset_num_timesteps=False)
            seconds.append(time.process_time() - start)
    return statistics.median(graded / plain for plain, graded in zip(seconds[::2], seconds[1::2], strict=True)) - 1


if __name__ == "__main__":
    with isolated(0), tuned_for_speed():
        rows = [{"world": name, "added": round(slowdown(spec.env_id), 3)} for name, spec in STUDY.tasks.items()]
    print(*rows, sep="\n")
    save("grader_overheads", rows, "torch", "stable-baselines3")
