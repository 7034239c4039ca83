"""Rules, and the cookbook's formatter, in the real agents. Run through `.ci/agents`."""

from __future__ import annotations

import re
import unittest
from pathlib import Path

from harness import (
    Scene,
    Shell,
    Write,
    environment,
    in_claude_code,
    in_codex,
    in_copilot_cli,
    in_gemini_cli,
    in_opencode_1,
    in_opencode_2,
)

COOKBOOK = Path(__file__).parents[2] / "docs" / "cookbook.md"

GUARDS = """
[[rule]]
name = "no-destroy"
command = "terraform destroy"
reason = "Use the pipeline."

[[rule]]
name = "keep-migrations"
write = "migrations/**"
reason = "Ask the database team."
"""

# `mktemp` makes a file that the call does not name, which shows that it ran.
ALLOW = """
[[rule]]
name = "scratch-files"
command = "mktemp"
action = "allow"
"""


def with_layer(config, calls, files=None, setup=(), **keys):
    files = {".hookbox/config.toml": config} | (files or {})
    return Scene(calls, files=files, setup=["hookbox trust --all", *setup], **keys)


def recipe(heading):
    """The blocks of code in one recipe of the cookbook."""
    section = COOKBOOK.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(r"^```[^\n]+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


class EveryAgent:
    def test_a_rule_stops_a_command_and_a_write(self):
        calls = [
            Shell("touch made; env terraform -chdir=. destroy"),
            Write("migrations/1.sql", "drop table users"),
            Shell("echo terraform destroy > passed"),
        ]
        played = self.play(with_layer(GUARDS, calls, {"migrations/README": ""}))
        self.assertNotIn("made", played.files)
        self.assertNotIn("migrations/1.sql", played.files)
        self.assertIn("passed", played.files)
        self.assertIn("Use the pipeline. [rule no-destroy]", played.told)
        self.assertIn("Ask the database team. [rule keep-migrations]", played.told)
        self.assertEqual(played.complaints, [])

    def test_the_cookbooks_formatter_runs_after_an_edit(self):
        config, script = recipe("Format after each edit")
        files = {".hookbox/format.py": script, "bin/ruff": '#!/bin/sh\necho "$1" >> "$2"\n'}
        env = {"PATH": "{{ROOT}}/bin:" + environment("")["PATH"]}
        scene = with_layer(config, [Write("a.py", "x=1")], files, ["chmod +x bin/ruff"], env=env)
        played = self.play(scene)
        self.assertEqual(played.files["a.py"].split(), ["x=1", "format"])
        self.assertEqual(played.complaints, [])


class WithApprovals(EveryAgent):
    def test_an_allow_rule_skips_the_prompt_only_for_what_it_names(self):
        calls = [Shell("mktemp allowed.XXX"), Shell("mktemp -q flagged.XXX")]
        played = self.play(with_layer(ALLOW, calls, prompts=True))
        made = [name.split(".")[0] for name in played.files]
        self.assertIn("allowed", made)
        self.assertNotIn("flagged", made)
        self.assertEqual(len(played.prompted), 1, played.prompted)
        self.assertIn("flagged", played.prompted[0])
        self.assertEqual(played.complaints, [])


class Codex(WithApprovals, unittest.TestCase):
    play = staticmethod(in_codex)


class ClaudeCode(WithApprovals, unittest.TestCase):
    play = staticmethod(in_claude_code)


class CopilotCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_copilot_cli)


class GeminiCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_gemini_cli)


class OpenCode1(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_1)


class OpenCode2(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_2)
