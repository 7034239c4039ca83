"""One way to play a scene in either agent. `.ci/agents` sets the variables that it reads."""

from __future__ import annotations

import json
import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import claude_code
import codex
import isolation

Json = dict[str, Any]


@dataclass
class Shell:
    command: str


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Scene:
    """The user installs hookbox and sets up `policies`; then the model makes `calls`."""

    calls: list[Shell | Write] = field(default_factory=list)
    policies: list[tuple[str, Json]] = field(default_factory=list)  # the event and the handler
    install: list[str] = field(default_factory=lambda: ['hookbox install "$AGENT"'])
    setup: list[str] = field(default_factory=list)  # shell scripts, run after `install`
    afterwards: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    prompts: bool = False  # calls need approval, which the user refuses
    approves_hooks: bool = True  # in Codex, which asks
    project_switches_hooks_off: bool = False
    needs_private_etc: bool = False
    headless: list[str] | None = None  # Codex runs as `codex exec`, with these flags

    def scripts(self) -> list[str]:
        if not self.policies:
            return self.install + self.setup
        hooks: Json = {}
        for event, handler in self.policies:
            hooks.setdefault(event, []).append({"hooks": [handler]})
        layer = shlex.quote(json.dumps({"hooks": hooks}))
        write = f"mkdir -p .hookbox; printf %s {layer} > .hookbox/hooks.json; hookbox trust --all"
        return [*self.install, write, *self.setup]


@dataclass
class Played:
    files: dict[str, str]  # the project afterwards
    told: str  # everything that the model was sent
    shown: str  # what the agent gave the user of its hooks' messages
    requests: int  # how often the model was asked
    prompted: list[str]  # the commands for which the user's approval was wanted
    afterwards: list[Json]  # the `code` and `output` of `Scene.afterwards`
    complaints: list[str]  # what the agent says of hooks that failed or did not load


def pack(name: str, **keys: Any) -> Json:
    return {"type": "wasm", "pack": name, **keys}


def component(name: str, **keys: Any) -> Json:
    return {"type": "wasm", "component": f"{os.environ['GUESTS']}/{name}.wasm", **keys}


def puppet(does: str, text: str = "", **keys: Any) -> Json:
    """The sandbox tests' guest, which gives whichever verdict it is told to."""
    return component("hostile", policy=does, settings={"with": text}, **keys)


def environment(agent: str) -> dict[str, str]:
    return {
        "AGENT": agent,
        "PATH": f"{Path(os.environ['HOOKBOX']).parent}:{isolation.SYSTEM_PATH}",
        "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"],
    }


def _afterwards(scene: Scene, scripts: list[Json]) -> list[Json]:
    for script, result in zip(scene.scripts(), scripts, strict=False):
        assert result["code"] == 0, f"{script}\n{result['output']}"
    return scripts[len(scene.scripts()) :]


def in_codex(scene: Scene) -> Played:
    def reply(call: Shell | Write) -> Json:
        if isinstance(call, Shell):
            return codex.bash(call.command)
        patch = f"*** Begin Patch\n*** Add File: {call.path}\n+{call.content}\n*** End Patch"
        return codex.patch(patch)

    switch = {".codex/config.toml": "[features]\nhooks = false\n"}
    scenario = codex.Scenario(
        replies=[reply(call) for call in scene.calls],
        config='[projects."{{ROOT}}"]\ntrust_level = "trusted"\n',
        files=scene.files | (switch if scene.project_switches_hooks_off else {}),
        env=environment("codex") | scene.env,
        setup=scene.scripts(),
        afterwards=scene.afterwards,
        trust="approve" if scene.approves_hooks else "none",
        approval="decline" if scene.prompts else None,
        headless=None if scene.headless is None else [*scene.headless, "go"],
        needs_private_etc=scene.needs_private_etc,
        timeout=180,
    )
    result = codex.run(os.environ["CODEX"], scenario)
    return Played(
        files=result.files,
        told=json.dumps([request["input"] for request in result.requests]),
        shown="\n".join(
            entry["text"]
            for run in result.runs
            for entry in run.entries
            if entry["kind"] == "warning"
        ),
        requests=len(result.requests),
        prompted=[shlex.split(it["command"])[-1] for it in result.approvals if "command" in it],
        afterwards=_afterwards(scene, result.scripts),
        complaints=result.warnings + [str(run) for run in result.runs if run.status == "failed"],
    )


def in_claude_code(scene: Scene) -> Played:
    def step(call: Shell | Write) -> Json:
        if isinstance(call, Shell):
            return {"tool": "Bash", "input": {"command": call.command}}
        arguments = {"file_path": "{{ROOT}}/" + call.path, "content": call.content + "\n"}
        return {"tool": "Write", "input": arguments}

    # Without a terminal, a call that would prompt is refused and listed as a denial.
    permissions = [] if scene.prompts else ["--allowedTools", "Bash,Write"]
    scenario = claude_code.Scenario(
        steps=[step(call) for call in scene.calls],
        settings={"disableAllHooks": True} if scene.project_switches_hooks_off else {},
        files=scene.files,
        args=["--permission-mode", "default", *permissions],
        env=environment("claude-code") | scene.env,
        setup=scene.scripts(),
        afterwards=scene.afterwards,
        record=["PermissionRequest"],
        needs_private_etc=scene.needs_private_etc,
        timeout=180,
    )
    outcome = claude_code.run(os.environ["CLAUDE_CODE"], scenario)
    answers = [it for it in outcome.stream if it.get("subtype") == "hook_response"]
    return Played(
        files=outcome.files,
        told="\n".join(outcome.told),
        shown=json.dumps([it for it in outcome.stream if it.get("subtype") == "informational"]),
        requests=len(outcome.told),
        prompted=[event["tool_input"].get("command") for event in outcome.events],
        afterwards=_afterwards(scene, outcome.scripts),
        complaints=[str(answer) for answer in answers if answer["outcome"] != "success"],
    )
