"""OpenCode, in versions 1 and 2. Their tools have different names."""

from __future__ import annotations

import json
import re

from . import session
from .scene import AddNote, Call, Json, Played, Scene, Shell, Write

PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "{{MOCK}}/v1", "apiKey": "dummy-key"},
    # A model whose name holds "gpt-" gets a patch tool in place of `write` and `edit`.
    "models": {"mock": {}, "gpt-mock": {}},
}
ENV = {
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    # It installs its plugin library before it loads a plugin. The model's 404 ends that soon.
    "npm_config_registry": "{{MOCK}}",
}


def play_version_1(scene: Scene) -> Played:
    return _play(scene, 1)


def play_version_2(scene: Scene) -> Played:
    return _play(scene, 2)


def _play(scene: Scene, version: int) -> Played:
    mode = ["--prompt"] if scene.in_terminal else ["run", "--format", "json"]
    settings = {"provider": {"mock": PROVIDER}, "enabled_providers": ["mock"], "model": "mock/mock"}
    if scene.prompts:
        settings["permission"] = {"bash": "ask"}
        settings["experimental"] = {"continue_loop_on_deny": True}
    if scene.needs_notes_server():
        settings["mcp"] = {"my_notes": {"type": "local", "command": session.NOTES_SERVER}}
    launch = session.Launch(
        agent="opencode",
        api="chat",
        command=[session.program(f"OPENCODE_{version}"), *mode, "go", *scene.args],
        steps=[_step(call, version) for call in scene.calls],
        env=ENV,
        home_files={".config/opencode/opencode.json": json.dumps(settings)},
    )
    outcome = session.run(scene, launch)
    return outcome.played(
        shown=outcome.stdout if scene.in_terminal else outcome.stderr,
        prompted=re.findall(r"permission requested: \w+ \((.*)\); auto-rejecting", outcome.stderr),
        complaints=[str(it) for it in outcome.stream() if it["type"] == "error"],
    )


def _step(call: Call, version: int) -> Json:
    shell, path_key = ("bash", "filePath") if version == 1 else ("shell", "path")
    match call:
        case Shell(command, directory):
            place = {"workdir": directory} if directory else {}
            return {"tool": shell, "input": {"command": command, **place}}
        case Write(path, content):
            return {"tool": "write", "input": {path_key: path, "content": content + "\n"}}
        case AddNote(text) if version == 1:
            return {"tool": "my_notes_add_note", "input": {"text": text}}
        case AddNote(text):
            code = f"return await tools.my_notes.add_note({json.dumps({'text': text})})"
            return {"tool": "execute", "input": {"code": code}}
    return call.as_step()
