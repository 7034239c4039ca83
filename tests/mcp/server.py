"""A small MCP server on the standard library, with a tool for each way to behave badly.

It speaks stdio or, given `http PORT`, streamable HTTP on loopback. What it receives is
appended to received.jsonl in its working directory.
"""

import json
import os
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SESSION = f"session-{os.getpid()}"


def text(value):
    return {"result": {"content": [{"type": "text", "text": value}]}}


def error(code, message):
    return {"error": {"code": code, "message": message}}


def record(message):
    with open("received.jsonl", "a") as log:
        log.write(json.dumps({"pid": os.getpid(), **message}) + "\n")


def send(message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(tool, arguments):
    """Gives the body of the response, or None for no response."""
    if tool == "reply":
        return {"result": arguments}
    if tool == "pid":
        return text(str(os.getpid()))
    if tool == "environment":
        return text(" ".join([os.getcwd(), *map("=".join, os.environ.items())]))
    if tool == "flood":
        return text("x" * (17 << 20))
    if tool == "noisy":
        print("not JSON", flush=True)
        sys.stderr.write("log line\n" * 100_000)
        return text("heard")
    if tool == "elicit":
        schema = {"type": "object", "properties": {}}
        params = {"message": "May I?", "requestedSchema": schema}
        send({"id": "ask", "method": "elicitation/create", "params": params})
        return text(json.loads(sys.stdin.readline())["result"]["action"])
    if tool == "fork":
        Path("child.pid").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        time.sleep(600)
    if tool == "stall":
        return None
    if tool == "die":
        print("out of cheese", file=sys.stderr, flush=True)
        os._exit(3)
    return error(-32602, f"Unknown tool: {tool}")


def answer(message):
    method, params = message.get("method"), message.get("params", {})
    if "id" not in message:
        return None
    if method == "initialize":
        while os.environ.get("WAIT_FOR") and not Path(os.environ["WAIT_FOR"]).exists():
            time.sleep(0.01)
        result = {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "test", "version": "1"},
        }
        body = {"result": result}
    elif method == "tools/call":
        body = call(params["name"], params["arguments"])
    elif os.environ.get("CRASH_ON_UNKNOWN"):
        sys.exit(f"unknown method {method}")
    else:
        body = error(-32601, "Method not found")
    return body and {"jsonrpc": "2.0", "id": message["id"], **body}


class Handler(BaseHTTPRequestHandler):
    def head(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        record({**message, "path": self.path, "headers": headers})
        if self.path == "/locked" or Path(f"expired-{headers.get('x-key')}").exists():
            self.head(401, www_authenticate="Bearer")
        elif self.path == "/moved":
            self.head(307, location="/mcp")
        elif self.path == "/away":
            self.head(307, location=f"http://localhost:{self.server.server_port}/mcp")
        elif headers.get("mcp-session-id", SESSION) != SESSION:
            self.head(404)
        elif "id" not in message:
            self.head(202)
        else:
            self.head(200, content_type="text/event-stream", mcp_session_id=SESSION)
            if not (response := answer(message)):
                time.sleep(600)
            self.wfile.write(f"data: {json.dumps(response)}\n\n".encode())

    def do_GET(self):
        self.head(405)

    def do_DELETE(self):
        record({"method": "DELETE"})
        self.head(200)

    def log_message(self, *args):
        pass


if sys.argv[1:2] == ["http"]:
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
for line in sys.stdin:
    message = json.loads(line)
    record(message)
    if response := answer(message):
        send(response)
record({"method": "EOF"})
