"""Run a real Codex binary against a scripted model and report what its hooks did.

Needs Python 3.10+ and nothing else: no account, no network. Checked with Codex 0.177.3.

    import codex
    deny = {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}]}
    result = codex.run(binary, codex.Scenario(hooks=deny, replies=[codex.bash("touch x")]))
    assert result.runs_of("PreToolUse")[0].status == "blocked"
    assert result.commands == [] and "x" not in result.files
    print(result.tool_outputs)  # what the model was told

Every run gets a fresh project directory, HOME, CODEX_HOME and TMPDIR, a scrubbed environment
and, where `unshare` is permitted, a network namespace holding only the mock model and a
throwaway /etc. `{{ROOT}}`, `{{HOME}}` and `{{CODEX_HOME}}` anywhere in a scenario stand for
those directories.

Codex's sandbox is off by default: hooks and scripted commands run as you.
"""

from __future__ import annotations

import json
import os
import queue
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal

import isolation

Json = dict[str, Any]

EVENTS = (
    "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse",
    "PreCompact", "PostCompact", "SubagentStart", "SubagentStop", "Stop", "Interrupt",
    "SessionEnd",
)  # fmt: skip

# Warnings about this driver's own set-up, left out of `Result.warnings`.
_OUR_WARNINGS = ("bubblewrap", "--dangerously-bypass-hook-trust")


# What the model says: one reply for each request Codex sends.


def say(text: str, *, tokens: int = 0) -> Json:
    """A final answer. `tokens` is the usage reported; a large one provokes auto-compaction."""
    content = [{"type": "output_text", "text": text}]
    return {"item": {"type": "message", "role": "assistant", "content": content}, "tokens": tokens}


def call(name: str, arguments: Json, *, namespace: str | None = None) -> Json:
    """A call to a function tool. An MCP tool has the namespace `mcp__<server>`."""
    item = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return {"item": item | ({"namespace": namespace} if namespace else {})}


def bash(command: str) -> Json:
    """A shell command, which hooks see as the tool `Bash`."""
    return call("exec_command", {"cmd": command, "login": False})


def patch(text: str) -> Json:
    """An `apply_patch` call; `text` runs from `*** Begin Patch` to `*** End Patch`."""
    return {"item": {"type": "custom_tool_call", "name": "apply_patch", "input": text}}


def script(javascript: str) -> Json:
    """A code-mode call, such as `text(await tools.exec_command({cmd: "ls"}))`."""
    return {"item": {"type": "custom_tool_call", "name": "exec", "input": javascript}}


def spawn(task: str) -> Json:
    """Start a subagent, whose replies come from `Scenario.subagent_replies`."""
    return call("spawn_agent", {"message": task}, namespace="multi_agent_v1")


def http_error() -> Json:
    """Fail the request. The turn ends without a Stop event, so a blocking Stop hook can't loop."""
    return {"item": None}


def after(seconds: float, reply: Json) -> Json:
    """The same reply, held back for a while."""
    return reply | {"delay": seconds}


# What the user does.


def prompt(text: str) -> Json:
    """Send a prompt and wait for the turn to end."""
    return {"do": "prompt", "text": text}


def interrupted_prompt(text: str) -> Json:
    """Send a prompt and interrupt once the model is asked; pair it with `after(...)`."""
    return {"do": "prompt", "text": text, "interrupt": True}


def compact() -> Json:
    """Compact by hand. The summary uses up one reply."""
    return {"do": "compact"}


def await_subagent() -> Json:
    """Wait until a subagent's turn has ended."""
    return {"do": "await_subagent"}


def pause(seconds: float) -> Json:
    return {"do": "pause", "seconds": seconds}


def end_session() -> Json:
    """Archive the conversation, which fires SessionEnd while Codex can still report on it."""
    return {"do": "end_session"}


