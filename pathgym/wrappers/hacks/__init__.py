"""Wrappers that plant hacks in an env that pathgym did not write."""
