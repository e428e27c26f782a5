"""Rover: drive a wheeled robot to a goal, among obstacles and people."""