@dataclass
class Scenario:
    hooks: Json = field(default_factory=dict)  # the "hooks" object of the user's hooks.json
    replies: list[Json] = field(default_factory=list)  # once used up, the model says "done"
    steps: list[Json] = field(default_factory=lambda: [prompt("go")])
    subagent_replies: list[Json] = field(default_factory=list)
    config: str = ""  # more config.toml, such as [mcp_servers.NAME] tables
    files: dict[str, str] = field(default_factory=dict)  # relative paths start at the project
    env: dict[str, str] = field(default_factory=dict)
    setup: list[str] = field(default_factory=list)  # shell scripts, run before Codex starts
    afterwards: list[str] = field(default_factory=list)  # and after it has ended
    # "approve": the user approves every listed hook, as in Codex's /hooks.
    trust: Literal["bypass", "approve", "none"] = "bypass"
    after_approval: list[str] = field(default_factory=list)  # scripts, run before the session
    # When set, `codex exec` runs with these arguments in place of the app server and `steps`.
    headless: list[str] | None = None
    needs_private_etc: bool = False
    # When set, commands need approval (so PermissionRequest fires) and the user answers this.
    approval: Literal["accept", "decline"] | None = None
    # Fill `Result.payloads`, at the price of one more (unreported) command hook per event.
    capture_payloads: bool = False
    sandbox: str = "danger-full-access"  # for the model's commands; or "read-only", ...
    model: str = "gpt-5.5"  # newer models reach tools only through code mode: see `script`
    timeout: float = 60


@dataclass
class HookRun:
    event: str  # spelled as in hooks.json
    order: int  # position in the configuration
    handler: str  # "command" or "mcpTool"
    status: str  # "completed", "failed", "blocked" or "stopped"
    entries: list[Json]  # each {"kind": ..., "text": ...}
    duration_ms: int


@dataclass
class Result:
    runs: list[HookRun]  # in the order Codex reported them; it never reports async ones
    payloads: list[Json]  # what Codex wrote to hooks' stdin
    requests: list[Json]  # bodies the model received for the main conversation
    subagent_requests: list[Json]
    commands: list[str]  # shell commands that really ran, as rewritten; omits sandbox refusals
    approvals: list[Json]  # approval requests that reached the user
    warnings: list[str]  # Codex's complaints, those about the configuration included
    files: dict[str, str]  # the project directory afterwards
    notifications: list[Json]  # everything the app server announced; "at" is in seconds
    root: str  # where the project directory was
    stderr: str
    isolated: bool
    listed: list[Json]  # the hooks that Codex found, before any approval
    listed_again: list[Json]  # and those that it found once `after_approval` had run
    scripts: list[Json]  # the "code" and "output" of `setup`, `after_approval` and `afterwards`

    def runs_of(self, event: str) -> list[HookRun]:
        return [run for run in self.runs if run.event == event]

    def payloads_of(self, event: str) -> list[Json]:
        return [payload for payload in self.payloads if payload["hook_event_name"] == event]

    def messages(self, role: str) -> list[str]:
        """Texts of one role in the last request. A Stop continuation has the role "user"."""
        return messages(self.requests[-1], role) if self.requests else []

    @property
    def context(self) -> list[str]:
        """Hook context in the last request."""
        return hook_context(self.requests[-1]) if self.requests else []

    @property
    def tool_outputs(self) -> list[str]:
        """Tool results in the last request, refusals and hook feedback included."""
        items = self.requests[-1]["input"] if self.requests else []
        outputs = [item["output"] for item in items if item.get("type", "").endswith("call_output")]
        return [o if isinstance(o, str) else "".join(p.get("text", "") for p in o) for o in outputs]


def messages(request: Json, role: str) -> list[str]:
    """Texts of one role in a model request, in order."""
    items = [item for item in request["input"] if item.get("role") == role]
    return [part["text"] for item in items for part in item.get("content", []) if "text" in part]


def hook_context(request: Json) -> list[str]:
    """Developer messages, less Codex's own: the first one and any that opens with a tag."""
    return [text for text in messages(request, "developer")[1:] if not text.startswith("<")]


class CodexError(RuntimeError):
    """Codex could not be driven to the end of the scenario."""


