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


def run_in_terminal(
    command: list[str], cwd: Path, env: dict[str, str], keys: list[tuple[str, str]]
) -> str:
    """Waits for each text of `keys` and types what follows it, then ends the agent. Gives all that
    was drawn. Agents redraw, so each text must be new."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (50, 160))
    child = subprocess.Popen(
        ["setsid", "--ctty", *command],
        cwd=cwd, env={"TERM": "xterm-256color", **env}, stdin=theirs, stdout=theirs, stderr=theirs,
    )  # fmt: skip
    os.close(theirs)
    deadline = time.monotonic() + TIMEOUT / 2
    drawn = bytearray()

    def text(start: int = 0) -> str:
        return TERMINAL_CODES.sub("", drawn[start:].decode(errors="replace"))

    def watch(until: float, awaited: str | None = None, start: int = 0) -> None:
        while time.monotonic() < until and (awaited is None or awaited not in text(start)):
            if select.select([ours], [], [], 0.2)[0]:
                drawn.extend(os.read(ours, 65536))

    try:
        start = 0
        for awaited, typed in keys:
            watch(deadline, awaited, start)
            if awaited not in text(start):
                raise RuntimeError(f"the agent never drew {awaited!r}:\n{text()[-4000:]}")
            # A key that comes too soon is lost.
            watch(time.monotonic() + 1.5)
            start = len(drawn)
            os.write(ours, typed.encode())
    except OSError:
        raise RuntimeError(f"the agent has left:\n{text()[-4000:]}") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        os.close(ours)
    return text()
