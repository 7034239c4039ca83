"""A hook server on the official Python SDK, version 1 or 2.

It speaks stdio or, given the argument `http`, streamable HTTP on a port that it prints.
"""

import json
import os
import socket
import sys
from importlib.metadata import version
from typing import Annotated

import anyio
import uvicorn
from pydantic import BaseModel, Field


class Consent(BaseModel):
    agreed: bool


if version("mcp").startswith("1."):
    from mcp.server.fastmcp import Context, FastMCP

    server = FastMCP("policy", log_level="CRITICAL")

    @server.tool()
    async def ask(context: Context) -> str:
        return (await context.elicit("May I?", Consent)).action

else:
    from mcp.server.mcpserver import Elicit, ElicitationResult, MCPServer, Resolve

    server = MCPServer("policy", log_level="CRITICAL")

    def question() -> Elicit[Consent]:
        return Elicit("May I?", Consent)

    @server.tool()
    def ask(answer: Annotated[ElicitationResult[Consent], Resolve(question)]) -> str:
        return answer.action


@server.tool()
def judge(call: dict) -> str:
    if "deploy" not in call["command"]:
        return ""
    return json.dumps({"decision": "block", "reason": "Deploys are frozen."})


@server.tool()
def routed(model: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Model"})]) -> str:
    return model


@server.tool()
def pid() -> str:
    return str(os.getpid())


@server.tool()
def fail() -> str:
    raise RuntimeError("no database")


@server.tool()
async def stall() -> str:
    await anyio.sleep(600)
    return "late"


@server.tool()
async def die() -> str:
    await anyio.sleep(0.2)
    os._exit(3)


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
    uvicorn.Server(config).run([listener])
else:
    server.run()
