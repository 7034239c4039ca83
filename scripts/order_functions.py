#!/usr/bin/env python3
"""Links the program again, with the functions that `hookbox hook` runs side by side.

Scattered, they cost a page fault each. Valgrind finds them, so there is no list to keep up to date.
Usage: order_functions.py LINK_INPUTS OUTPUT, where LINK_INPUTS is what lld's --reproduce wrote.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = "cd api && cargo test 2>&1 | tail -n 20 && git commit -am 'Fix it'"


def link(inputs: Path, output: Path, *options: str, keep_symbols: bool = False) -> None:
    arguments = (inputs / "response.txt").read_text()
    if keep_symbols:
        arguments = arguments.replace("--strip-all\n", "")
    (inputs / "arguments.txt").write_text(arguments)
    libraries = subprocess.check_output(["rustc", "--print", "target-libdir"], text=True)
    lld = Path(libraries.strip()).with_name("bin") / "rust-lld"
    subprocess.run(
        [lld, "-flavor", "gnu", "@arguments.txt", *options, "-o", output], cwd=inputs, check=True
    )


def functions_of_a_call(program: Path, home: Path) -> list[str]:
    project = home / "project"
    (project / ".hookbox").mkdir(parents=True)
    (project / ".git").mkdir()
    (project / ".git/HEAD").write_text("ref: refs/heads/main\n")
    shutil.copy(ROOT / "benches/rules.toml", project / ".hookbox/config.toml")

    def run(tool: list[str], args: list[str], stdin: str = "") -> None:
        subprocess.run(
            ["valgrind", "--quiet", *tool, program, *args, "--system-dir", home / "etc"],
            cwd=project,
            env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
            input=stdin.encode(),
            stdout=subprocess.DEVNULL,
            check=True,
        )

    # Valgrind's processor has fewer features, so the policies are compiled under it too.
    run(["--tool=none"], ["trust", "--all"])
    run(["--tool=none"], ["add", "recommended"])

    event = json.loads((ROOT / "examples/quickstart/force-push.json").read_text())
    event |= {"cwd": str(project), "tool_input": {"command": COMMAND}}
    profile = home / "profile"
    callgrind = ["--tool=callgrind", "--demangle=no", "--compress-strings=no"]
    names = set[str]()
    for agent in ["codex", "claude-code"]:
        tool = [*callgrind, f"--callgrind-out-file={profile}"]
        run(tool, ["hook", "--agent", agent], json.dumps(event))
        names.update(re.findall(r"^fn=([A-Za-z_][\w$.]*)", profile.read_text(), re.MULTILINE))
    if not any("hookbox" in name for name in names):
        sys.exit("error: valgrind could not read the program's symbols")
    return sorted(names)


def main() -> None:
    archive, output = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        subprocess.run(["tar", "-xf", archive, "-C", work, "--strip-components=1"], check=True)
        link(work, work / "hookbox", keep_symbols=True)
        names = functions_of_a_call(work / "hookbox", work / "home")
        (work / "order.txt").write_text("\n".join(names))
        link(work, output, "--symbol-ordering-file=order.txt", "--no-warn-symbol-ordering")


if __name__ == "__main__":
    main()