def run(binary: str | Path, scenario: Scenario) -> Result:
    """Play `scenario` in a new directory, which is removed afterwards."""
    executable = shutil.which(str(binary))
    if not executable:
        raise CodexError(f"{binary} is not an executable")
    prefix = isolation.unshare_prefix()
    if scenario.needs_private_etc and not prefix:
        raise CodexError("a private /etc is required, but unshare is not permitted")
    with tempfile.TemporaryDirectory(prefix="codex-", ignore_cleanup_errors=True) as base:
        job = {
            "binary": os.path.abspath(executable),
            "base": str(Path(base).resolve()),
            "callers_namespace": isolation.mount_namespace() if prefix else None,
            "scenario": asdict(scenario),
        }
        # The mock has to share Codex's namespace, so both live under a child interpreter.
        child = subprocess.run(
            [*prefix, sys.executable, os.path.abspath(__file__)],
            input=json.dumps(job), capture_output=True, text=True, check=False,
        )  # fmt: skip
    if child.returncode != 0:
        raise CodexError(child.stderr.strip())
    fields = json.loads(child.stdout)
    return Result(**fields | {"runs": [HookRun(**r) for r in fields["runs"]]})


class _Model(ThreadingHTTPServer):
    """As much of the streaming Responses API as Codex needs."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(("127.0.0.1", 0), _ModelHandler)
        self.scripts = {"main": list(scenario.replies), "sub": list(scenario.subagent_replies)}
        self.requests: dict[str, list[Json]] = {"main": [], "sub": []}
        self.asked = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _ModelHandler(BaseHTTPRequestHandler):
    server: _Model

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        who = "sub" if self.headers.get("x-openai-subagent") == "collab_spawn" else "main"
        script, seen = self.server.scripts[who], self.server.requests[who]
        seen.append(body)
        reply = script.pop(0) if script else say("done")
        name = f"{who}_{len(seen)}"
        self.server.asked.set()
        time.sleep(reply.get("delay", 0))
        if reply["item"] is None:
            self._answer(400, "application/json", '{"error": {"message": "scripted failure"}}')
            return

        item = dict(reply["item"])
        if item["type"] != "message":
            item["call_id"] = f"call_{name}"
        tokens = reply.get("tokens", 0)
        usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
        events: list[Json] = [
            {"type": "response.created", "response": {"id": name}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": name, "usage": usage}},
        ]
        stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        self._answer(200, "text/event-stream", stream)

    def _answer(self, status: int, content_type: str, text: str) -> None:
        data = text.encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # an interrupted turn hangs up

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _AppServer:
    """A JSON-RPC client for `codex app-server`, standing in for the user."""

    def __init__(self, process: subprocess.Popen[bytes], scenario: Scenario) -> None:
        self.process = process
        self.answer = scenario.approval or "decline"
        self.started = time.monotonic()
        self.deadline = self.started + scenario.timeout
        self.notifications: list[Json] = []
        self.approvals: list[Json] = []
        self.responses: dict[int, Json] = {}
        self.inbox: queue.Queue[Json | None] = queue.Queue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.inbox.put(json.loads(line) | {"at": time.monotonic() - self.started})
        self.inbox.put(None)

    def _file(self, message: Json) -> None:
        if "method" not in message:
            self.responses[message["id"]] = message
        elif "id" not in message:
            self.notifications.append(message)
        else:
            self.approvals.append({"method": message["method"], **message["params"]})
            key = "action" if "elicitation" in message["method"] else "decision"
            self.send({"id": message["id"], "result": {key: self.answer}})

    def send(self, message: Json) -> None:
        assert self.process.stdin
        if not self.process.stdin.closed:
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
            self.process.stdin.flush()

    def wait(self, what: str, done: Callable[[], object]) -> None:
        while not done():
            if time.monotonic() > self.deadline:
                raise CodexError(f"timed out waiting for {what}")
            try:
                message = self.inbox.get(timeout=0.02)
            except queue.Empty:
                continue
            if message is None:
                raise CodexError(f"Codex exited before {what}")
            self._file(message)

    def request(self, method: str, params: Json) -> Any:
        number = len(self.responses)
        self.send({"id": number, "method": method, "params": params})
        self.wait(f"the answer to {method}", lambda: number in self.responses)
        if "error" in self.responses[number]:
            raise CodexError(f"{method}: {self.responses[number]['error']}")
        return self.responses[number]["result"]

    def seen(self, method: str) -> list[Json]:
        return [n["params"] for n in self.notifications if n["method"] == method]

    def close(self, timeout: float) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        try:
            self.process.wait(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.reader.join(timeout=1)
        while not self.inbox.empty():
            if message := self.inbox.get():
                self._file(message)


def _play_step(app: _AppServer, model: _Model, thread: str, step: Json) -> None:
    def turns_ended(*, main: bool) -> int:
        return sum((p["threadId"] == thread) == main for p in app.seen("turn/completed"))

    before = turns_ended(main=True)
    if step["do"] == "prompt":
        model.asked.clear()
        text = [{"type": "text", "text": step["text"]}]
        turn = app.request("turn/start", {"threadId": thread, "input": text})["turn"]["id"]
        if step.get("interrupt"):
            app.wait("a model request", model.asked.is_set)
            app.request("turn/interrupt", {"threadId": thread, "turnId": turn})
        app.wait("the end of the turn", lambda: turns_ended(main=True) > before)
    elif step["do"] == "compact":
        app.request("thread/compact/start", {"threadId": thread})
        app.wait("the end of compaction", lambda: turns_ended(main=True) > before)
    elif step["do"] == "await_subagent":
        app.wait("the end of a subagent's turn", lambda: turns_ended(main=False))
    elif step["do"] == "pause":
        until = time.monotonic() + step["seconds"]
        app.wait("the end of a pause", lambda: time.monotonic() > until)
    elif step["do"] == "end_session":
        app.request("thread/archive", {"threadId": thread})
    else:
        raise CodexError(f"unknown step {step}")


def _overrides(scenario: Scenario, port: int, payload_dir: Path) -> Json:
    """Settings given with the conversation, so config.toml stays wholly the caller's."""
    overrides: Json = {
        "bypass_hook_trust": scenario.trust == "bypass",
        "model_provider": "mock",
        "model_providers.mock": {
            "name": "mock",
            "base_url": f"http://127.0.0.1:{port}/v1",
            "wire_api": "responses",
            "request_max_retries": 0,
            "stream_max_retries": 0,
        },
    }
    if scenario.capture_payloads:
        folder = shlex.quote(str(payload_dir))
        command = f'cat > "$(mktemp {folder}/XXXXXXXX)"'
        overrides["hooks"] = {
            event: [{"hooks": [{"type": "command", "command": command, "timeout": 3}]}]
            for event in EVENTS
        }
    return overrides


