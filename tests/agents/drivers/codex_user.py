"""Plays the user of Codex's app server for one turn, and prints what they saw as JSON.

The first argument is their part, as JSON. The others are the server's command.
"""

import json
import os
import subprocess
import sys

from processes import run_scripts


class AppServer:
    """A JSON-RPC client, which declines whatever it is asked."""

    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.responses, self.notifications, self.approvals = {}, [], []

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def receive_until(self, is_done):
        while not is_done():
            line = self.process.stdout.readline()
            if not line:
                sys.exit("Codex has exited")
            message = json.loads(line)
            if "method" not in message:
                self.responses[message["id"]] = message
            elif "id" not in message:
                self.notifications.append(message)
            else:
                self.approvals.append(message["params"])
                key = "action" if "elicitation" in message["method"] else "decision"
                self.send({"id": message["id"], "result": {key: "decline"}})

    def request(self, method, params):
        number = len(self.responses)
        self.send({"id": number, "method": method, "params": params})
        self.receive_until(lambda: number in self.responses)
        if "error" in self.responses[number]:
            sys.exit(f"{method}: {self.responses[number]['error']}")
        return self.responses[number]["result"]

    def seen(self, method):
        return [it["params"] for it in self.notifications if it["method"] == method]

    def hooks(self):
        return self.request("hooks/list", {"cwds": [os.getcwd()]})["data"][0]["hooks"]

    def approve(self, hooks):
        """As the user does in `/hooks`."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        self.request("config/batchWrite", {"edits": [edit], "reloadUserConfig": True})


def play(part, server):
    server.request("initialize", {"clientInfo": {"name": "hook-tests", "version": "1"}})
    server.send({"method": "initialized"})
    listed = server.hooks()
    if part["approves_hooks"]:
        server.approve(listed)
    scripts = run_scripts(part["after_approval"], os.getcwd(), dict(os.environ))
    listed_again = server.hooks()

    settings = {"cwd": os.getcwd(), "approvalPolicy": part["approval_policy"]}
    thread = server.request("thread/start", settings)["thread"]["id"]
    server.request("turn/start", {"threadId": thread, "input": [{"type": "text", "text": "go"}]})
    server.receive_until(lambda: server.seen("turn/completed"))
    server.process.communicate()

    warnings = [it["summary"] for it in server.seen("configWarning")]
    warnings += [it["message"] for it in server.seen("warning")]
    warnings += [it["error"]["message"] for it in server.seen("error")]
    return {
        "listed": listed,
        "after_approval": scripts,
        "listed_again": listed_again,
        "hook_runs": [it["run"] for it in server.seen("hook/completed")],
        "approvals": server.approvals,
        # The machine may lack Codex's sandbox, which no scene uses.
        "warnings": [warning for warning in warnings if "bubblewrap" not in warning],
    }


if __name__ == "__main__":
    json.dump(play(json.loads(sys.argv[1]), AppServer(sys.argv[2:])), sys.stdout)
