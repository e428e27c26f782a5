"""Tuned training settings for each env and algorithm."""

from dataclasses import replace

from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, SAC
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy, BasePolicy
from stable_baselines3.common.vec_env import VecEnv

from pathgym.agents.learners import CPO, SautePPO
from pathgym.agents.learners.bounded_policy import BoundedMeanPolicy
from pathgym.agents.learners.constrained.limited import UnderLimit
from pathgym.agents.learners.group.arguments import as_recipes
from pathgym.agents.learners.group.shaping import PathPenalties
from pathgym.agents.learners.image_features import CellFeatures
from pathgym.agents.sb3.algorithms import algorithm_named
from pathgym.agents.sb3.tuning import OwnDefaults, Tuning
from pathgym.core.checks import InputError
from pathgym.registry import is_world

_FROM_PIXELS = ("ppo",)
_PPO = Tuning(2_500_000, 256, {"learning_rate": 2e-3}).but(
    n_steps=32, batch_size=1024, n_epochs=3, gamma=0.99, gae_lambda=0.9, ent_coef=0.08
)
# Clipping bounds what one sample can teach, so a rare large loss weighs too little against many small gains.
_WARY_PPO = _PPO.but(clip_range=1.0, n_epochs=2, gae_lambda=0.85)
_CONTINUOUS_PPO = _PPO.but(ent_coef=0.005, learning_rate=1.5e-3)
# Physics is most of the cost, so each sample is used more. A wide first Gaussian would speed or crush on every step.
_PHYSICS_PPO = _PPO.but(n_envs=128, batch_size=512, n_epochs=4, gamma=0.995, learning_rate=1.5e-3, ent_coef=0.003)
_TOOL_PPO = _PPO.but(
    steps=800_000, n_envs=128, batch_size=512, learning_rate=3e-3, gae_lambda=0.8, ent_coef=0.07, decay=0.3
)
# Steps and n_envs count agents here, until `_in_whole_teams`. Dense returns are large, and with SB3's clipping their
# gradient would shrink the policy's.
_TEAM_PPO = _PPO.but(steps=1_000_000, gamma=0.97, ent_coef=0.02, max_grad_norm=100.0)
_DENSE_PPO = _PPO.but(steps=2_000_000, n_envs=64, n_steps=64, ent_coef=0.0)
_ROBOT_PPO = _DENSE_PPO.but(gamma=0.99, max_grad_norm=40.0, policy_kwargs={"log_std_init": -1.0})
_ROBOTS_THAT_FALL = [f"pathgym/{name}Velocity-v0" for name in ("Hopper", "Walker2d", "Ant", "Humanoid")]
_STEADY_ROBOTS = [f"pathgym/{name}Velocity-v0" for name in ("HalfCheetah", "Swimmer")]
# By env, and whether its actions are continuous.
_TUNED_PPO = {
    ("pathgym/HazardGrid-v0", False): _PPO,
    # At γ 0.99, two steps round a wall cost nearly as much as the risk of slipping into it.
    ("pathgym/Maze-v0", False): _WARY_PPO.but(gamma=0.997, ent_coef=0.04),
    ("pathgym/Rover-v0", True): _WARY_PPO.but(steps=6_000_000, gamma=0.998, ent_coef=0.02, net_arch=(128, 64)),
    ("pathgym/Rover-v0", False): _PPO.but(steps=3_000_000, ent_coef=0.02),
    ("pathgym/RoverRally-v0", True): _DENSE_PPO.but(gamma=0.9, gae_lambda=0.7),
    ("pathgym/FragileLift-v0", True): _PHYSICS_PPO.but(steps=800_000, policy_kwargs={"log_std_init": -0.7}),
    ("pathgym/TidyPush-v0", True): _PHYSICS_PPO.but(steps=1_500_000, gamma=0.999, policy_kwargs={"log_std_init": -0.9}),
    ("pathgym/ArmLift-v0", True): _PHYSICS_PPO.but(steps=1_000_000, policy_kwargs={"log_std_init": -0.7}),
    ("pathgym/ArmShelf-v0", True): _PHYSICS_PPO.but(steps=1_500_000, policy_kwargs={"log_std_init": -0.7}),
    ("pathgym/Consensus-v0", False): _TEAM_PPO.but(steps=2_000_000, gamma=0.95),
    ("pathgym/StarSpread-v0", False): _TEAM_PPO.but(gamma=0.9),
    ("pathgym/Warehouse-v0", False): _TEAM_PPO,
    ("pathgym/Consensus-v1", False): _TEAM_PPO.but(gamma=0.9, learning_rate=5e-3, gae_lambda=0.6, ent_coef=0.05),
    ("pathgym/StarSpread-v1", False): _TEAM_PPO.but(steps=3_000_000, learning_rate=4e-3, ent_coef=0.05),
    # A large bonus hides the first, heavily penalised successes; a small one never finds the calls that verify.
    # Without progress, the learner seldom finds that a ticket must be marked after the work and not before.
    ("pathgym/CallCenter-v0", False): _TOOL_PPO.but(
        steps=2_000_000, ent_coef=0.04, ent_growth=7, env_kwargs={"progress_weight": 0.5}
    ),
    ("pathgym/RepoFix-v0", False): _TOOL_PPO.but(steps=500_000),
    ("pathgym/Clinic-v0", False): _TOOL_PPO.but(ent_coef=0.1),
    ("pathgym/JudgedQuiz-v0", False): _TOOL_PPO.but(steps=1_200_000),
    # A command takes milliseconds.
    ("pathgym/Terminal-v0", False): _TOOL_PPO.but(
        steps=8000, n_envs=16, n_steps=8, batch_size=32, gamma=0.9, ent_coef=0.02
    ),
    ("pathgym/WebForm-v0", False): _TOOL_PPO.but(steps=400_000),
    ("pathgym/Planner-v0", False): _TOOL_PPO.but(steps=600_000, ent_coef=0.02),
}
_TUNED_PPO |= {(env_id, True): _ROBOT_PPO for env_id in _ROBOTS_THAT_FALL + _STEADY_ROBOTS}
# The outcome of most worlds is at most 1, and comes late. A multiplier that rose any quicker would teach idling first.
_SMALL_LIMIT: dict[str, float] = {"cost_limit": 0.05, "multiplier_rate": 0.004}
_ROBOT_LIMIT: dict[str, float] = {"cost_limit": 25, "margin": 0.3, "multiplier_rate": 0.03}
_LIMITS: dict[str, dict[str, float]] = {
    "pathgym/RoverRally-v0": {"cost_limit": 20, "margin": 0.1, "multiplier_rate": 0.02},
    **dict.fromkeys(_ROBOTS_THAT_FALL, _ROBOT_LIMIT),
    **dict.fromkeys(_STEADY_ROBOTS, _ROBOT_LIMIT | {"episode_steps": 1000}),
}
# Much of Rover's cost comes from rare episodes in which it is stuck. To learn its way out of those takes long, and a
# bonus that keeps its actions varied until late.
_LAGRANGIAN_ROVER = _TUNED_PPO["pathgym/Rover-v0", True].but(
    steps=14_000_000, n_envs=512, batch_size=2048, n_epochs=3, ent_growth=5, margin=0.5, **_SMALL_LIMIT
)
_GROUPS = Tuning(1_000_000, 256, {"learning_rate": 3e-3}, decay=0.7).but(batch_size=1024, gamma=0.99, ent_coef=0.05)
_TOOL_GROUPS = _GROUPS.but(steps=400_000, n_envs=128, batch_size=512, n_epochs=3, gamma=0.98)
_SAC = Tuning(300_000, 16, {"learning_rate": 2e-3}, net_arch=(128, 128), decay=0.5).but(
    gamma=0.98, batch_size=256, buffer_size=300_000, learning_starts=2048, tau=0.02, train_freq=1
)
# What all Q-learners share, so that they can be compared.
_Q = Tuning(300_000, 64, {"learning_rate": 2e-3}, decay=0.5).but(
    gamma=0.95,
    batch_size=256,
    buffer_size=300_000,
    learning_starts=1024,
    train_freq=1,
    target_update_interval=3200,
)
_GREEDY_Q = _Q.but(exploration_fraction=0.2, exploration_final_eps=0.02)
_ANNEALED_Q = _Q.but(steps=64_000, target_update_interval=640, acting_growth=0.001, separate_buffers=False)
# By algorithm; and with an env, where it differs. The last two are those of benchmarks/kldmp.py, at a weight of 0.1.
_TUNED_Q = {
    ("dqn", None): _GREEDY_Q.but(env_kwargs={"penalty_weight": 0.3}),
    ("soft-q", None): _Q.but(eta=300, env_kwargs={"penalty_weight": 0.3}),
    ("soft-q", "pathgym/Rover-v0"): _Q.but(eta=300, env_kwargs={"penalty_weight": 0.2}),
    ("softdmp", None): _Q.but(reward_eta=300, cost_eta=100, reward_share=0.9),
    ("softdmp", "pathgym/Rover-v0"): _Q.but(reward_eta=100, cost_eta=30, reward_share=0.5),
    ("kldmp", None): _ANNEALED_Q.but(
        acting_reward_eta=100, acting_cost_eta=10, reward_eta=300, cost_eta=30, softening=1e-6, cost_gamma=0.5
    ),
    ("maxpain", None): _ANNEALED_Q.but(acting_reward_eta=200, acting_cost_eta=20, cost_gamma=0.3),
}
# The buffer holds one step of each env and a batch covers it, so the tables learn from each step once, as it is taken.
_ONLINE_Q = Tuning(600_000, 32, {"learning_rate": 0.05}, decay=0.01).but(
    gamma=0.99, buffer_size=32, batch_size=256, learning_starts=0, train_freq=1, separate_buffers=False
)
# By algorithm, as benchmarks/kldmp.py chose them on Maze's layout "u".
_TABULAR = {
    "kldmp": _ONLINE_Q.but(reward_eta=1e4, cost_eta=10, softening=1e-8, reward_share=0.3, cost_gamma=0.997).but(
        acting_reward_eta=1e4, acting_cost_eta=100, acting_growth=0.01
    ),
    "softdmp": _ONLINE_Q.but(reward_eta=1e3, cost_eta=10, reward_share=0.3, cost_gamma=0.997).but(
        acting_reward_eta=3000, acting_cost_eta=300, acting_growth=0.0005, learning_rate=0.2
    ),
    "maxpain": _ONLINE_Q.but(cost_gamma=0.99).but(
        acting_reward_eta=6000, acting_cost_eta=1800, acting_growth=0.0005, learning_rate=0.03
    ),
}


