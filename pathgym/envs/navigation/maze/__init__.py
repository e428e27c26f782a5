"""Maze: scan two checkpoints and reach the goal, on a slippery floor."""
