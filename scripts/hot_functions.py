#!/usr/bin/env python3
"""Records which functions `hookbox hook` runs, in host/assets/hot-functions.txt.

host/build.rs has the linker put them side by side. The list only affects speed, so it may lag
behind the code. This takes Linux and valgrind.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKS = ["block-force-push", "protect-env-files", "block-destructive", "block-pipe-to-shell"]
HARMLESS = """{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/repo",
    "tool_name": "Bash", "tool_input": {"command": "git status"}}"""


def build_with_symbols(dest: Path) -> None:
    cargo = ["cargo", "rustc", "--release", "--package", "hookbox", "--bin", "hookbox"]
    subprocess.run([*cargo, "--", "-C", "strip=none"], cwd=ROOT, check=True)
    shutil.copy(ROOT / "target/release/hookbox", dest)


def functions_run(home: Path, args: list[str], stdin: str = "") -> set[str]:
    """Their symbols, in either of Rust's two manglings."""
    profile = home / "profile"
    valgrind = ["valgrind", "-q", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
    subprocess.run(
        [*valgrind, f"--callgrind-out-file={profile}", home / "hookbox", *args],
        cwd=home / "project",
        env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
        input=stdin.encode(),
        check=True,
    )
    return set(re.findall(r"^fn=(_ZN\S+17h[0-9a-f]{16}E|_R\w+)", profile.read_text(), re.MULTILINE))


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        build_with_symbols(home / "hookbox")
        subprocess.run(["git", "init", "--quiet", home / "project"], check=True)
        # Valgrind's processor has fewer features, so the packs are compiled under it too.
        functions_run(home, ["add", *PACKS])
        hot = set[str]()
        for agent in ["codex", "claude-code"]:
            hot |= functions_run(home, ["hook", "--agent", agent], HARMLESS)
    (ROOT / "host/assets/hot-functions.txt").write_text("".join(f"{it}\n" for it in sorted(hot)))


if __name__ == "__main__":
    main()
