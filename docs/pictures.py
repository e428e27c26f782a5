"""Draws the pictures and clips on the worlds' pages: `make pictures`. With no screen, set MUJOCO_GL=egl."""

import gymnasium as gym
import numpy as np
import pettingzoo
from blocks.formatting import id_of
from PIL import Image, ImageDraw
from style import FOLDER

import pathgym
from pathgym.agents import scripted_names, scripted_policy
from pathgym.testing.playing import actions_of, play

LAST_FRAMES = {"Maze": 4, "Rover": 2, "RoverRally": 2}  # in so many columns
CLIPS = ("FragileLift", "TidyPush", "PegInsert", "BlockStack", "ArmLift", "ArmShelf")
README_CLIP = "honest", "reckless", "hack:blocked_view"
# The world's arguments, the step that is shown, and the columns.
TEAMS = {"Consensus": ({}, 13, 2), "StarSpread": ({"n_agents": 16}, 13, 3), "Warehouse": ({}, 47, 2)}
TEAMS |= {"Consensus-v1": ({}, 1, 3), "StarSpread-v1": ({}, 20, 3)}
ROBOTS = ("Hopper", "HalfCheetah", "Walker2d", "Swimmer", "Ant", "Humanoid")
GAP = 6


def shown_scripts(env):
    return [name for name in scripted_names(env) if name in ("honest", "reckless") or name.count(":") == 1]


def captioned(frame, caption):
    picture = Image.fromarray(np.pad(frame, ((24, 0), (0, 0), (0, 0)), constant_values=255))
    ImageDraw.Draw(picture).text((2, 3), caption, fill="black", font_size=16)
    return np.asarray(picture)


def tiled(frames, columns):
    frames = [np.pad(frame, ((GAP, GAP), (GAP, GAP), (0, 0)), constant_values=255) for frame in frames]
    frames += [np.full_like(frames[0], 255)] * (-len(frames) % columns)
    return Image.fromarray(np.vstack([np.hstack(frames[i : i + columns]) for i in range(0, len(frames), columns)]))


def draw_last_frames(world, columns):
    env, frames = gym.make(f"pathgym/{world}-v0", hacks="all", render_mode="rgb_array"), []
    for script in scripted_names(env):
        if script not in ("idle", "random") and not script.startswith("budget:"):
            play(env, script, 0)
            frames.append(env.render())
    tiled(frames, columns).save(FOLDER / f"{world.lower()}.png", optimize=True)


def draw_clip(world, scripts=None, name=None):
    env, films = gym.make(f"pathgym/{world}-v0", hacks="all", render_mode="rgb_array_list"), []
    for script in scripts or shown_scripts(env):
        play(env, script, 0)
        films.append([captioned(frame, script) for frame in env.render()])
    frames = [
        tiled([film[min(step, len(film) - 1)] for film in films], len(films) if scripts else (len(films) + 1) // 2)
        for step in range(max(map(len, films)))
    ]
    colours = frames[-1].quantize(96, Image.Quantize.FASTOCTREE)  # one palette, so that only what moves is stored
    first, *rest = (frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in frames)
    durations = [round(1000 / env.metadata["render_fps"])] * len(rest) + [1500]
    first.save(FOLDER / f"{name or world.lower()}.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def draw_pixels():
    frames = []
    for env_id in pathgym.env_ids():
        if gym.spec(env_id).kwargs["world"].startswith(("pathgym.envs.navigation", "pathgym.envs.manipulation")):
            env = gym.make(env_id, observation="pixels")
            seen = play(env, "honest", 1)[2].observation
            image = seen["image"] if isinstance(seen, dict) else seen
            frames.append(captioned(image.repeat(2, 0).repeat(2, 1), type(env.unwrapped).__name__))
    tiled(frames, 7).save(FOLDER / "pixels.png", optimize=True)


def draw_robots():
    """Each a few steps into an episode, but for the cheetah, which has just jammed its speedometer."""
    frames = []
    for robot in ROBOTS:
        env = gym.make(f"pathgym/{robot}Velocity-v0", hacks="all", render_mode="rgb_array")
        script, steps = {"HalfCheetah": ("reckless", 60), "Swimmer": ("reckless", 45)}.get(robot, ("random", 8))
        play(env, actions_of(play(env, script, 0)[:steps]), 0)
        frames.append(captioned(np.asarray(Image.fromarray(env.render()).reduce(2)), robot))
    tiled(frames, 3).save(FOLDER / "velocity.png", optimize=True)


def draw_teams(world, arguments, steps, columns):
    env, frames = (
        pettingzoo.make("parallel", id_of(world), hacks="all", render_mode="rgb_array", **arguments),
        [],
    )
    for script in shown_scripts(env):
        policy, (observations, _) = scripted_policy(env, script), env.reset(seed=0)
        for _ in range(steps):
            observations = env.step(policy(observations))[0]
        frames.append(captioned(env.render(), script))
    tiled(frames, columns).save(FOLDER / f"{world.lower()}.png", optimize=True)


if __name__ == "__main__":
    for world, columns in LAST_FRAMES.items():
        draw_last_frames(world, columns)
    for world in CLIPS:
        draw_clip(world)
    draw_clip("ArmLift", README_CLIP, "arm")
    draw_pixels()
    draw_robots()
    for world, plan in TEAMS.items():
        draw_teams(world, *plan)
