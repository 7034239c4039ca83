"""Starts each fuzz target's corpus from the project's own cases and examples."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)


def in_cases(name: str) -> set[str]:
    lines = (ROOT / "tests/cases" / name).read_text(encoding="utf-8").splitlines()
    return {text for line in lines for text in strings(json.loads(line))}


def recorded_events() -> set[str]:
    lines = (line for text in in_files("tests/cases/*-events.jsonl") for line in text.splitlines())
    return {json.dumps(json.loads(line)["event"]) for line in lines}


def in_files(pattern: str) -> set[str]:
    return {path.read_text(encoding="utf-8") for path in ROOT.glob(pattern)}


def seeds(target: str) -> set[str]:
    calls = in_cases("shell-policy.jsonl")
    lines = (line for text in in_files("packs/tests/cases/*.txt") for line in text.splitlines())
    commands = {line.partition(" ")[2] for line in lines}
    files = in_files("tests/rules/*.toml")
    rules = {rule for text in files for rule in text.split("[[rule]]\n")}
    template = "${tool_input.command} in ${cwd}"
    return {
        "configuration": in_cases("codex-discovery.jsonl") | in_files("examples/*/hooks.toml"),
        "event": recorded_events(),
        "hook_output": in_cases("codex-outputs.jsonl") | in_cases("ax-code.jsonl"),
        "patch": {text for text in calls if "***" in text} | {"--- a/x\n+++ b/.env\n@@ -1 +1 @@"},
        "powershell": commands,
        "rule": commands | rules,
        "shell": calls | commands,
        "signature": in_files("tests/signing/fixtures/*"),
        "template": {template} | {f"{template}\n{it}" for it in in_files("examples/events/*")},
    }[target]


def main(target: str, corpus: Path) -> None:
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(sorted(seeds(target))):
        (corpus / f"seed-{number}").write_bytes(seed.encode(errors="replace"))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
