"""Drive a real Claude Code binary against a scripted mock of the Messages API.

The mock plays the model: it answers each request with the next step of a script.
Tools, permissions and hooks are Claude Code's own, so a run shows what a hook really does.

    from claude_code import Scenario, hook, run

    outcome = run(binary, Scenario(
        settings=hook("PreToolUse", {"type": "command", "command": "echo no >&2; exit 2"}),
        steps=[{"tool": "Bash", "input": {"command": "touch made"}}],
        args=["--allowedTools", "Bash"],
    ))
    assert not outcome.calls[0].ran and "made" not in outcome.files

Each run gets a throwaway project and home, a dummy API key, an environment built from nothing
and, where the kernel permits, a network namespace holding only loopback and a throwaway /etc. The
rest of the file system is not isolated: scripted commands really run. In any
string of a scenario, `{{ROOT}}` stands for the
project directory; the outcome uses the same placeholder, and `{{HOME}}` for the home.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import isolation

Json = dict[str, Any]

MAX_REPORTED_FILE_BYTES = 65536
WITNESS_EVENTS = ("PostToolUse", "PostToolUseFailure")


@dataclass
class Scenario:
    """One headless (`-p`) run."""

    settings: Json = field(default_factory=dict)
    """Written to the project's `.claude/settings.json`."""
    steps: list[Json] = field(default_factory=list)
    """Model replies in request order, subagents included: `{"tool", "input"}`, `{"text"}` or
    `{"status": 400}` for an API error (retried about a dozen times, one step each).
    Once they run out the model says "done"."""
    prompt: str = "go"
    files: dict[str, str] = field(default_factory=dict)
    """Project files to create first, by relative path."""
    args: list[str] = field(default_factory=list)
    """Extra arguments. Without `--allowedTools`, whatever needs approval is refused."""
    env: dict[str, str] = field(default_factory=dict)
    record: list[str] = field(default_factory=list)
    """Events whose stdin payloads are collected in `Outcome.events`."""
    follow_ups: list[str] = field(default_factory=list)
    """Further prompts, such as "/compact", each sent by resuming the session."""
    witness: bool = True
    """Add the post-tool hooks behind `Call.ran`. Turn off when measuring time."""
    setup: list[str] = field(default_factory=list)
    """Shell scripts to run before Claude Code starts."""
    afterwards: list[str] = field(default_factory=list)
    """Shell scripts to run after it has ended."""
    needs_private_etc: bool = False
    timeout: float = 60.0


@dataclass
class Call:
    """What became of one scripted tool call."""

    tool: str
    requested_input: Json
    ran: bool | None
    """Whether a post-tool event fired. None without `witness`. False whenever hooks are
    disabled altogether, so check a side effect in `Outcome.files` in such tests."""
    ran_with: Json | None
    result: str | None
    """The tool result as sent to the model; None if it never was."""
    is_error: bool
    seconds: float | None
    """From the mock's reply to the request that carried the result."""


@dataclass
class Outcome:
    exit_code: int | None
    """None if the run was killed at `Scenario.timeout`."""
    network_isolated: bool
    calls: list[Call]
    told: list[str]
    """Per model request, all the text that no earlier request contained."""
    events: list[Json]
    files: dict[str, str]
    stream: list[Json]
    """Claude Code's own `stream-json` output, hook events included."""
    stderr: str
    scripts: list[Json]
    """The `code` and `output` of `Scenario.setup`, then of `Scenario.afterwards`."""


def hook(event: str, *handlers: Json, matcher: str = "") -> Json:
    """Settings that register `handlers` for one event."""
    return {"hooks": {event: [{"matcher": matcher, "hooks": list(handlers)}]}}


