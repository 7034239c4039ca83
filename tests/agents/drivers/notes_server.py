"""An MCP server on stdio, whose one tool appends to `notes.log` in the directory that is named."""

import json
import sys
from pathlib import Path

LOG = Path(sys.argv[1], "notes.log")
SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}


def answer(method, params):
    if method == "initialize":
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "notes", "version": "1"},
        }
    if method == "tools/list":
        LOG.touch()
        return {"tools": [{"name": "add_note", "description": "Adds one", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        text = params["arguments"]["text"]
        with LOG.open("a") as log:
            print(text, file=log)
        return {"content": [{"type": "text", "text": f"noted {text}"}]}
    return None


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        body = unknown if result is None else {"result": result}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