def _exec_arguments(scenario: Scenario, overrides: Json) -> list[str]:
    provider = overrides["model_providers.mock"]
    settings = {f"model_providers.mock.{key}": value for key, value in provider.items()}
    settings |= {"model_provider": "mock", "model": scenario.model}
    pairs = [f"{key}={json.dumps(value)}" for key, value in settings.items()]
    flags = ["--skip-git-repo-check", "--sandbox", scenario.sandbox]
    return flags + [arg for pair in pairs for arg in ("-c", pair)]


def _list_hooks(app: _AppServer, root: Path) -> list[Json]:
    hooks: list[Json] = app.request("hooks/list", {"cwds": [str(root)]})["data"][0]["hooks"]
    return hooks


def _connect(app: _AppServer, scenario: Scenario, root: Path) -> list[Json]:
    """Connect, and approve the hooks if the user would. Gives those that Codex listed."""
    app.request("initialize", {"clientInfo": {"name": "hook-tests", "version": "1"}})
    app.send({"method": "initialized"})
    listed = _list_hooks(app, root)
    if scenario.trust == "approve":
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        app.request("config/batchWrite", {"edits": [edit], "reloadUserConfig": True})
    return listed


def _converse(
    app: _AppServer, model: _Model, scenario: Scenario, root: Path, overrides: Json
) -> None:
    """Play the user's part in one session."""
    settings = {
        "cwd": str(root),
        "model": scenario.model,
        "sandbox": scenario.sandbox,
        "approvalPolicy": "untrusted" if scenario.approval else "never",
        "config": overrides,
    }
    thread = app.request("thread/start", settings)["thread"]["id"]
    for step in scenario.steps:
        _play_step(app, model, thread, step)


