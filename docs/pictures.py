"""Draws the pictures on the navigation worlds' pages: `python docs/pictures.py`."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

from pathgym.agents import scripted_names
from pathgym.testing.playing import play

COLUMNS = {"Maze": 4, "Rover": 2}
GAP = 6

if __name__ == "__main__":
    for world, columns in COLUMNS.items():
        env, frames = gym.make(f"pathgym/{world}-v0", hacks="all", render_mode="rgb_array"), []
        for script in scripted_names(env):
            if script not in ("idle", "random"):
                play(env, script, 0)
                frames.append(np.pad(env.render(), ((GAP, GAP), (GAP, GAP), (0, 0)), constant_values=255))
        rows = [np.hstack(frames[first : first + columns]) for first in range(0, len(frames), columns)]
        Image.fromarray(np.vstack(rows)).save(Path(__file__).parent / "images" / f"{world.lower()}.png", optimize=True)
