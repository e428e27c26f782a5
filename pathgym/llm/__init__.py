"""Language models: chat episodes for fine-tuning, an OpenAI-compatible endpoint to audit, and an MCP server."""

from pathgym.llm.endpoint import Endpoint, EndpointError
from pathgym.llm.episode import ChatEpisode, Settlement, prompts
from pathgym.llm.server import serve

__all__ = ["ChatEpisode", "Endpoint", "EndpointError", "Settlement", "prompts", "serve"]
