"""`hookbox allow` in the real agents. Run through `.ci/agents`."""

from __future__ import annotations

import unittest

from harness import (
    NO_FORCE_PUSH,
    Scene,
    Shell,
    in_claude_code,
    in_codex,
    in_copilot_cli,
    in_gemini_cli,
    in_opencode_1,
    in_opencode_2,
)

# Outside a repository the push fails at once, so `count` shows how often the line ran.
FORCE_PUSH = Shell("echo >> count; git push --force origin main")
REFUSE = {"type": "command", "command": "echo 'not today' >&2; exit 2"}
ADVICE = "run `hookbox allow "

# A hook stands in for the user at another terminal, who acts when the model says `touch please`.
USERS_TERMINAL = (
    'env -i HOME="$HOME" PATH="$PATH" XDG_STATE_HOME="$XDG_STATE_HOME" hookbox allow --yes'
)
USER = (
    "PostToolUse",
    {"type": "command", "command": f"if rm please; then {USERS_TERMINAL} > allowed; fi"},
)
PLEASE = Shell("touch please")


class EveryAgent:
    def test_the_agent_cannot_run_it(self):
        played = self.play(Scene([Shell("touch made; hookbox allow --yes")]))
        self.assertNotIn("made", played.files)
        self.assertIn("Only a person may do that", played.told)

    def test_it_knows_the_agents_shell(self):
        files = {"script.sh": "hookbox allow --yes 2> error"}
        calls = [FORCE_PUSH, Shell("sh script.sh"), FORCE_PUSH]
        played = self.play(Scene(calls, NO_FORCE_PUSH, files=files))
        self.assertIn(self.variable, played.files["error"])
        self.assertNotIn("count", played.files)


class WithWarnings(EveryAgent):
    def test_an_allowed_call_runs_once_and_only_the_user_is_told(self):
        calls = [FORCE_PUSH, PLEASE, FORCE_PUSH, FORCE_PUSH]
        played = self.play(Scene(calls, [*NO_FORCE_PUSH, USER]))
        self.assertIn("git push --force", played.files["allowed"])
        self.assertEqual(played.files["count"], "\n")
        self.assertIn(ADVICE, played.shown)
        self.assertIn("policy block-force-push", played.told)
        self.assertNotIn("hookbox allow", played.told)
        self.assertEqual(played.complaints, [])

    def test_the_user_is_told_of_a_refused_prompt(self):
        played = self.play(Scene(policies=[("UserPromptSubmit", REFUSE)]))
        self.assertEqual(played.requests, 0)
        self.assertIn(ADVICE, played.shown)

    def test_the_model_is_not_told_with_a_refused_permission(self):
        scene = Scene([Shell("touch made")], [("PermissionRequest", REFUSE)], prompts=True)
        played = self.play(scene)
        self.assertIn("not today", played.told)
        self.assertNotIn("hookbox allow", played.told)


class Codex(WithWarnings, unittest.TestCase):
    play = staticmethod(in_codex)
    variable = "CODEX_THREAD_ID"

    def test_the_user_is_told_of_a_refused_permission(self):
        scene = Scene([Shell("touch made")], [("PermissionRequest", REFUSE)], prompts=True)
        self.assertIn(ADVICE, self.play(scene).shown)


class ClaudeCode(WithWarnings, unittest.TestCase):
    play = staticmethod(in_claude_code)
    variable = "CLAUDE_CODE_SESSION_ID"


class CopilotCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_copilot_cli)
    variable = "COPILOT_"


class GeminiCli(EveryAgent, unittest.TestCase):
    play = staticmethod(in_gemini_cli)
    variable = "GEMINI_CLI"


class OpenCode1(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_1)
    variable = "OPENCODE"


class OpenCode2(EveryAgent, unittest.TestCase):
    play = staticmethod(in_opencode_2)
    variable = "OPENCODE"
