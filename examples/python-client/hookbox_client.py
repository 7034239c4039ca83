"""A client of `hookbox serve`, to copy into an agent. It needs only the standard library.

To try it: python3 hookbox_client.py hookbox --config ../quickstart/hooks.toml
"""

import itertools
import json
import subprocess
import sys
from collections.abc import Callable
from typing import Any


class HookboxError(Exception):
    """The server refused a request, or has exited. A guarded call must not go ahead."""


class Hookbox:
    """Starts a server, and sends it one request at a time."""

    def __init__(self, program: str = "hookbox", *flags: str) -> None:
        self._ids = itertools.count(1)
        self._server = subprocess.Popen(
            [program, "serve", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.on_notification: Callable[[str, Any], None] = lambda method, params: None

    def call(self, method: str, **params: Any) -> Any:
        """Send a request and wait for its result."""
        assert self._server.stdin and self._server.stdout
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        self._server.stdin.write(json.dumps(request).encode() + b"\n")
        self._server.stdin.flush()
        for line in self._server.stdout:
            message = json.loads(line)
            if "id" not in message:
                self.on_notification(message["method"], message["params"])
            elif "error" in message:
                raise HookboxError(message["error"]["message"])
            else:
                return message["result"]
        raise HookboxError("the server has exited")

    def close(self) -> None:
        """End every session, and wait for the server to exit."""
        self._server.communicate()


def show_progress(method: str, params: Any) -> None:
    if method == "v1/hook.started":
        print("  running", params["status_message"] or params["name"])


def main() -> None:
    hookbox = Hookbox(*sys.argv[1:])
    hookbox.on_notification = show_progress
    for diagnostic in hookbox.call("v1/hooks.list", dir=".")["diagnostics"]:
        print(f"{diagnostic['effect']}: {diagnostic['message']}")
    session = hookbox.call("v1/session.open", dir=".")["session"]
    for command in ["git status", "git push --force"]:
        event = {
            "session_id": session,
            "cwd": ".",
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": command},
        }
        outcome = hookbox.call("v1/session.dispatch", session=session, event=event)
        print(f"{command}: {outcome['decision']}", outcome["reason"] or "")
    hookbox.call("v1/session.end", session=session)
    hookbox.close()


if __name__ == "__main__":
    main()
