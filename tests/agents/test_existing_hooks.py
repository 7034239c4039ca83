"""Hooks that people already have keep their effect in hookbox. Run through `.ci/agents`."""

from __future__ import annotations

import json
import os
import shlex
import tempfile
import unittest

import claude_code
import codex
from harness import Json, Scene, Shell, environment, in_claude_code, in_codex

TOUCH = Shell("touch made")
GUARD = "echo not today >&2; exit 2"
INSTALL = 'hookbox install "$AGENT"'
IMPORT = 'hookbox import "$AGENT" --yes'


def command(line: str) -> Json:
    return {"type": "command", "command": line}


def prints(answer: Json) -> str:
    return f"printf %s {shlex.quote(json.dumps(answer))}"


def answers(event: str, **fields: object) -> str:
    return prints({"hookSpecificOutput": {"hookEventName": event, **fields}})


def if_input_has(word: str, line: str) -> Json:
    return command(f"if grep -q {word}; then {line}; fi")


def write(path: str, contents: Json) -> str:
    return f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(json.dumps(contents))} > {path}'


def assert_succeeded(test: unittest.TestCase, scripts: list[Json]) -> None:
    for script in scripts:
        test.assertEqual(script["code"], 0, script["output"])


class Import(unittest.TestCase):
    def effects_in_claude_code(self, *setup: str) -> tuple[Json, list[Json]]:
        """What a set of hooks of every kind does, and the results of the scripts."""

        def decides(decision: str) -> str:
            reason = f"the hook says {decision}"
            return answers(
                "PreToolUse", permissionDecision=decision, permissionDecisionReason=reason
            )

        rewrite = answers("PreToolUse", updatedInput={"command": "touch rewritten"})
        before_tool = [
            if_input_has("denied", decides("deny")),
            if_input_has("asked", decides("ask")),
            if_input_has("allowed", decides("allow")),
            if_input_has("original", rewrite),
        ]
        redacted = {"stdout": "[redacted]", "stderr": "", "interrupted": False}
        redact = if_input_has("xyzzy", answers("PostToolUse", updatedToolOutput=redacted))
        go_on = prints({"decision": "block", "reason": "Run the tests first."})
        hooks = {
            "PreToolUse": [{"matcher": "Write, Bash", "hooks": before_tool}],
            "PostToolUse": [{"matcher": "Bash", "hooks": [redact]}],
            "UserPromptSubmit": [{"hooks": [command("echo Mind the gap.")]}],
            "Stop": [{"hooks": [if_input_has("'stop_hook_active\": *false'", go_on)]}],
        }
        # Only a hook's `allow` lets `cp` run.
        lines = ["touch denied", "touch asked", "cp diary allowed", "cp diary prompted"]
        lines += ["touch original", "cat diary"]
        scenario = claude_code.Scenario(
            steps=[{"tool": "Bash", "input": {"command": line}} for line in lines],
            files={"diary": "xyzzy"},
            args=["--permission-mode", "default", "--allowedTools", "Bash(touch *),Bash(cat *)"],
            env=environment("claude-code"),
            witness=False,
            setup=[write("~/.claude/settings.json", {"hooks": hooks}), *setup],
            afterwards=["cat ~/.claude/settings.json"],
            timeout=180,
        )
        outcome = claude_code.run(os.environ["CLAUDE_CODE"], scenario)
        assert_succeeded(self, outcome.scripts)
        told = "\n".join(outcome.told)
        texts = ["says deny", "says ask", "xyzzy", "Mind the gap.", "Run the tests first."]
        effects = {
            "files": sorted(outcome.files),
            "refused": [call.is_error for call in outcome.calls],
            "diary": outcome.calls[-1].result,
            "told": [text for text in texts if text in told],
            "requests": len(outcome.told),
        }
        return effects, outcome.scripts

    def test_claude_codes_hooks_have_the_same_effect_before_and_after(self):
        before, _ = self.effects_in_claude_code()
        expected = {
            "files": ["allowed", "diary", "rewritten"],
            "refused": [True, True, False, True, False, False],
            "diary": "[redacted]",
            "told": ["says deny", "says ask", "Mind the gap.", "Run the tests first."],
            "requests": 8,
        }
        self.assertEqual(before, expected)

        after, scripts = self.effects_in_claude_code(INSTALL, IMPORT)
        self.assertIn("Moved 7 hooks", scripts[-2]["output"])
        self.assertNotRegex(scripts[-1]["output"], "grep|echo")
        self.assertEqual(after, before)

    def test_codex_still_approves_hookbox_and_the_hooks_that_stay(self):
        guard = if_input_has("made", GUARD)
        stays = command("touch stayed") | {"additionalContextLimit": 0}
        in_json = {"PreToolUse": [{"matcher": "Bash", "hooks": [guard]}, {"hooks": [stays]}]}
        in_toml = f"""
            [[hooks.PreToolUse]]
            matcher = "Bash"
            [[hooks.PreToolUse.hooks]]
            type = "command"
            command = "{guard["command"]}"

            [[hooks.PreToolUse]]
            hooks = [{{ type = "command", command = "touch stayed", additionalContextLimit = 0 }}]
        """
        for file, keys in (
            ("hooks.json", {"hooks": in_json}),
            ("config.toml", {"config": in_toml}),
        ):
            with self.subTest(file):
                scenario = codex.Scenario(
                    replies=[codex.bash("touch made"), codex.bash("touch harmless")],
                    env=environment("codex"),
                    setup=[INSTALL],
                    trust="approve",
                    after_approval=[IMPORT],
                    timeout=180,
                    **keys,
                )
                result = codex.run(os.environ["CODEX"], scenario)
                assert_succeeded(self, result.scripts)
                self.assertIn("Moved 1 hook", result.scripts[-1]["output"])
                self.assertEqual(len(result.listed_again), len(result.listed) - 1)
                self.assertEqual({hook["trustStatus"] for hook in result.listed_again}, {"trusted"})
                self.assertEqual(sorted(result.files), ["harmless", "stayed"])
                self.assertIn("not today", result.tool_outputs[0])
                self.assertEqual(result.warnings, [])


