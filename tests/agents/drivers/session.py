"""One run of an agent, with a throwaway project and home and an environment built from nothing.

Where the kernel allows it, the run also has the private namespaces of `isolation`. The rest of the
file system is not isolated: scripted commands really run, and the agents' own sandboxes are off.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from . import isolation, processes
from .model import Model
from .model_apis import APIS
from .scene import Json, Played, Say, Scene, Shell

NOTES_SERVER = [sys.executable, str(Path(__file__).with_name("notes_server.py")), "{{ROOT}}"]
MAX_REPORTED_FILE_BYTES = 65536


@dataclass
class Launch:
    """How to start one agent for a scene. In any string, `{{MOCK}}` stands for the model's URL."""

    agent: str  # as hookbox names it
    api: str  # a key of `APIS`
    command: list[str]
    steps: list[Json]  # once they are used up, the model says "done"
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    home_files: dict[str, str] = field(default_factory=dict)
    report: str = ""  # a file in the home that the driver wants to read afterwards
    needs_isolation: bool = True  # it may reach for the network, or leave a server running


@dataclass
class Outcome:
    files: dict[str, str]
    told: list[str]
    results: list[str]
    afterwards: list[Json]
    stdout: str  # in a terminal, everything that was drawn
    stderr: str
    report: str

    def stream(self) -> list[Json]:
        """The agent's own output, where that is one JSON object a line."""
        return [json.loads(line) for line in self.stdout.split("\n") if line.startswith('{"')]

    def commands_answered(self, scene: Scene, *texts: str) -> list[str]:
        """The scene's shell commands whose results have one of `texts`."""
        calls = [call for call in scene.calls if not isinstance(call, Say)]
        return [
            call.command
            for call, result in zip(calls, self.results, strict=False)
            if isinstance(call, Shell) and any(text in result for text in texts)
        ]

    def played(self, **agents_own: Any) -> Played:
        told = "\n".join(self.told)
        return Played(self.files, told, self.results, len(self.told), self.afterwards, **agents_own)


def program(variable: str) -> str:
    """The path that `.ci/agents` has put in `variable`."""
    if not os.environ.get(variable):
        raise unittest.SkipTest(f"{variable} is not set")
    return os.environ[variable]


def environment(agent: str) -> dict[str, str]:
    node = Path(shutil.which("node") or "/usr/bin/node").parent
    return {
        "AGENT": agent,
        "PATH": f"{Path(os.environ['HOOKBOX']).parent}:{isolation.SYSTEM_PATH}:{node}",
        "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"],
    }


def run(scene: Scene, launch: Launch) -> Outcome:
    """The model has to share the agent's namespaces, so both live under a child interpreter."""
    unshare = isolation.unshare_prefix()
    if not unshare and (scene.needs_private_etc or launch.needs_isolation):
        raise RuntimeError("this run needs private namespaces, but unshare is not permitted")
    job = asdict(launch) | {
        "callers_namespace": isolation.mount_namespace() if unshare else None,
        "env": environment(launch.agent) | launch.env | scene.env,
        "files": launch.files | scene.files,
        "setup": scene.scripts(),
        "afterwards": scene.afterwards,
        "in_terminal": scene.in_terminal,
        "keys": scene.keys,
    }
    with tempfile.TemporaryDirectory(prefix="agent-", ignore_cleanup_errors=True) as base:
        child = subprocess.run(
            [*unshare, sys.executable, "-B", "-m", __name__, str(Path(base).resolve())],
            cwd=Path(__file__).parents[1], env={"PATH": isolation.SYSTEM_PATH},
            input=json.dumps(job), capture_output=True, text=True,
        )  # fmt: skip
    if child.returncode != 0:
        raise RuntimeError(f"the session failed:\n{child.stderr}")
    return Outcome(**json.loads(child.stdout))


def _run_here(job: Json, base: Path) -> Outcome:
    if job["callers_namespace"]:
        isolation.enter(base, job["callers_namespace"])
    root, home, tmp = base / "project", base / "home", base / "tmp"
    model = Model(APIS[job["api"]])
    job = _fill_in(job, ROOT=root, HOME=home, MOCK=model.url, AGENT=job["agent"])
    model.steps = job["steps"]
    _write(root, job["files"])
    _write(home, job["home_files"])
    tmp.mkdir()
    env = job["env"] | {"HOME": str(home), "TMPDIR": str(tmp)}

    for script in job["setup"]:
        [result] = processes.run_scripts([script], root, env)
        if result["code"] != 0:
            sys.exit(f"{script}\n{result['output']}")
    if job["in_terminal"]:
        terminal = processes.Terminal(job["command"], root, env)
        stdout, stderr = terminal.play(job["keys"], until=lambda: not model.steps), ""
    else:
        stdout, stderr = processes.run_headless(job["command"], root, env)
    afterwards = processes.run_scripts(job["afterwards"], root, env)

    report = home / job["report"]
    return Outcome(
        files=_read(root),
        told=model.told,
        results=[result or "" for result in model.results.values()],
        afterwards=afterwards,
        stdout=stdout,
        stderr=stderr,
        report=report.read_text(encoding="utf-8") if report.is_file() else "",
    )


def _fill_in(job: Json, **values: object) -> Json:
    text = json.dumps(job)
    for name, value in values.items():
        text = text.replace("{{" + name + "}}", json.dumps(str(value))[1:-1])
    return json.loads(text)


def _write(directory: Path, files: dict[str, str]) -> None:
    directory.mkdir()
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")


def _read(root: Path) -> dict[str, str]:
    return {
        str(path.relative_to(root)): path.read_text(encoding="utf-8", errors="replace")
        for path in sorted(root.rglob("*"))
        if path.is_file()
        and path.relative_to(root).parts[0] != ".git"
        and path.stat().st_size <= MAX_REPORTED_FILE_BYTES
    }


if __name__ == "__main__":
    json.dump(asdict(_run_here(json.load(sys.stdin), Path(sys.argv[1]))), sys.stdout)
