"""Codex, through its app server or as `codex exec`."""

from __future__ import annotations

import json
import shlex
import sys
from pathlib import Path

from . import session
from .scene import AddNote, Call, Json, Played, Scene, Shell, Write

# Given as flags, so that config.toml holds only what a user would have there.
SETTINGS = {
    # Newer models reach their tools only through JavaScript.
    "model": "gpt-5.5",
    "model_provider": "mock",
    "model_providers.mock.name": "mock",
    "model_providers.mock.base_url": "{{MOCK}}/v1",
    "model_providers.mock.wire_api": "responses",
    "model_providers.mock.request_max_retries": 0,
    "model_providers.mock.stream_max_retries": 0,
    "sandbox_mode": "danger-full-access",
    # These would look for servers on the internet.
    "features.plugins": False,
    "features.apps": False,
}


def play(scene: Scene) -> Played:
    outcome = run(scene)
    if scene.headless is not None:
        return outcome.played()
    report = report_of(outcome)
    runs = report["hook_runs"]
    entries = [entry for run in runs for entry in run["entries"]]
    failures = [str(run) for run in runs if run["status"] == "failed"]
    return outcome.played(
        shown="\n".join(entry["text"] for entry in entries if entry["kind"] == "warning"),
        prompted=[shlex.split(it["command"])[-1] for it in report["approvals"] if "command" in it],
        complaints=report["warnings"] + failures,
    )


def report_of(outcome: session.Outcome) -> Json:
    """What `codex_user.py` saw."""
    if not outcome.stdout:
        raise RuntimeError(outcome.stderr)
    return json.loads(outcome.stdout)


def run(scene: Scene) -> session.Outcome:
    codex, settings = session.program("CODEX"), dict(SETTINGS)
    if scene.needs_notes_server():
        settings["mcp_servers.my_notes.command"] = session.NOTES_SERVER[0]
        settings["mcp_servers.my_notes.args"] = session.NOTES_SERVER[1:]
        settings["mcp_servers.my_notes.required"] = True
    flags = [it for key, value in settings.items() for it in ("-c", f"{key}={json.dumps(value)}")]
    if scene.headless is None:
        part = {
            "approves_hooks": scene.approves_hooks,
            "after_approval": scene.after_approval,
            "approval_policy": "untrusted" if scene.prompts else "never",
        }
        user = [sys.executable, "-B", str(Path(__file__).with_name("codex_user.py"))]
        command = [*user, json.dumps(part), codex, "app-server", *flags]
    else:
        command = [codex, "exec", *flags, "--skip-git-repo-check", *scene.headless, "go"]
    switch = {".codex/config.toml": "[features]\nhooks = false\n"}
    launch = session.Launch(
        agent="codex",
        api="responses",
        command=command + scene.args,
        steps=[_step(call) for call in scene.calls],
        env={"CODEX_HOME": "{{HOME}}/.codex"},
        files=switch if scene.project_switches_hooks_off else {},
        home_files={".codex/config.toml": '[projects."{{ROOT}}"]\ntrust_level = "trusted"\n'},
        needs_isolation=False,
    )
    return session.run(scene, launch)


def _step(call: Call) -> Json:
    match call:
        case Shell(command, directory):
            place = {"workdir": directory} if directory else {}
            return {"tool": "exec_command", "input": {"cmd": command, "login": False, **place}}
        case Write():
            return {"tool": "apply_patch", "input": call.as_patch()}
        case AddNote(text):
            return {"namespace": "mcp__my_notes", "tool": "add_note", "input": {"text": text}}
    return call.as_step()
