"""Private namespaces for a session: only loopback, a throwaway /etc, and no process left over."""

from __future__ import annotations

import fcntl
import functools
import os
import shutil
import socket
import struct
import subprocess
from pathlib import Path

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"

# All that a shell and the agents need of the machine's /etc.
_ETC_FILES = ("passwd", "group", "nsswitch.conf", "hosts", "ld.so.cache")
# Copilot CLI makes no request without root certificates, not even over plain HTTP.
_ETC_FILES += ("ssl/certs/ca-certificates.crt",)


@functools.cache
def unshare_prefix() -> tuple[str, ...]:
    """Starts a command in namespaces of its own. Empty where the kernel allows none."""
    if shutil.which("unshare"):
        for flags in ("-nmp", "-rnmp"):
            prefix = ("unshare", flags, "--kill-child", "--mount-proc")
            if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
                return prefix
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
            (etc / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(Path("/etc", name), etc / name)
    subprocess.run(["mount", "--no-mtab", "--bind", str(etc), "/etc"], check=True)
