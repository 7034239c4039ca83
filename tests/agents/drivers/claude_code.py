"""Claude Code, headless."""

from __future__ import annotations

import json

from . import session
from .scene import AddNote, Call, Json, Played, Scene, Shell, Write

REQUESTS = "permission-requests.jsonl"


def play(scene: Scene) -> Played:
    outcome = run(scene)
    stream = outcome.stream()
    answers = [it for it in stream if it.get("subtype") == "hook_response"]
    requests = [json.loads(line) for line in outcome.report.splitlines() if line]
    return outcome.played(
        shown=json.dumps([it for it in stream if it.get("subtype") == "informational"]),
        prompted=[request["tool_input"].get("command") for request in requests],
        complaints=[str(answer) for answer in answers if answer["outcome"] != "success"],
    )


def run(scene: Scene) -> session.Outcome:
    command = [session.program("CLAUDE_CODE"), "-p", "go", "--permission-mode", "default"]
    command += ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
    if not scene.prompts:
        command += ["--allowedTools", "Bash,Write,mcp__my_notes"]
    if scene.needs_notes_server():
        server = {"command": session.NOTES_SERVER[0], "args": session.NOTES_SERVER[1:]}
        command += ["--mcp-config", json.dumps({"mcpServers": {"my_notes": server}})]
    # Without a terminal, a call that would prompt is refused. Only a hook learns of the prompt.
    recorder = {"type": "command", "command": f"(cat; echo) >> ~/{REQUESTS}"}
    settings = {"hooks": {"PermissionRequest": [{"hooks": [recorder]}]}}
    switch = {".claude/settings.json": json.dumps({"disableAllHooks": True})}
    launch = session.Launch(
        agent="claude-code",
        api="messages",
        command=command + scene.args,
        steps=[_step(call) for call in scene.calls],
        env={
            "ANTHROPIC_API_KEY": "dummy-key",
            "ANTHROPIC_BASE_URL": "{{MOCK}}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        files=switch if scene.project_switches_hooks_off else {},
        home_files={".claude/settings.json": json.dumps(settings)},
        report=REQUESTS,
        needs_isolation=False,
    )
    return session.run(scene, launch)


def _step(call: Call) -> Json:
    match call:
        case Shell():
            return {"tool": "Bash", "input": {"command": call.with_cd()}}
        case Write(path, content):
            arguments = {"file_path": "{{ROOT}}/" + path, "content": content + "\n"}
            return {"tool": "Write", "input": arguments}
        case AddNote(text):
            return {"tool": "mcp__my_notes__add_note", "input": {"text": text}}
    return call.as_step()
