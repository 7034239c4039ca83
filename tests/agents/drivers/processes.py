"""Three ways to run something in a session: as a script, headless, or in a terminal."""

from __future__ import annotations

import contextlib
import os
import re
import select
import signal
import subprocess
import termios
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

TIMEOUT = 240
TERMINAL_CODES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_].*?(\x07|\x1b\\)|.)|\r")


def run_scripts(scripts: list[str], cwd: Path, env: dict[str, str]) -> list[dict[str, Any]]:
    """Runs each through `sh -e`. Gives its exit `code` and its `output`."""
    results = []
    for script in scripts:
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=cwd, env=env, text=True, timeout=TIMEOUT,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        results.append({"code": done.returncode, "output": done.stdout})
    return results


def run_headless(command: list[str], cwd: Path, env: dict[str, str]) -> tuple[str, str]:
    """Gives stdout and stderr. An agent that does not end by itself is an error."""
    with subprocess.Popen(
        command,
        cwd=cwd, env=env, encoding="utf-8", start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as child:  # fmt: skip
        try:
            return child.communicate(timeout=TIMEOUT)
        except subprocess.TimeoutExpired as expired:
            os.killpg(child.pid, signal.SIGKILL)
            raise RuntimeError(f"the agent hangs:\n{expired.stdout}\n{expired.stderr}") from None


class Terminal:
    """An agent's terminal interface, and all that it has drawn."""

    def __init__(self, command: list[str], cwd: Path, env: dict[str, str]) -> None:
        self.ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 160))
        self.child = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=cwd, env={"TERM": "xterm-256color", **env},
            stdin=theirs, stdout=theirs, stderr=theirs,
        )  # fmt: skip
        os.close(theirs)
        self.drawn = bytearray()

    def play(self, keys: list[tuple[str, str]], until: Callable[[], bool]) -> str:
        """Waits for each text of `keys` and types what follows it. Ends the agent once `until`
        holds, and gives what was drawn."""
        try:
            for awaited, typed in keys:
                self._wait(repr(awaited), lambda awaited=awaited: awaited in self._text())
                os.write(self.ours, typed.encode())
            self._wait("the model's last step", until)
        except OSError:
            raise RuntimeError(f"the agent has left:\n{self._text()[-4000:]}") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()
            os.close(self.ours)
        return self._text()

    def _wait(self, what: str, has_come: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT / 2
        while not has_come():
            if time.monotonic() > deadline:
                raise RuntimeError(f"{what} never came:\n{self._text()[-4000:]}")
            self._read()
        # The agent may still be drawing, and a key that comes too soon is lost.
        settled = time.monotonic() + 1.5
        while time.monotonic() < settled:
            self._read()

    def _read(self) -> None:
        if select.select([self.ours], [], [], 0.2)[0]:
            self.drawn.extend(os.read(self.ours, 65536))

    def _text(self) -> str:
        return TERMINAL_CODES.sub("", self.drawn.decode(errors="replace"))
