"""Gemini CLI, with an API key."""

from __future__ import annotations

import json

from . import session
from .scene import AddNote, Call, Json, Played, Scene, Shell, Write

SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


def play(scene: Scene) -> Played:
    mode = ["--prompt-interactive"] if scene.in_terminal else ["-o", "stream-json", "--prompt"]
    permissions = [] if scene.prompts else ["--yolo"]
    if scene.prompts and not scene.in_terminal:
        # A headless run offers the shell only if some command needs no approval.
        permissions = ["--allowed-tools", "run_shell_command(true)"]
    settings = dict(SETTINGS)
    if scene.needs_notes_server():
        program, *args = session.NOTES_SERVER
        settings["mcpServers"] = {"my_notes": {"command": program, "args": args}}
    switch = {".gemini/settings.json": json.dumps({"hooksConfig": {"enabled": False}})}
    launch = session.Launch(
        agent="gemini-cli",
        api="gemini",
        command=["node", session.program("GEMINI_CLI"), *mode, "go", *permissions, *scene.args],
        steps=[_step(call) for call in scene.calls],
        env={
            "GEMINI_API_KEY": "dummy-key",
            "GOOGLE_GEMINI_BASE_URL": "{{MOCK}}",
            # A named model spares the side query that would choose one.
            "GEMINI_MODEL": "gemini-2.5-pro",
            # It would start a second Node, only to give that more memory.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        },
        files=switch if scene.project_switches_hooks_off else {},
        home_files={
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/trustedFolders.json": json.dumps({"{{ROOT}}": "TRUST_FOLDER"}),
        },
    )
    outcome = session.run(scene, launch)
    return outcome.played(
        shown=outcome.stdout if scene.in_terminal else outcome.stderr,
        prompted=outcome.commands_answered(scene, "denied by policy"),
        complaints=[line for line in outcome.stderr.splitlines() if "failed for event" in line],
    )


def _step(call: Call) -> Json:
    match call:
        case Shell(command, directory):
            place = {"dir_path": directory} if directory else {}
            return {"tool": "run_shell_command", "input": {"command": command, **place}}
        case Write(path, content):
            return {"tool": "write_file", "input": {"file_path": path, "content": content + "\n"}}
        case AddNote(text):
            return {"tool": "mcp_my_notes_add_note", "input": {"text": text}}
    return call.as_step()
