"""What a test asks of any agent, and what it gets back."""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Shell:
    command: str
    # Where it runs. An agent whose shell tool has no such argument gets a `cd`.
    directory: str | None = None

    def with_cd(self) -> str:
        return f"cd {self.directory} && {self.command}" if self.directory else self.command


@dataclass
class Write:
    path: str
    content: str  # one line, without its end

    def as_patch(self) -> str:
        return f"*** Begin Patch\n*** Add File: {self.path}\n+{self.content}\n*** End Patch"


@dataclass
class AddNote:
    """A call to the tool `add_note` of the MCP server `my_notes`, which writes `notes.log`."""

    text: str


@dataclass
class Tool:
    """A call in one agent's own terms."""

    name: str
    input: Json | str

    def as_step(self) -> Json:
        return {"tool": self.name, "input": self.input}


@dataclass
class Say:
    """No call, but an answer that ends the turn."""

    text: str

    def as_step(self) -> Json:
        return {"text": self.text}


Call = Shell | Write | AddNote | Tool | Say


@dataclass
class Scene:
    """The user installs hookbox and sets up `policies`; then the model makes `calls`.

    In any string, `{{ROOT}}` stands for the project, `{{HOME}}` for the home and `{{AGENT}}` for
    hookbox's name of the agent. Scripts also have that name in `$AGENT`.
    """

    calls: list[Call] = field(default_factory=list)
    policies: list[tuple[str, Json]] = field(default_factory=list)  # the event and the handler
    install: list[str] = field(default_factory=lambda: ['hookbox install "$AGENT"'])
    setup: list[str] = field(default_factory=list)  # shell scripts, run after `install`
    afterwards: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    args: list[str] = field(default_factory=list)  # more arguments for the agent
    prompts: bool = False  # calls need approval, which the user refuses
    project_switches_hooks_off: bool = False
    needs_private_etc: bool = False
    in_terminal: bool = False  # it is ended there once the model has made its last call
    # For the terminal: pairs of a text to wait for and what to type then.
    keys: list[tuple[str, str]] = field(default_factory=list)
    # The rest is for Codex alone.
    approves_hooks: bool = True
    after_approval: list[str] = field(default_factory=list)  # scripts, run before the session
    headless: list[str] | None = None  # it runs as `codex exec`, with these flags

    def scripts(self) -> list[str]:
        if not self.policies:
            return self.install + self.setup
        hooks: Json = {}
        for event, handler in self.policies:
            hooks.setdefault(event, []).append({"hooks": [handler]})
        layer = shlex.quote(json.dumps({"hooks": hooks}))
        write = f"mkdir -p .hookbox; printf %s {layer} > .hookbox/hooks.json; hookbox trust --all"
        return [*self.install, write, *self.setup]

    def needs_notes_server(self) -> bool:
        return any(isinstance(call, AddNote) for call in self.calls)


@dataclass
class Played:
    files: dict[str, str]  # the project afterwards
    told: str  # everything that the model was sent
    results: list[str]  # what the model was sent for each call that it made
    requests: int  # how often the model was asked
    afterwards: list[Json]  # the `code` and `output` of `Scene.afterwards`
    shown: str = ""  # what the agent gave the user of its hooks' messages
    prompted: list[str] = field(default_factory=list)  # the commands that needed approval
    complaints: list[str] = field(default_factory=list)  # of hooks that failed or did not load