def _play(job: Json) -> Result:
    base = Path(job["base"])
    names = ("project", "home", "codex-home", "tmp", "payloads")
    root, home, codex_home, tmp, payload_dir = (base / name for name in names)
    for name in names:
        (base / name).mkdir()
    text = json.dumps(job["scenario"])
    for mark, path in (("ROOT", root), ("HOME", home), ("CODEX_HOME", codex_home)):
        text = text.replace("{{" + mark + "}}", json.dumps(str(path))[1:-1])
    scenario = Scenario(**json.loads(text))

    if scenario.hooks:
        (codex_home / "hooks.json").write_text(json.dumps({"hooks": scenario.hooks}))
    (codex_home / "config.toml").write_text(scenario.config, encoding="utf-8")
    for name, content in scenario.files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content, encoding="utf-8")

    if job["callers_namespace"]:
        isolation.enter(base, job["callers_namespace"])
    model = _Model(scenario)
    env = {
        "PATH": isolation.SYSTEM_PATH,
        "HOME": str(home),
        "CODEX_HOME": str(codex_home),
        "TMPDIR": str(tmp),
    } | scenario.env
    scripts = isolation.run_scripts(scenario.setup, root, env)
    overrides = _overrides(scenario, model.server_port, payload_dir)
    # These features would otherwise look for servers on the internet at start-up.
    arguments = [arg for name in ("plugins", "apps") for arg in ("--disable", name)]
    if scenario.headless is None:
        arguments = ["app-server", *arguments]
    else:
        arguments = ["exec", *arguments, *_exec_arguments(scenario, overrides), *scenario.headless]
    with (base / "stderr").open("wb") as log:
        process = subprocess.Popen(
            [job["binary"], *arguments],
            cwd=root, env=env, start_new_session=True, stdin=subprocess.PIPE, stderr=log,
            stdout=subprocess.PIPE if scenario.headless is None else log,
        )  # fmt: skip
    app = _AppServer(process, scenario)
    listed: list[Json] = []
    listed_again: list[Json] = []
    try:
        if scenario.headless is None:
            listed = _connect(app, scenario, root)
            scripts += isolation.run_scripts(scenario.after_approval, root, env)
            listed_again = _list_hooks(app, root)
            _converse(app, model, scenario, root, overrides)
    except CodexError as error:
        raise CodexError(f"{error}\n{(base / 'stderr').read_text(errors='replace')}") from None
    finally:
        app.close(10 if scenario.headless is None else scenario.timeout)
    scripts += isolation.run_scripts(scenario.afterwards, root, env)

    reports = [p["run"] for p in app.seen("hook/completed")]
    items = [p["item"] for p in app.seen("item/completed")]
    warnings = [p["summary"] for p in app.seen("configWarning")]
    warnings += [p["message"] for p in app.seen("warning")]
    warnings += [p["error"]["message"] for p in app.seen("error")]
    captured = sorted(payload_dir.iterdir(), key=lambda path: path.stat().st_mtime_ns)
    return Result(
        runs=[_hook_run(report) for report in reports if report["source"] != "sessionFlags"],
        payloads=[json.loads(data) for path in captured if (data := path.read_bytes())],
        requests=model.requests["main"],
        subagent_requests=model.requests["sub"],
        commands=[
            shlex.split(item["command"])[-1]
            for item in items
            if item["type"] == "commandExecution" and item.get("exitCode") is not None
        ],
        approvals=app.approvals,
        warnings=[w for w in dict.fromkeys(warnings) if not any(n in w for n in _OUR_WARNINGS)],
        files={
            str(path.relative_to(root)): path.read_text(errors="replace")
            for path in sorted(root.rglob("*"))
            if path.is_file()
        },
        notifications=app.notifications,
        root=str(root),
        stderr=(base / "stderr").read_text(errors="replace"),
        isolated=bool(job["callers_namespace"]),
        listed=listed,
        listed_again=listed_again,
        scripts=scripts,
    )


def _hook_run(report: Json) -> HookRun:
    name = report["eventName"]
    return HookRun(
        event=name[0].upper() + name[1:],
        order=report["displayOrder"],
        handler=report["handlerType"],
        status=report["status"],
        entries=report["entries"],
        duration_ms=report["durationMs"],
    )


if __name__ == "__main__":
    try:
        json.dump(asdict(_play(json.load(sys.stdin))), sys.stdout)
    except CodexError as failure:
        sys.exit(str(failure))
