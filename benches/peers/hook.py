"""block-force-push, as one would write it in Python."""

import json
import shlex
import sys


def forces(word: str) -> bool:
    is_cluster = word.startswith("-") and not word.startswith("--")
    return word in ("--force", "--mirror") or word.startswith("+") or (is_cluster and "f" in word)


def force_pushes(script: str) -> bool:
    words = shlex.shlex(script, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    seen: list[str] = []
    for word in words:
        if word in (";", "&", "&&", "|", "||", "(", ")"):
            seen = []
        elif seen[:1] == ["git"] and "push" in seen and forces(word):
            return True
        else:
            seen.append(word)
    return False


if force_pushes(json.load(sys.stdin)["tool_input"]["command"]):
    print("No force-pushing.", file=sys.stderr)
    sys.exit(2)
