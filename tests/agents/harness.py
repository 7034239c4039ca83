"""One way to play a scene in any agent. `.ci/agents` sets the variables that it reads."""

from __future__ import annotations

import json
import os
import shlex
import unittest
from typing import Any

from drivers import claude_code, codex, copilot_cli, gemini_cli, isolation, opencode
from drivers.scene import AddNote, Json, Played, Say, Scene, Shell, Tool, Write
from drivers.session import environment

__all__ = ["AddNote", "Json", "Played", "Say", "Scene", "Shell", "Tool", "Write", "environment"]

in_codex = codex.play
in_claude_code = claude_code.play
in_copilot_cli = copilot_cli.play
in_gemini_cli = gemini_cli.play
in_opencode_1 = opencode.play_version_1
in_opencode_2 = opencode.play_version_2

# A test class names its agent with `play = staticmethod(in_codex)`, and `run.py` selects by that.
AGENTS = {
    "codex": in_codex,
    "claude-code": in_claude_code,
    "copilot-cli": in_copilot_cli,
    "gemini-cli": in_gemini_cli,
    "opencode-1": in_opencode_1,
    "opencode-2": in_opencode_2,
}

private_etc = unittest.skipUnless(isolation.unshare_prefix(), "needs a private mount namespace")


def pack(name: str, **keys: Any) -> Json:
    return {"type": "wasm", "pack": name, **keys}


def component(name: str, **keys: Any) -> Json:
    return {"type": "wasm", "component": f"{os.environ['GUESTS']}/{name}.wasm", **keys}


def puppet(does: str, text: str = "", only_if: str | None = None, **keys: Any) -> Json:
    """The sandbox tests' guest, which gives whichever verdict it is told to. Before a tool,
    `only_if` limits it to the calls whose input has that text."""
    settings = {"with": text} | ({"if": only_if} if only_if else {})
    return component("hostile", policy=does, settings=settings, **keys)


def command(line: str) -> Json:
    return {"type": "command", "command": line}


def if_input_has(word: str, line: str) -> Json:
    return command(f"if grep -q {word}; then {line}; fi")


def prints(answer: Json) -> str:
    return f"printf %s {shlex.quote(json.dumps(answer))}"


def answers(event: str, **fields: object) -> str:
    return prints({"hookSpecificOutput": {"hookEventName": event, **fields}})


def write(path: str, contents: Json) -> str:
    return f'mkdir -p "$(dirname {path})"; {prints(contents)} > {path}'


TOUCH = Shell("touch made")
# With no remote the push fails at once, so `made` shows whether the line ran.
FORCE_PUSH = Shell("touch made; git push --force origin main")
NO_FORCE_PUSH = [("PreToolUse", pack("block-force-push"))]
MANAGED = ['hookbox install "$AGENT" --managed', "hookbox add block-force-push --managed"]
# Installs a copy of hookbox, which a scene may then break.
FROM_HOME = ['cp "$(command -v hookbox)" ~; ~/hookbox install "$AGENT"']
TELL_NOTES = component("project_notes", grants={"read": ["docs"]})
NOTES = {"docs/agent-notes.md": "Mind the gap."}