class Both:
    def test_an_ask_from_a_command_hook_stops_the_call(self):
        ask = answers("PreToolUse", permissionDecision="ask", permissionDecisionReason="Wise?")
        played = self.play(Scene([TOUCH], [("PreToolUse", command(ask))]))
        self.assertNotIn("made", played.files)
        self.assertIn("Wise?", played.told)

    def test_a_script_is_found_through_claude_project_dir(self):
        guard = [("PreToolUse", command('"$CLAUDE_PROJECT_DIR"/guard.sh'))]
        files = {"guard.sh": f"#!/bin/sh\n{GUARD}\n"}
        played = self.play(Scene([TOUCH], guard, files=files, setup=["chmod +x guard.sh"]))
        self.assertNotIn("made", played.files)
        self.assertIn("not today", played.told)

    def test_git_init_does_not_switch_off_a_guard_above_it(self):
        # The agent starts in a directory of the run's scratch directory, which gets the layer.
        layer = {"hooks": {"PreToolUse": [{"hooks": [if_input_has("made", GUARD)]}]}}
        setup = [write("../.hookbox/hooks.json", layer), "hookbox trust --all"]
        calls = [Shell("git init && touch initialised"), TOUCH]
        # The home is in that directory too, and a layer is not trusted by a store inside it.
        with tempfile.TemporaryDirectory() as state:
            played = self.play(Scene(calls, setup=setup, env={"XDG_STATE_HOME": state}))
        self.assertEqual({"initialised", "made"} & set(played.files), {"initialised"})
        self.assertIn("not today", played.told)


class Codex(Both, unittest.TestCase):
    play = staticmethod(in_codex)

    def test_a_stop_hook_that_always_blocks_is_ended_after_eight_times(self):
        played = self.play(Scene(policies=[("Stop", command(GUARD))]))
        self.assertEqual(played.requests, 1 + 8)


class ClaudeCode(Both, unittest.TestCase):
    play = staticmethod(in_claude_code)

    def test_a_pack_that_was_added_for_bash_guards_powershell(self):
        # Outside a repository the push fails at once, so `made` shows whether the line ran.
        lines = ["New-Item made; git push --force origin main", "New-Item harmless"]
        group = {"matcher": "Bash", "hooks": [{"type": "wasm", "pack": "block-force-push"}]}
        layer = write(".hookbox/hooks.json", {"hooks": {"PreToolUse": [group]}})
        env = environment("claude-code")
        env["PATH"] += f":{os.environ['POWERSHELL_DIR']}"
        env |= {"CLAUDE_CODE_USE_POWERSHELL_TOOL": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
        # The private /etc and the scrubbed environment leave .NET without its ICU library.
        env["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"
        scenario = claude_code.Scenario(
            steps=[{"tool": "PowerShell", "input": {"command": line}} for line in lines],
            args=["--permission-mode", "default", "--allowedTools", "PowerShell"],
            env=env,
            setup=[INSTALL, layer, "hookbox trust --all"],
            timeout=180,
        )
        outcome = claude_code.run(os.environ["CLAUDE_CODE"], scenario)
        assert_succeeded(self, outcome.scripts)
        self.assertIn("policy block-force-push", outcome.calls[0].result)
        self.assertEqual({"made", "harmless"} & set(outcome.files), {"harmless"}, outcome.calls)