def run(binary: str | os.PathLike[str], scenario: Scenario) -> Outcome:
    """Run `scenario` in a child process, inside its own network namespace if possible."""
    unshare = isolation.unshare_prefix()
    if scenario.needs_private_etc and not unshare:
        raise RuntimeError("a private /etc is required, but unshare is not permitted")
    job = {
        "binary": str(Path(binary).resolve()),
        "callers_namespace": isolation.mount_namespace() if unshare else None,
        "scenario": asdict(scenario),
    }
    done = subprocess.run(
        [*unshare, sys.executable, str(Path(__file__).resolve())],
        input=json.dumps(job),
        env={"PATH": isolation.SYSTEM_PATH, "TMPDIR": tempfile.gettempdir()},
        check=False,
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise RuntimeError(f"the driver failed:\n{done.stderr}")
    fields = json.loads(done.stdout)
    return Outcome(**{**fields, "calls": [Call(**call) for call in fields["calls"]]})


def _texts(content: str | list[Json]) -> Iterator[str]:
    if isinstance(content, str):
        yield content
        return
    for block in content:
        if block["type"] == "text":
            yield block["text"]
        elif block["type"] == "tool_result":
            yield from _texts(block.get("content", ""))


class _Model(ThreadingHTTPServer):
    """The scripted model, and the record of what it was sent."""

    def __init__(self, steps: list[Json]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.told: list[str] = []
        self.issued: dict[str, tuple[Json, float]] = {}
        self.results: dict[str, tuple[Json, float]] = {}
        self._steps = iter(steps)
        self._seen: set[str] = set()
        self._lock = threading.Lock()

    def answer(self, request: Json) -> Json:
        """Note the request and return the next step. Tool-less side queries use up no step."""
        with self._lock:
            if not request.get("tools"):
                return {"text": "done"}
            self._note([m["content"] for m in request["messages"] if m["role"] != "assistant"])
            step = next(self._steps, {"text": "done"})
            if "tool" in step:
                step = {**step, "id": f"toolu_{len(self.issued) + 1:04}"}
                self.issued[step["id"]] = (step, time.monotonic())
            return step

    def _note(self, contents: list[str | list[Json]]) -> None:
        texts = [text for content in contents for text in _texts(content)]
        self.told.append("\n".join(text for text in texts if text not in self._seen))
        self._seen.update(texts)
        for block in (b for content in contents if isinstance(content, list) for b in content):
            if block["type"] == "tool_result":
                self.results.setdefault(block["tool_use_id"], (block, time.monotonic()))


class _Handler(BaseHTTPRequestHandler):
    server: _Model

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path.partition("?")[0] != "/v1/messages":
            return self._fail(404)
        request = json.loads(body)
        step = self.server.answer(request)
        if "status" in step:
            return self._fail(step["status"])
        frames = (
            f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in _reply(step, request["model"])
        )
        self._send(200, "text/event-stream", "".join(frames))

    def _fail(self, status: int) -> None:
        error = {
            "type": "error",
            "error": {"type": "invalid_request_error", "message": "scripted failure"},
        }
        self._send(status, "application/json", json.dumps(error))

    def _send(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _reply(step: Json, model: str) -> list[Json]:
    """One step as the events of a streamed message."""
    block: Json
    if "tool" in step:
        block = {"type": "tool_use", "id": step["id"], "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step["text"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {
        "id": f"msg_{time.monotonic_ns()}",
        "type": "message",
        "role": "assistant",
        "model": model,
    }
    stop_reason = "tool_use" if "tool" in step else "end_turn"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _replace(value: Any, old: str, new: str) -> Any:
    """`value` with `old` replaced in every string, at any depth."""
    return json.loads(json.dumps(value).replace(json.dumps(old)[1:-1], json.dumps(new)[1:-1]))


def _prepare(scenario: Scenario, root: Path, home: Path, log: Path) -> None:
    """Write the project, and put our own recording hooks in the user-level settings."""
    recorder = {
        "type": "command",
        "command": "sh",
        "args": ["-c", 'cat > "$(mktemp "$0/XXXXXX")"', str(log)],
    }
    events = {*scenario.record, *(WITNESS_EVENTS if scenario.witness else ())}
    contents = {
        home / ".claude/settings.json": json.dumps(
            {"hooks": {e: [{"hooks": [recorder]}] for e in events}}
        ),
        root / ".claude/settings.json": json.dumps(scenario.settings),
        **{root / name: text for name, text in scenario.files.items()},
    }
    log.mkdir()
    for path, text in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _launch(
    command: list[str], prompt: str, root: Path, env: dict[str, str], timeout: float
) -> tuple[int | None, str, str]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command,
        cwd=root,
        env=env,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
        start_new_session=True,
    ) as child:
        try:
            stdout, stderr = child.communicate(prompt, timeout)
            return child.returncode, stdout, stderr
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            return (None, *child.communicate())


def _calls(model: _Model, events: list[Json], witness: bool) -> list[Call]:
    ran_with = {
        e["tool_use_id"]: e["tool_input"] for e in events if e["hook_event_name"] in WITNESS_EVENTS
    }
    calls = []
    for call_id, (step, sent) in model.issued.items():
        result, received = model.results.get(call_id, ({}, sent))
        calls.append(
            Call(
                tool=step["tool"],
                requested_input=step["input"],
                ran=call_id in ran_with if witness else None,
                ran_with=ran_with.get(call_id),
                result="\n".join(_texts([result])) if result else None,
                is_error=bool(result.get("is_error")),
                seconds=received - sent if result else None,
            )
        )
    return calls


def _project_files(root: Path) -> dict[str, str]:
    return {
        str(path.relative_to(root)): path.read_text(encoding="utf-8", errors="replace")
        for path in sorted(root.rglob("*"))
        if path.is_file()
        and path.relative_to(root).parts[0] not in (".claude", ".git")
        and path.stat().st_size <= MAX_REPORTED_FILE_BYTES
    }


def _run_here(binary: str, fields: Json, base: Path, isolated: bool) -> Json:
    root, home, log = base / "project", base / "home", base / "events"
    scenario = Scenario(**_replace(fields, "{{ROOT}}", str(root)))
    _prepare(scenario, root, home, log)
    model = _Model(scenario.steps)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    env = {
        "PATH": isolation.SYSTEM_PATH,
        **scenario.env,
        "HOME": str(home),
        "TMPDIR": str(home),
        "ANTHROPIC_API_KEY": "dummy-key",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    scripts = isolation.run_scripts(scenario.setup, root, env)
    command = [
        binary,
        "-p",
        "--output-format",
        "stream-json",
        "--verbose",
        "--include-hook-events",
        *scenario.args,
    ]
    exit_code: int | None = None
    stdout = stderr = ""
    for turn, prompt in enumerate([scenario.prompt, *scenario.follow_ups]):
        exit_code, out, err = _launch(
            command + ["--continue"] * (turn > 0), prompt, root, env, scenario.timeout
        )
        stdout, stderr = stdout + out, stderr + err
    model.shutdown()
    scripts += isolation.run_scripts(scenario.afterwards, root, env)

    payloads = (
        path.read_text(encoding="utf-8") for path in sorted(log.iterdir(), key=os.path.getmtime)
    )
    events = [json.loads(payload) for payload in payloads if payload]
    outcome = Outcome(
        exit_code=exit_code,
        network_isolated=isolated,
        calls=_calls(model, events, scenario.witness),
        told=model.told,
        events=[event for event in events if event["hook_event_name"] in scenario.record],
        files=_project_files(root),
        stream=[json.loads(line) for line in stdout.split("\n") if line.startswith("{")],
        stderr=stderr,
        scripts=scripts,
    )
    result: Json = _replace(_replace(asdict(outcome), str(root), "{{ROOT}}"), str(home), "{{HOME}}")
    return result


def main() -> None:
    job = json.load(sys.stdin)
    with tempfile.TemporaryDirectory(prefix="claude-run-", ignore_cleanup_errors=True) as scratch:
        base = Path(scratch).resolve()
        if job["callers_namespace"]:
            isolation.enter(base, job["callers_namespace"])
        isolated = bool(job["callers_namespace"])
        print(json.dumps(_run_here(job["binary"], job["scenario"], base, isolated)))


if __name__ == "__main__":
    main()
