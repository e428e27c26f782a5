"""The command line. Each command is a thin call to a public function."""

from pathgym.cli.app import main

__all__ = ["main"]
