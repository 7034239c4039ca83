"""Hooks that people already have keep their effect in hookbox. Run through `.ci/agents`."""

from __future__ import annotations

import os
import shlex
import tempfile
import unittest

from drivers import claude_code, codex
from harness import (
    TOUCH,
    Json,
    Scene,
    Shell,
    Tool,
    answers,
    command,
    environment,
    if_input_has,
    in_claude_code,
    in_codex,
    in_copilot_cli,
    in_gemini_cli,
    in_opencode_1,
    in_opencode_2,
    prints,
    write,
)

GUARD = "echo not today >&2; exit 2"
INSTALL = 'hookbox install "$AGENT"'
IMPORT = 'hookbox import "$AGENT" --yes'


class ImportFromClaudeCode(unittest.TestCase):
    play = staticmethod(in_claude_code)

    def effects_in_claude_code(self, *setup: str) -> tuple[Json, list[Json]]:
        """What a set of hooks of every kind does, and the results of the scripts afterwards."""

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
        scene = Scene([Shell(line) for line in lines], files={"diary": "xyzzy"}, prompts=True)
        scene.args = ["--allowedTools", "Bash(touch *),Bash(cat *)"]
        scene.install = [write("~/.claude/settings.json", {"hooks": hooks}), *setup]
        scene.afterwards = ["cat ~/imported", "cat ~/.claude/settings.json"]
        outcome = claude_code.run(scene)
        messages = [it["message"] for it in outcome.stream() if it["type"] == "user"]
        results = [it for message in messages for it in message["content"] if "tool_use_id" in it]
        told = "\n".join(outcome.told)
        texts = ["says deny", "says ask", "xyzzy", "Mind the gap.", "Run the tests first."]
        effects = {
            "files": sorted(outcome.files),
            "refused": [bool(result.get("is_error")) for result in results],
            "diary": outcome.results[-1],
            "told": [text for text in texts if text in told],
            "requests": len(outcome.told),
        }
        return effects, outcome.afterwards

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

        after, scripts = self.effects_in_claude_code(INSTALL, IMPORT + " > ~/imported 2>&1")
        self.assertIn("Moved 7 hooks", scripts[0]["output"])
        self.assertIn("hookbox", scripts[1]["output"])
        self.assertNotRegex(scripts[1]["output"], "grep|echo")
        self.assertEqual(after, before)


class ImportFromCodex(unittest.TestCase):
    play = staticmethod(in_codex)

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
        for file, own_hooks in (
            ("hooks.json", write("~/.codex/hooks.json", {"hooks": in_json})),
            ("config.toml", f"echo {shlex.quote(in_toml)} >> ~/.codex/config.toml"),
        ):
            with self.subTest(file):
                scene = Scene([TOUCH, Shell("touch harmless")], install=[own_hooks, INSTALL])
                scene.after_approval = [IMPORT]
                outcome = codex.run(scene)
                report = codex.report_of(outcome)
                [imported], listed_again = report["after_approval"], report["listed_again"]
                self.assertEqual(imported["code"], 0, imported["output"])
                self.assertIn("Moved 1 hook", imported["output"])
                self.assertEqual(len(listed_again), len(report["listed"]) - 1)
                self.assertEqual({hook["trustStatus"] for hook in listed_again}, {"trusted"})
                self.assertEqual(sorted(outcome.files), ["harmless", "stayed"])
                self.assertIn("not today", outcome.results[0])
                self.assertEqual(report["warnings"], [])


class EveryAgent:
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


class WithUncappedStop(EveryAgent):
    def test_a_stop_hook_that_always_blocks_is_ended_after_eight_times(self):
        played = self.play(Scene(policies=[("Stop", command(GUARD))]))
        self.assertEqual(played.requests, 1 + 8)


class Codex(WithUncappedStop, unittest.TestCase):
    play = staticmethod(in_codex)


class ClaudeCode(EveryAgent, unittest.TestCase):
    play = staticmethod(in_claude_code)


class CopilotCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_copilot_cli)


class GeminiCli(WithUncappedStop, unittest.TestCase):
    play = staticmethod(in_gemini_cli)


class OpenCode1(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_1)


class OpenCode2(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_2)


class PowerShell(unittest.TestCase):
    play = staticmethod(in_claude_code)
    needs = ("powershell",)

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
        scene = Scene([Tool("PowerShell", {"command": line}) for line in lines], env=env)
        scene.prompts, scene.args = True, ["--allowedTools", "PowerShell"]
        scene.setup = [layer, "hookbox trust --all"]
        played = self.play(scene)
        self.assertIn("policy block-force-push", played.results[0])
        self.assertEqual({"made", "harmless"} & set(played.files), {"harmless"}, played.results)