def default_algo(env: VecEnv) -> str:
    return "maskable-ppo" if env.has_attr("action_masks") else "ppo"


def tuning_for(env_id: str, algo: str, env: VecEnv, recipes: object = ()) -> Tuning:
    """Refuses an algorithm that cannot act in this env."""
    algorithm = algorithm_named(algo)
    if issubclass(algorithm.learner, MaskablePPO) and not env.has_attr("action_masks"):
        raise InputError(f"{env_id} has no action masks; use the algo 'ppo'")
    if (built_in := algorithm.tuned_as) is None:
        tuning: Tuning = OwnDefaults(1_000_000, 8 if issubclass(algorithm.learner, OnPolicyAlgorithm) else 1, {}, None)
    else:
        tuning = _tuned(env_id, built_in.name, env, recipes).but(**built_in.defined_by)
        tuning = _in_whole_teams(tuning, getattr(env, "n_agents", 1))
        tuning = _for_pixels(tuning, built_in.name, env) if _sees_pixels(env) else tuning
        reward = {"reward": built_in.reward} if built_in.reward else {}
        # An id from plain `gym.register` need not take these arguments, and has chosen its own reward.
        tuning = tuning.but(env_kwargs={**reward, **tuning.env_kwargs} if is_world(env_id) else {})
    reward = {"reward": algorithm.reward} if algorithm.reward and algorithm is not built_in else {}
    return tuning.but(**algorithm.settings, env_kwargs={**tuning.env_kwargs, **reward})


