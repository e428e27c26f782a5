"""Data that worlds draw on."""
