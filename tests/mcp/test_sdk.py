"""`hookbox serve` against the official Python SDK, over both transports. Run by .ci/mcp."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from importlib.metadata import version
from pathlib import Path

SERVER = str(Path(__file__).with_name("sdk_server.py"))
# That release has neither elicitation nor streamable HTTP.
IS_EARLY_SDK = version("mcp") == "1.6.0"
HOOKS = """
[[hooks.PreToolUse]]
hooks = [{ type = "mcp_tool", server = "box", tool = "judge", input.call = "${tool_input}" }]
"""
BY_SOURCE = """
[[hooks.SessionStart]]
matcher = "{0}"
hooks = [{{ type = "mcp_tool", server = "box", tool = "{0}", timeout = {1}, input = {2} }}]
"""
TOOLS = [
    ("ask", 60, "{}"),
    ("die", 60, "{}"),
    ("fail", 60, "{}"),
    ("pid", 60, "{}"),
    ("routed", 60, '{ model = "${model}" }'),
    ("stall", 1, "{}"),
]


class EitherTransport:
    def setUp(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        hooks = HOOKS + "".join(BY_SOURCE.format(*tool) for tool in TOOLS)
        (home / "config.toml").write_text(f"[mcp_servers.box]\n{self.entry()}\n{hooks}")
        command = [os.environ["HOOKBOX"], "serve", "--config", "config.toml"]
        self.hookbox = self.enterContext(
            subprocess.Popen(
                [*command, "--system-dir", home],
                cwd=home,
                env={"HOME": str(home)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        self.request("v1/session.open")

    def request(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method}
        request["params"] = {"session": "s", **params}
        print(json.dumps(request), file=self.hookbox.stdin, flush=True)
        messages = map(json.loads, self.hookbox.stdout)
        return next(message for message in messages if "id" in message)["result"]

    def dispatch(self, name, **fields):
        event = {"hook_event_name": name, "session_id": "s", "model": "m", **fields}
        return self.request("v1/session.dispatch", event=event)

    def call(self, tool):
        """The context or the error that the hook for `tool` gave."""
        return self.dispatch("SessionStart", source=tool)["runs"][0]["entries"][0]["text"]

    def test_verdicts(self):
        def judge(command):
            call = {"tool_name": "Bash", "tool_input": {"command": command}}
            outcome = self.dispatch("PreToolUse", **call)
            return outcome["runs"][0]["status"], outcome["reason"]

        self.assertEqual(judge("make deploy"), ("blocked", "Deploys are frozen."))
        self.assertEqual(judge("ls"), ("completed", None))
        self.assertEqual(self.call("routed"), "m")

    @unittest.skipIf(IS_EARLY_SDK, "it has no elicitation")
    def test_an_elicitation_is_declined(self):
        self.assertEqual(self.call("ask"), "decline")

    @unittest.skipIf(IS_EARLY_SDK, "it exits after a call is cancelled")
    def test_the_connection_outlives_an_error_and_a_timeout(self):
        pid = int(self.call("pid"))
        self.assertIn("the tool reported an error", self.call("fail"))
        self.assertIn("timed out after 1 s", self.call("stall"))
        self.assertEqual(int(self.call("pid")), pid)


class Stdio(EitherTransport, unittest.TestCase):
    def entry(self):
        return f"command = {json.dumps(sys.executable)}\nargs = {json.dumps([SERVER])}"

    def test_a_dead_server_is_started_again_and_ended_with_the_session(self):
        self.assertIn("exited with code 3", self.call("die"))
        pid = int(self.call("pid"))
        self.request("v1/session.end")
        self.assertRaises(ProcessLookupError, os.kill, pid, 0)


@unittest.skipIf(IS_EARLY_SDK, "it has no streamable HTTP")
class Http(EitherTransport, unittest.TestCase):
    def entry(self):
        command = [sys.executable, SERVER, "http"]
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.addCleanup(server.kill)
        return f'url = "http://127.0.0.1:{int(server.stdout.readline())}/mcp"'

    def test_a_dead_server_fails_its_call_before_the_timeout(self):
        self.assertIn("the MCP server `box`", self.call("die"))
        self.assertRegex(self.call("pid"), "refused|reset")


if __name__ == "__main__":
    unittest.main()
