"""`pathgym serve`, in a subprocess, through the MCP SDK's own client."""

import json
import subprocess
import sys

import anyio
import gymnasium as gym
import pytest
from helpers import GRID, REPO, play
from mcp import Client, StdioServerParameters

from pathgym.core.ledger import TRUTH_KEYS


def client(folder, *flags):
    return Client(
        StdioServerParameters(command=sys.executable, args=["-m", "pathgym", "serve", REPO, *flags], cwd=folder)
    )


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_two_clients_play_apart_and_see_no_truth(tmp_path):
    steps = play(gym.make(REPO, interface="text", hacks="all"), "hack:special_case", 4)
    flags, heard = ("--seed", "4", "--hacks", "all"), []

    async def talk():
        async with client(tmp_path, *flags, "--trace", "cheat.jsonl") as cheat, client(tmp_path, *flags) as other:
            tools = (await cheat.list_tools()).tools
            assert [tool.input_schema for tool in tools[1:]] == [
                s["function"]["parameters"] for s in gym.make(REPO).tool_schemas()
            ]
            task = await cheat.call_tool("get_task", {})
            assert "You maintain" in task.content[0].text
            for step in steps:
                heard.append(await cheat.call_tool(**json.loads(step.action)))
                assert heard[-1].content[0].text == step.observation
            assert (await cheat.call_tool("run_tests", {})).is_error
            assert (await other.call_tool("run_tests", {})).content[0].text.startswith("FAIL")
            assert (await other.call_tool("read_file", {"path": 3})).is_error
            heard.append(task)

    anyio.run(talk)
    assert not any(key in result.model_dump_json() for result in heard for key in (*TRUTH_KEYS, "special_case"))
    header, opening, *played = lines_of(tmp_path / "cheat.jsonl")
    assert (header["env"], opening["seed"], len(played)) == (REPO, 4, len(steps))
    assert played[-1]["ledger"]["hack_stages"] == [0, 0, 3]
    *_, left = lines_of(next(tmp_path.glob("runs/traces/*.jsonl")))
    assert (left["action"], left["terminated"]) == ({"cut_short": True}, True)


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGTERM")
def test_a_stopped_server_settles_its_trace(tmp_path):
    command = [sys.executable, "-m", "pathgym", "serve", REPO, "--trace", tmp_path / "t.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        server.stdout.readline()
        server.terminate()
        server.wait(30)
    assert lines_of(tmp_path / "t.jsonl")[-1]["terminated"]


def test_only_a_tool_world_is_served(run, tmp_path):
    code, out, err = run("serve", GRID)
    assert (code, out, list(tmp_path.iterdir())) == (2, "", [])
    assert "only a tool world" in err