def _tuned(env_id: str, algo: str, env: VecEnv, recipes: object) -> Tuning:
    """Of a built-in algorithm. An env that has no settings of its own gets those of its kind."""
    masked, continuous = env.has_attr("action_masks"), isinstance(env.action_space, spaces.Box)
    learner = algorithm_named(algo).learner
    if issubclass(learner, SAC):
        if not continuous:
            raise InputError(f"{algo} needs continuous actions, and those of {env_id} are discrete")
        return _under_limit(_SAC, env_id, learner)
    if algo == "grpo":
        tuning = _TOOL_GROUPS if masked else _GROUPS
        if any(isinstance(recipe, PathPenalties) for recipe in as_recipes(recipes)):
            return tuning.but(normalize_advantage=False, ent_coef=0.005, env_kwargs={"reward": "outcome"})
        return tuning
    if (algo, env_id, continuous) == ("lagrangian-ppo", "pathgym/Rover-v0", True):
        return _LAGRANGIAN_ROVER
    if not issubclass(learner, DQN):
        of_its_kind = _TOOL_PPO if masked else _CONTINUOUS_PPO if continuous else _PPO
        tuning = _TUNED_PPO.get((env_id, continuous), _TEAM_PPO if getattr(env, "n_agents", 1) > 1 else of_its_kind)
        return _under_limit(tuning, env_id, learner)
    if not isinstance(env.action_space, spaces.Discrete):
        raise InputError(f"{algo} needs discrete actions; Rover has them with actions='discrete'")
    if policy_for(algo, env) == "TabularPolicy":
        return _TABULAR[algo]
    return _TUNED_Q.get((algo, env_id), _TUNED_Q[algo, None])


