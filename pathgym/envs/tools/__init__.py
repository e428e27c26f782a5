"""Tool-calling worlds, and the parts to write one."""

from pathgym.envs.tools.call_center.world import CallCenter
from pathgym.envs.tools.tool import InView, ToolError, tool
from pathgym.envs.tools.world import ToolWorld

__all__ = ["CallCenter", "InView", "ToolError", "ToolWorld", "tool"]
