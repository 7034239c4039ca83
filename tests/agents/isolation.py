"""What both drivers share: private namespaces, and commands that run before the agent starts."""

from __future__ import annotations

import fcntl
import functools
import os
import shutil
import socket
import struct
import subprocess
from pathlib import Path
from typing import Any

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

# All that a shell and the agents need of the machine's /etc.
_ETC_FILES = ("passwd", "group", "nsswitch.conf", "hosts", "ld.so.cache")


@functools.cache
def unshare_prefix() -> tuple[str, ...]:
    """Starts a command in network and mount namespaces of its own. Empty where none is allowed."""
    if shutil.which("unshare"):
        for flags in ("-nm", "-rnm"):
            probe = subprocess.run(["unshare", flags, "true"], capture_output=True, check=False)
            if probe.returncode == 0:
                return ("unshare", flags)
    return ()


def mount_namespace() -> str:
    return os.readlink("/proc/self/ns/mnt")


def enter(base: Path, callers_namespace: str) -> None:
    """Under `unshare_prefix`: brings loopback up, and puts a throwaway directory over /etc."""
    if mount_namespace() == callers_namespace:
        raise RuntimeError("refusing to mount over /etc outside a private namespace")
    siocsifflags, iff_up = 0x8914, 0x1
    with socket.socket() as sock:
        fcntl.ioctl(sock, siocsifflags, struct.pack("16sH22x", b"lo", iff_up))
    etc = base / "etc"
    etc.mkdir()
    for name in _ETC_FILES:
        if Path("/etc", name).exists():
            shutil.copy(Path("/etc", name), etc)
    subprocess.run(["mount", "--no-mtab", "--bind", str(etc), "/etc"], check=True)


def run_scripts(scripts: list[str], root: Path, env: dict[str, str]) -> list[dict[str, Any]]:
    """Runs each through `sh -e` in the project. Gives its exit `code` and its `output`."""
    results = []
    for script in scripts:
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=root, env=env, text=True, timeout=300, check=False,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        results.append({"code": done.returncode, "output": done.stdout})
    return results
