"""GitHub Copilot CLI, with a custom provider and no login."""

from __future__ import annotations

import json

from . import session
from .scene import AddNote, Call, Json, Played, Scene, Shell, Write


def play(scene: Scene) -> Played:
    mode = ["--interactive"] if scene.in_terminal else ["--output-format", "json", "--prompt"]
    permissions = [] if scene.prompts else ["--allow-all-tools", "--allow-all-paths"]
    home_files = {".copilot/config.json": json.dumps({"trustedFolders": ["{{ROOT}}"]})}
    if scene.needs_notes_server():
        program, *args = session.NOTES_SERVER
        server = {"type": "local", "command": program, "args": args, "tools": ["*"]}
        home_files[".copilot/mcp-config.json"] = json.dumps({"mcpServers": {"my_notes": server}})
    # Copilot CLI reads this file of Claude Code's too.
    switch = {".claude/settings.local.json": json.dumps({"disableAllHooks": True})}
    launch = session.Launch(
        agent="copilot-cli",
        api="chat",
        command=[session.program("COPILOT_CLI"), *mode, "go", *permissions, *scene.args],
        steps=[_step(call) for call in scene.calls],
        env={
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": "{{MOCK}}/v1",
            "COPILOT_MODEL": "mock",
        },
        files=switch if scene.project_switches_hooks_off else {},
        home_files=home_files,
    )
    outcome = session.run(scene, launch)
    # A headless run says nothing of its hooks, not even of one that failed.
    return outcome.played(
        shown=outcome.stdout if scene.in_terminal else outcome.stderr,
        prompted=outcome.commands_answered(scene, "no interactive user response"),
        complaints=[str(it["data"]) for it in outcome.stream() if it["type"] == "session.error"],
    )


def _step(call: Call) -> Json:
    match call:
        case Shell():
            return {"tool": "bash", "input": {"command": call.with_cd(), "description": "Run it"}}
        case Write(path, content):
            arguments = {"path": "{{ROOT}}/" + path, "file_text": content + "\n"}
            return {"tool": "create", "input": arguments}
        case AddNote(text):
            return {"tool": "my_notes-add_note", "input": {"text": text}}
    return call.as_step()
