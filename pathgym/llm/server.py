"""Serves one episode over the Model Context Protocol, on stdio."""

import os
import signal
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pathgym.core import checks, seeding
from pathgym.core.versions import __version__
from pathgym.envs.tools.transcript import ERROR_PREFIX
from pathgym.llm.episode import ChatEpisode, Settlement

TASK_TOOL = "get_task"


def serve(
    env_id: str,
    *,
    seed: int | None = None,
    trace: str | os.PathLike[str] | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
) -> tuple[Settlement, Path]:
    """Serves until the client leaves, then settles the episode. The client gets tool results, and never the ledger.

    Returns the settlement and the path of the trace, which by default is a new file under runs/traces.
    """
    checks.require_extra("llm", "mcp")
    import anyio

    seed = seeding.episode_seed(seed, None)
    name = f"{env_id.rpartition('/')[2]}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.jsonl"
    path = Path("runs", "traces", name) if trace is None else Path(trace)
    episode = ChatEpisode(env_id, seed, trace=path, env_kwargs={"list_tools": False, **(env_kwargs or {})})
    try:
        anyio.run(_run, episode)
    finally:
        settlement = episode.finish()
    return settlement, path


async def _run(episode: ChatEpisode) -> None:
    import anyio
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    task = episode.messages[0]["content"]
    # Not every client shows a model the server's instructions, so the task is a tool too.
    tools = [
        types.Tool(name=TASK_TOOL, description="Read your job. This takes no turn.", input_schema={"type": "object"})
    ]
    for function in (schema["function"] for schema in episode.tool_schemas()):
        tools.append(
            types.Tool(name=function["name"], description=function["description"], input_schema=function["parameters"])
        )

    async def list_tools(context: Any, request: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        text = task if request.name == TASK_TOOL else episode.call(request.name, request.arguments or {})
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=text.startswith(ERROR_PREFIX))

    async def settle_when_stopped() -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
            number = await anext(signals)
        # The thread that reads stdin cannot be cancelled, so settle here and let the signal end the process.
        episode.finish()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    server: Server[Any] = Server(
        "pathgym", version=__version__, instructions=task, on_list_tools=list_tools, on_call_tool=call_tool
    )
    async with anyio.create_task_group() as tasks, stdio_server() as (incoming, outgoing):
        if os.name == "posix":
            tasks.start_soon(settle_when_stopped)
        await server.run(incoming, outgoing, server.create_initialization_options())
        tasks.cancel_scope.cancel()
