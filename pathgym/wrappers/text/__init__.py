"""The text interface of tool worlds."""