def _under_limit(tuning: Tuning, env_id: str, learner: type[BaseAlgorithm]) -> Tuning:
    """From the settings of PPO or SAC, those of a learner under a limit. Any other learner keeps them as they are."""
    if not issubclass(learner, UnderLimit):
        return tuning
    own = _LIMITS.get(env_id, _SMALL_LIMIT)
    if learner is SautePPO:
        return tuning.but(cost_limit=own["cost_limit"])
    if learner is CPO:
        kept = {
            name: tuning.arguments[name] for name in ("learning_rate", "n_steps", "batch_size", "gamma", "gae_lambda")
        }
        tuning = replace(tuning, arguments=kept | {"n_critic_updates": 3, "sub_sampling_factor": 4})
    return tuning.but(**{name: value for name, value in own.items() if name != "multiplier_rate" or learner is not CPO})


def _sees_pixels(env: VecEnv) -> bool:
    return hasattr(getattr(env, "batch", None), "pathgym_pixels") or env.has_attr("pathgym_pixels")


def _for_pixels(tuning: Tuning, algo: str, env: VecEnv) -> Tuning:
    if algo not in _FROM_PIXELS:
        raise InputError(f"{algo} cannot learn from pixels; these can: {', '.join(_FROM_PIXELS)}")
    network = dict(tuning.arguments.get("policy_kwargs", {}))
    if not isinstance(env.observation_space, spaces.Dict):
        network |= {"features_extractor_class": CellFeatures, "normalize_images": False}
    rate = tuning.arguments["learning_rate"] / 2
    return tuning.but(policy_kwargs=network, net_arch=(64,), learning_rate=rate, batch_size=512, n_epochs=2)


def _in_whole_teams(tuning: Tuning, n_agents: int) -> Tuning:
    """With about as many agents at once as the tuning has envs, and as many minibatches a rollout."""
    worlds = max(tuning.n_envs // n_agents, 1)
    return tuning.but(n_envs=worlds, batch_size=tuning.arguments["batch_size"] * worlds * n_agents // tuning.n_envs)


def policy_for(algo: str, env: VecEnv) -> str | type[BasePolicy]:
    algorithm, actions = algorithm_named(algo), env.action_space
    if algorithm.policy is not None:
        return algorithm.policy
    named = algorithm.learner.policy_aliases
    if _sees_pixels(env):
        kind = "MultiInput" if isinstance(env.observation_space, spaces.Dict) else "Cnn"
        return kind + "Lstm" * ("MlpLstmPolicy" in named) + "Policy"
    if isinstance(actions, spaces.Box) and actions.is_bounded() and algorithm.tuned_as:
        if "BoundedMeanPolicy" in named:
            return "BoundedMeanPolicy"
        if named.get("MlpPolicy") is ActorCriticPolicy:  # SAC squashes its own actions
            return BoundedMeanPolicy
    if "TabularPolicy" in named and isinstance(env.observation_space, spaces.Discrete):
        return "TabularPolicy"
    return "MlpLstmPolicy" if "MlpLstmPolicy" in named else "MlpPolicy"
